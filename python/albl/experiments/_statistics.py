"""What a table of learning curves says about the strategies on each data set."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from albl.experiments._curves import axis_of, by_step, checked, conditions, default_metric, keys
from albl.experiments._metrics import scale_of

LEVEL = 0.95


def area_under_curve(curves: pd.DataFrame, metric: str | None = None) -> pd.DataFrame:
    """Return each run's mean score over the labels that it asked for, as the column ``area``.

    A batch counts by its size or, where there are costs, by its cost.
    """
    metric = metric or default_metric(curves)
    curves = checked(curves, metric)
    run, axis = keys(curves, "strategy", "seed"), axis_of(curves)
    ordered = curves.sort_values("queries", kind="stable")
    width = ordered[axis] - ordered.groupby(run)[axis].shift(fill_value=0)
    width = width.where(ordered[metric].notna())
    parts = ordered[run].assign(width=width, area=width * ordered[metric])
    sums = parts.groupby(run, sort=False).sum()
    return (sums["area"] / sums["width"]).rename("area").reset_index()


def summary(
    curves: pd.DataFrame, metric: str | None = None, *, baseline: str | None = None
) -> pd.DataFrame:
    """Return each strategy's mean area under the curve on each data set, with 95% intervals.

    The columns are ``dataset``, ``strategy``, ``runs``, ``mean``, ``low`` and ``high``. With a
    ``baseline`` there are also ``difference``, ``difference_low`` and ``difference_high``, paired
    by seed. Intervals are Student's, and NaN for a single run.
    """
    metric = metric or default_metric(curves)
    curves = checked(curves, metric, baseline)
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
    curves: pd.DataFrame, level: float | str, metric: str | None = None
) -> pd.DataFrame:
    """Return the ``queries`` from which each mean curve stays at ``level`` or better; NaN if none.

    ``level`` is a score, or the name of a strategy, which stands for its last mean score on each
    data set. Where there are costs, the column is ``cost``.
    """
    metric = metric or default_metric(curves)
    curves = checked(curves, metric, level if isinstance(level, str) else None)
    line, axis, sign = keys(curves, "strategy"), axis_of(curves), scale_of(metric).sign
    means = {
        names: by_step(runs, metric, axis).mean(axis="columns")
        for names, runs in curves.groupby(line, sort=False)
    }
    lines = []
    for names, mean in means.items():
        if isinstance(level, str):
            of_level = means.get((*names[:-1], level))
            goal = np.nan if of_level is None else of_level.iloc[-1]
        else:
            goal = level
        there = sign * (mean - goal) >= -1e-12 * abs(goal)
        lines.append((*names, mean.index[there.iloc[::-1].cummin().iloc[::-1]].min()))
    return pd.DataFrame(lines, columns=[*line, axis])


def win_tie_loss(curves: pd.DataFrame, strategy: str, metric: str | None = None) -> pd.DataFrame:
    """Count the data sets on which ``strategy`` beats, ties with and loses to each ``rival``.

    It is a tie if the paired 95% interval of the difference in area under the curve holds zero.
    """
    metric = metric or default_metric(curves)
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
    if runs < 2 or gap <= 1e-12 * abs(first.mean()) or are_copies:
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
