"""The answer of a comparison, in plain sentences."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import pandas as pd

from albl.experiments._metrics import scale_of
from albl.experiments._ranks import clear_leads, mean_areas, paired_areas, ranks_of
from albl.experiments._statistics import LEVEL, holm, t_test

_OWN_UNITS = (
    " This metric is in each data set's own units, so sets with large numbers count for more in "
    "the tests and means; relative_rmse treats all alike."
)
_TOO_FEW_SETS = "So few data sets cannot show a difference; add more, or see each in the report."


def verdict(curves: pd.DataFrame, metric: str, baseline: str | None) -> str:
    """Say which strategy to use under one condition, or that none is clearly ahead."""
    areas = mean_areas(curves, metric)
    if areas.empty:
        return (
            "Nothing can be compared: there is no run that all the strategies finished, "
            "with a score and with the same budget."
        )
    left_out = ", ".join(sorted(map(str, set(curves["dataset"]).difference(areas.index))))
    gaps = f" That leaves out {left_out}, where some strategy lacks an equal run." * bool(left_out)
    units = _OWN_UNITS * (len(areas) > 1 and scale_of(metric).has_units)
    return _answer(curves, areas, metric, baseline) + gaps + units


def _answer(curves: pd.DataFrame, areas: pd.DataFrame, metric: str, baseline: str | None) -> str:
    scale = scale_of(metric)
    leader, *others = ranks_of(areas, metric)["strategy"]
    mean = f"mean {scale.title} of {scale.text(areas[leader].mean())}{'%' * scale.is_share}"
    if not others:
        return f"Only {leader} was run, so there is nothing to compare. It has a {mean}."
    if len(areas) == 1:
        runs = paired_areas(curves, metric)
        leads, lead = _leads_by_runs(runs, scale.sign), f"leads with a {mean}"
        too_few = "One run cannot show a difference; do more." * (len(runs) == 1)
        if len(runs) > 1 and (runs.nunique() == 1).sum() > 1:
            too_few = "Runs that are the same for every seed count as one; vary the split."
    else:
        leads = clear_leads(areas, metric)
        lead = f"has the best average rank on {len(areas)} data sets"
        # Wilcoxon's smallest p is that of a strategy that wins on every data set.
        can_differ = 2 / 2 ** len(areas) * comb(areas.shape[1], 2) < 1 - LEVEL
        too_few = "" if can_differ else _TOO_FEW_SETS
    if better := [name for name in others if (name, leader) in leads]:
        return (
            f"The tests disagree: {leader} {lead}, but it loses to {_listed(better, len(others))} "
            "by clearly more than it wins."
        )
    level = [name for name in others if (leader, name) not in leads]
    if not level:
        return f"Use {leader}: it {lead}, and is clearly ahead of {_listed(others, len(others))}."
    answer = (
        f"No strategy is clearly ahead: {leader} {lead}, "
        f"but cannot be told apart from {_listed(level, len(others))}."
    )
    more = "runs" if len(areas) == 1 else "data sets"
    if too_few:
        advice = too_few
    elif leader == "random":
        advice = f"So far it does not pay to choose the rows; try more {more}, or another budget."
    else:
        advice = f"More {more} may tell them apart; until then, {leader} is the best guess."
    beats_baseline = baseline in others and baseline not in level
    return f"{answer} {advice}" + f" It is clearly ahead of {baseline}." * beats_baseline


def _leads_by_runs(runs: pd.DataFrame, sign: int) -> set[tuple[str, str]]:
    """Correct for all pairs, because the leader is picked after the results are seen."""
    pairs = list(combinations((-sign * runs.mean()).sort_values().index, 2))
    p_values = holm([t_test(runs[one], runs[other], paired=True) for one, other in pairs])
    return {pair for pair, p in zip(pairs, p_values, strict=True) if p < 1 - LEVEL}


def _listed(names: Sequence[str], of: int) -> str:
    if len(names) == of > 2:
        return "the others"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
