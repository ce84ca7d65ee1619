"""How a table of learning curves is checked, divided, and put on one axis."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from albl.experiments._conditions import CONDITIONS
from albl.experiments._metrics import is_metric
from albl.experiments._scores import USUAL_SCORES


def conditions(curves: pd.DataFrame) -> list[str]:
    """Name the columns, if any, across whose values strategies are never pooled or paired."""
    return [name for name in CONDITIONS if name in curves]


def by_condition(curves: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    names = conditions(curves)
    for values, runs in curves.groupby(names, sort=False) if names else [((), curves)]:
        yield dict(zip(names, values, strict=True)), runs


def keys(curves: pd.DataFrame, *more: str) -> list[str]:
    return ["dataset", *conditions(curves), *more]


def axis_of(curves: pd.DataFrame) -> str:
    """Name the column that counts what the runs have spent."""
    return "cost" if _has(curves, "cost") else "queries"


def drawn_axis(curves: pd.DataFrame) -> str:
    """As ``axis_of``, but a search for the best rows is drawn by the share that it has measured."""
    axis = axis_of(curves)
    return "measured" if axis == "queries" and _has(curves, "measured") else axis


def default_metric(curves: pd.DataFrame) -> str:
    """Name the metric by which the curves' task is judged."""
    present = [name for name, *_ in USUAL_SCORES.values() if name in curves]
    used = [name for name in present if _has(curves, name)]
    if used and (others := [n for n in used if _has(curves[curves[used[0]].isna()], n)]):
        raise ValueError(
            f"the curves are of several tasks, judged by {used[0]} and {others[0]}; "
            "select the data sets of one first"
        )
    return [*used, *present, "accuracy"][0]


def _has(curves: pd.DataFrame, column: str) -> bool:
    return column in curves and bool(curves[column].notna().any())


def by_step(runs: pd.DataFrame, column: str, axis: str) -> pd.DataFrame:
    """Return one strategy's runs on one data set, as steps by seeds.

    With costs each run has steps of its own, and between them it keeps its last value.
    """
    return runs.pivot(index=axis, columns="seed", values=column).ffill()


def checked(curves: pd.DataFrame, metric: str, strategy: str | None = None) -> pd.DataFrame:
    """Return the curves with each run once, or say why no statistic can be had of them."""
    names = list(curves["strategy"].unique())
    if strategy is not None and strategy not in names:
        raise ValueError(f"no curves of {strategy!r}; the strategies are {', '.join(names)}")
    if metric not in (metrics := [column for column in curves if is_metric(str(column))]):
        raise ValueError(f"unknown metric {metric!r}; the curves have {', '.join(metrics)}")
    for name in conditions(curves):
        if curves[name].isna().any():
            raise ValueError(f"some curves have no value in the column {name!r}; give them one")
    curves = one_backend(curves.reset_index(drop=True))
    twice = curves[curves.duplicated(keys(curves, "strategy", "seed", "queries"))]
    for dataset, strategy, seed in twice[["dataset", "strategy", "seed"]].head(1).to_numpy():
        raise ValueError(
            f"{strategy} on {dataset} with seed {seed} appears more than once; "
            "select one set of settings first"
        )
    if axis_of(curves) == "cost":  # Beside runs with costs, each label of the others costs 1.
        return curves.assign(cost=curves["cost"].fillna(curves["queries"]))
    return curves


def one_backend(curves: pd.DataFrame) -> pd.DataFrame:
    """Keep each run once: backends ask for the same rows, and differ in time only."""
    if "backend" not in curves:
        return curves
    first = curves.groupby(keys(curves, "strategy", "seed"))["backend"].transform("first")
    return curves[curves["backend"] == first]
