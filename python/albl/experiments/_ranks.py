"""Strategies compared across data sets, by the tests that Demšar (JMLR 2006) recommends."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from albl.experiments._curves import axis_of, by_condition, checked, default_metric
from albl.experiments._metrics import scale_of
from albl.experiments._statistics import LEVEL, area_under_curve, holm

_DIGITS = 12  # Sums in another order must not break a tie.


def average_ranks(curves: pd.DataFrame, metric: str | None = None) -> pd.DataFrame:
    """Rank the strategies on each data set by their mean area, and average the ranks.

    The columns are ``strategy``, ``rank`` (1 is best), ``mean`` (of the data sets' areas) and
    ``datasets``. Only seeds that all strategies have on a data set count, here and in the tests.
    """
    metric = metric or default_metric(curves)
    return _for_each_condition(curves, metric, lambda areas: ranks_of(areas, metric))


def friedman_test(curves: pd.DataFrame, metric: str | None = None) -> pd.DataFrame:
    """Test whether three or more strategies differ at all, across the data sets.

    The columns are ``datasets``, ``strategies``, ``statistic`` (chi-squared) and ``p_value``.
    """
    return _for_each_condition(curves, metric or default_metric(curves), friedman_of)


def wilcoxon_tests(curves: pd.DataFrame, metric: str | None = None) -> pd.DataFrame:
    """Test each pair of strategies across the data sets, by Wilcoxon's two-sided signed ranks.

    The columns are ``strategy``, ``rival``, the mean ``difference`` in area, ``p_value``, and
    ``p_holm``, which is corrected for all the pairs.
    """
    return _for_each_condition(curves, metric or default_metric(curves), wilcoxon_of)


def paired_areas(curves: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return one condition's areas, a column for each strategy, where all have equal runs."""
    areas = area_under_curve(curves, metric)
    table = areas.pivot(index=["dataset", "seed"], columns="strategy", values="area")
    if axis_of(curves) == "queries":  # On one budget of cost, runs end at different points.
        lengths = curves.groupby(["dataset", "seed", "strategy"])["queries"].max().unstack()
        table = table[lengths.nunique(axis="columns").reindex(table.index) == 1]
    return table[curves["strategy"].unique()].dropna()


def mean_areas(curves: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return one condition's mean areas, as data sets by strategies."""
    means = paired_areas(curves, metric).groupby("dataset").mean()
    return means.apply(lambda line: line.round(_decimals(line)), axis="columns")


def ranks_of(areas: pd.DataFrame, metric: str) -> pd.DataFrame:
    ranks = (-scale_of(metric).sign * areas).rank(axis="columns").mean()
    table = pd.DataFrame({"rank": ranks, "mean": areas.mean(), "datasets": len(areas)})
    best_first = [True, scale_of(metric).sign < 0]
    return table.sort_values(["rank", "mean"], ascending=best_first).reset_index()


def friedman_of(areas: pd.DataFrame) -> pd.DataFrame:
    datasets, strategies = areas.shape
    if strategies < 3:
        raise ValueError("Friedman's test needs three strategies; for two, use wilcoxon_tests")
    all_tied = (areas.nunique(axis="columns") == 1).all()
    statistic, p_value = (0.0, 1.0) if all_tied else stats.friedmanchisquare(*areas.to_numpy().T)
    columns = ["datasets", "strategies", "statistic", "p_value"]
    return pd.DataFrame([(datasets, strategies, statistic, p_value)], columns=columns)


def wilcoxon_of(areas: pd.DataFrame) -> pd.DataFrame:
    lines = []
    for strategy, rival in combinations(areas.columns, 2):
        gains = (areas[strategy] - areas[rival]).round(_decimals(areas))
        unequal = gains[gains != 0]
        p_value = stats.wilcoxon(unequal).pvalue if len(unequal) else 1.0
        lines.append((strategy, rival, gains.mean(), p_value))
    tests = pd.DataFrame(lines, columns=["strategy", "rival", "difference", "p_value"])
    return tests.assign(p_holm=holm(tests["p_value"]))


def clear_leads(areas: pd.DataFrame, metric: str) -> set[tuple[str, str]]:
    """Return the pairs, better one first, that differ by Friedman, and by Wilcoxon and Holm.

    The signed ranks say which is better. The average ranks, which ignore size, may disagree.
    """
    if areas.shape[1] > 2 and friedman_of(areas)["p_value"].item() >= 1 - LEVEL:
        return set()
    tests, leads = wilcoxon_of(areas), set()
    for one, other in tests.loc[tests["p_holm"] < 1 - LEVEL, ["strategy", "rival"]].to_numpy():
        gains = scale_of(metric).sign * (areas[one] - areas[other]).round(_decimals(areas))
        gains = gains[gains != 0]
        leads.add((one, other) if gains.abs().rank() @ np.sign(gains) > 0 else (other, one))
    return leads


def _decimals(areas: pd.DataFrame | pd.Series) -> int:
    """Take more if all areas are small, as errors in large units are."""
    largest = np.abs(areas.to_numpy(float)).max(initial=0)
    return _DIGITS - int(np.ceil(np.log10(largest))) if 0 < largest < 1 else _DIGITS


def _for_each_condition(
    curves: pd.DataFrame, metric: str, statistic: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    checked(curves, metric)
    tables = []
    for condition, runs in by_condition(curves):
        if (areas := mean_areas(runs, metric)).empty:
            raise ValueError("on no data set do all strategies have a run of one seed and budget")
        table = statistic(areas)
        tables.append(table.assign(**condition)[[*condition, *table]])
    return pd.concat(tables, ignore_index=True)
