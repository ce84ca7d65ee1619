"""What a table of learning curves says about the strategies on each data set."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from albl.experiments._metrics import is_metric, scale_of
from albl.experiments._store import CONDITIONS

LEVEL = 0.95


def conditions(curves: pd.DataFrame) -> list[str]:
    """Name the columns, if any, across whose values strategies are never pooled or paired."""
    return [name for name in CONDITIONS if name in curves]


def by_condition(curves: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    names = conditions(curves)
    for values, runs in curves.groupby(names, sort=False) if names else [((), curves)]:
        yield dict(zip(names, values, strict=True)), runs


def keys(curves: pd.DataFrame, *more: str) -> list[str]:
    return ["dataset", *conditions(curves), *more]


def area_under_curve(curves: pd.DataFrame, metric: str = "accuracy") -> pd.DataFrame:
    """Return each run's mean score over the labels that it asked for, as the column ``area``."""
    check(curves, metric)
    run = keys(curves, "strategy", "seed")
    ordered = curves.sort_values("queries", kind="stable")
    width = ordered["queries"] - ordered.groupby(run)["queries"].shift(fill_value=0)
    width = width.where(ordered[metric].notna())
    parts = ordered[run].assign(width=width, area=width * ordered[metric])
    sums = parts.groupby(run, sort=False).sum()
    return (sums["area"] / sums["width"]).rename("area").reset_index()


def summary(
    curves: pd.DataFrame, metric: str = "accuracy", *, baseline: str | None = None
) -> pd.DataFrame:
    """Return each strategy's mean area under the curve on each data set, with 95% intervals.

    The columns are ``dataset``, ``strategy``, ``runs``, ``mean``, ``low`` and ``high``. With a
    ``baseline`` there are also ``difference``, ``difference_low`` and ``difference_high``, paired
    by seed. Intervals are Student's, and NaN for a single run.
    """
    check(curves, metric, baseline)
    areas, line, pair = (
        area_under_curve(curves, metric),
        keys(curves, "strategy"),
        keys(curves, "seed"),
    )
    table = interval(areas.groupby(line, sort=False)["area"])
    if baseline is not None:
        base = areas.loc[areas["strategy"] == baseline, [*pair, "area"]]
        pairs = areas.merge(base, on=pair, suffixes=("", "_base"))
        pairs["gain"] = pairs["area"] - pairs["area_base"]
        gains = interval(pairs.groupby(line, sort=False)["gain"]).drop(columns="runs")
        gains.columns = ["difference", "difference_low", "difference_high"]
        # Copies of one run, as a fixed split gives without chance, say nothing of the spread.
        are_copies = (
            pairs.groupby(line, sort=False)[["area", "area_base"]].nunique().max(axis=1) == 1
        )
        gains.loc[are_copies & (gains["difference"] != 0), gains.columns[1:]] = np.nan
        table = table.join(gains)
    return table.reset_index()


def labels_to_reach(
    curves: pd.DataFrame, level: float | str, metric: str = "accuracy"
) -> pd.DataFrame:
    """Return the ``queries`` after which each mean curve first reaches ``level``; NaN if never.

    ``level`` is a score, or the name of a strategy, which stands for its last mean score on each
    data set.
    """
    check(curves, metric, level if isinstance(level, str) else None)
    line = keys(curves, "strategy")
    means = curves.groupby([*line, "queries"])[metric].mean().reset_index()
    goal: Any = level
    if isinstance(level, str):
        of_level = means.assign(goal=means[metric].where(means["strategy"] == level))
        goal = of_level.groupby(keys(curves))["goal"].transform("last")
    there = scale_of(metric).sign * (means[metric] - goal) >= -1e-12
    reached = means[there].groupby(line)["queries"].min()
    return curves[line].drop_duplicates(ignore_index=True).join(reached, on=line)


def win_tie_loss(curves: pd.DataFrame, strategy: str, metric: str = "accuracy") -> pd.DataFrame:
    """Count the data sets on which ``strategy`` beats, ties with and loses to each ``rival``.

    It is a tie if the paired 95% interval of the difference in area under the curve holds zero.
    """
    table = summary(curves, metric, baseline=strategy)
    table = table[(table["strategy"] != strategy) & table["difference"].notna()]
    lower, higher = table["difference_high"] < 0, table["difference_low"] > 0
    wins, losses = (lower, higher) if scale_of(metric).sign > 0 else (higher, lower)
    outcomes = table[conditions(table)].assign(
        rival=table["strategy"], wins=wins, ties=~(wins | losses), losses=losses
    )
    return outcomes.groupby([*conditions(table), "rival"], sort=False).sum().reset_index()


def interval(groups: Any) -> pd.DataFrame:
    """Return the size, the mean and its interval for each group of values."""
    runs, mean = groups.count(), groups.mean()
    half = groups.std() / np.sqrt(runs) * stats.t.ppf((1 + LEVEL) / 2, runs - 1)
    return pd.DataFrame({"runs": runs, "mean": mean, "low": mean - half, "high": mean + half})


def t_test(first: pd.Series, second: pd.Series, paired: bool) -> float:
    """Return Student's two-sided p. SciPy's functions warn where all runs agree, as they can."""
    runs, gap = len(first), abs(first.mean() - second.mean())
    are_copies = paired and first.nunique() == second.nunique() == 1  # Of one run each.
    if runs < 2 or gap < 1e-12 or are_copies:
        return 1.0
    variance = (first - second).var() if paired else first.var() + second.var()
    freedom = runs - 1 if paired else 2 * runs - 2
    return float(2 * stats.t.sf(gap / np.sqrt(variance / runs), freedom)) if variance else 0.0


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Adjust p-values so that the chance of any false finding among them keeps the level."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return np.asarray(adjusted[np.argsort(order)])


def check(curves: pd.DataFrame, metric: str, strategy: str | None = None) -> None:
    names = list(curves["strategy"].unique())
    if strategy is not None and strategy not in names:
        raise ValueError(f"no curves of {strategy!r}; the strategies are {', '.join(names)}")
    if metric not in (metrics := [column for column in curves if is_metric(str(column))]):
        raise ValueError(f"unknown metric {metric!r}; the curves have {', '.join(metrics)}")
    twice = curves[curves.duplicated(keys(curves, "strategy", "seed", "queries"))]
    for dataset, strategy, seed in twice[["dataset", "strategy", "seed"]].head(1).to_numpy():
        raise ValueError(
            f"{strategy} on {dataset} with seed {seed} appears more than once; "
            "select one backend and one set of settings first"
        )
