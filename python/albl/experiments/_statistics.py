"""What a table of learning curves says about the strategies."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from albl.experiments._scores import METRICS

RUN = ["dataset", "strategy", "seed"]
LEVEL = 0.95


def area_under_curve(curves: pd.DataFrame, metric: str = "accuracy") -> pd.DataFrame:
    """Return each run's mean score over the labels that it asked for, as the column ``area``."""
    check(curves, metric)
    ordered = curves.sort_values("queries", kind="stable")
    width = ordered["queries"] - ordered.groupby(RUN)["queries"].shift(fill_value=0)
    parts = ordered[RUN].assign(width=width, area=width * ordered[metric])
    sums = parts.groupby(RUN, sort=False).sum()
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
    areas = area_under_curve(curves, metric)
    table = interval(areas.groupby(RUN[:2], sort=False)["area"])
    if baseline is not None:
        base = areas.loc[areas["strategy"] == baseline, ["dataset", "seed", "area"]]
        pairs = areas.merge(base, on=["dataset", "seed"], suffixes=("", "_base"))
        pairs["gain"] = pairs["area"] - pairs["area_base"]
        gains = interval(pairs.groupby(RUN[:2], sort=False)["gain"]).drop(columns="runs")
        gains.columns = ["difference", "difference_low", "difference_high"]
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
    means = curves.groupby([*RUN[:2], "queries"])[metric].mean().reset_index()
    goal: Any = level
    if isinstance(level, str):
        last = means[means["strategy"] == level].groupby("dataset")[metric].last()
        goal = means["dataset"].map(last)
    reached = means[means[metric] >= goal - 1e-12].groupby(RUN[:2])["queries"].min()
    return curves[RUN[:2]].drop_duplicates(ignore_index=True).join(reached, on=RUN[:2])


def win_tie_loss(curves: pd.DataFrame, strategy: str, metric: str = "accuracy") -> pd.DataFrame:
    """Count the data sets on which ``strategy`` beats, ties with and loses to each ``rival``.

    It is a tie if the paired 95% interval of the difference in area under the curve holds zero.
    """
    table = summary(curves, metric, baseline=strategy)
    table = table[(table["strategy"] != strategy) & table["difference"].notna()]
    wins, losses = table["difference_high"] < 0, table["difference_low"] > 0
    outcomes = pd.DataFrame({"wins": wins, "ties": ~(wins | losses), "losses": losses})
    return outcomes.groupby(table["strategy"].rename("rival"), sort=False).sum().reset_index()


def interval(groups: Any) -> pd.DataFrame:
    """Return the size, the mean and its interval for each group of values."""
    runs, mean = groups.count(), groups.mean()
    half = groups.std() / np.sqrt(runs) * stats.t.ppf((1 + LEVEL) / 2, runs - 1)
    return pd.DataFrame({"runs": runs, "mean": mean, "low": mean - half, "high": mean + half})


def check(curves: pd.DataFrame, metric: str, strategy: str | None = None) -> None:
    names = list(curves["strategy"].unique())
    if strategy is not None and strategy not in names:
        raise ValueError(f"no curves of {strategy!r}; the strategies are {', '.join(names)}")
    if metric not in METRICS:
        raise ValueError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
    twice = curves[curves.duplicated([*RUN, "queries"])]
    for dataset, strategy, seed in twice[RUN].head(1).to_numpy():
        raise ValueError(
            f"{strategy} on {dataset} with seed {seed} appears more than once; "
            "select one backend and one set of settings first"
        )
