"""The ranked tables of a comparison under one condition, as text."""

import math

import pandas as pd

from albl.experiments._curves import axis_of, one_backend
from albl.experiments._metrics import Scale, scale_of
from albl.experiments._ranks import clear_leads, mean_areas, ranks_of
from albl.experiments._scores import BEST_AIM
from albl.experiments._statistics import labels_to_reach, summary, win_tie_loss
from albl.experiments._suggestions import with_sources


def score_table(curves: pd.DataFrame, metric: str, baseline: str | None) -> pd.DataFrame:
    """Return one data set's results, a line for each strategy and the best first."""
    scale, scored = scale_of(metric), one_backend(curves)
    if baseline not in set(curves["strategy"]):
        baseline = None
    scores = summary(scored, metric, baseline=baseline).set_index("strategy")
    scores = scores.sort_values("mean", ascending=scale.sign < 0, kind="stable")
    table = scores[["runs"]].copy()
    # Few runs give Student's t a long reach.
    possible = scores[["mean", "low", "high"]].clip(*scale.limits())
    table[f"mean {scale.title}"] = _with_interval(possible, scale)
    table["last"] = _at_the_end(scored, metric).map(scale.text)
    if baseline is not None:
        gains = differences(scores, scale)
        table[f"against {baseline}"] = gains.where(scores.index != baseline, "")
        axis = axis_of(scored)
        needed = labels_to_reach(scored, baseline, metric).set_index("strategy")[axis]
        table[f"{'cost' if axis == 'cost' else 'labels'} to match"] = needed.map(_amount)
    if aided := with_sources(table.index):
        effects = {
            name: differences(summary(scored, metric, baseline=alone).set_index("strategy"), scale)[
                name
            ]
            for name, (alone, _) in aided.items()
        }
        table["effect of source"] = [effects.get(name, "") for name in table.index]
    if metric == "best_found":
        table[f"measured to find {BEST_AIM:.0%}"] = _measured_at_aim(scored)
    _add_stand_ins(table, scored)
    for backend, runs in curves.groupby("backend", sort=False):
        totals = runs.groupby(["strategy", "seed"])[["seconds", "queries"]].last()
        each = (totals["seconds"] / totals["queries"]).groupby("strategy").median()
        table[f"ms/query {backend}"] = each.map(lambda seconds: f"{1000 * seconds:.2f}")
    return table.reset_index()


def rank_table(curves: pd.DataFrame, metric: str, baseline: str | None) -> pd.DataFrame:
    """Return the results across data sets, a line for each strategy and the best first."""
    scale, areas = scale_of(metric), mean_areas(curves, metric)
    ranks, leads = ranks_of(areas, metric).set_index("strategy"), clear_leads(areas, metric)
    table = pd.DataFrame({"average rank": ranks["rank"].map("{:.2f}".format)})
    table[f"mean {scale.title}"] = ranks["mean"].map(scale.text)
    if baseline and baseline in table.index and curves["seed"].nunique() > 1:
        counts = win_tie_loss(curves, baseline, metric).set_index("rival")
        tally = counts[["losses", "ties", "wins"]].astype(str).agg("/".join, axis="columns")
        table[f"won/tied/lost vs {baseline}"] = tally.reindex(table.index, fill_value="")
    ahead = [", ".join(one for one in table.index if (one, name) in leads) for name in table.index]
    if any(ahead):
        table["clearly behind"] = ahead
    _add_stand_ins(table, curves)
    return table.reset_index()


def differences(scores: pd.DataFrame, scale: Scale) -> pd.Series:
    return _with_interval(scores[["difference", "difference_low", "difference_high"]], scale, "+")


def _with_interval(scores: pd.DataFrame, scale: Scale, plus: str = "") -> pd.Series:
    def cell(values: pd.Series) -> str:
        mean, low, high = (scale.text(value, plus) for value in values)
        return ("-", mean, mean, f"{mean} [{low}, {high}]")[values.count()]

    return scores.apply(cell, axis="columns")


def _measured_at_aim(curves: pd.DataFrame) -> pd.Series:
    """Take the median of the runs, which holds even if some of them never get there."""
    there = curves["measured"].where(curves["best_found"] >= BEST_AIM - 1e-12, math.inf)
    shares = there.groupby([curves["strategy"], curves["seed"]]).min().groupby("strategy").median()
    return shares.map(lambda share: f"{100 * share:.1f}" if math.isfinite(share) else "-")


def _amount(spent: float) -> str:
    return "-" if math.isnan(spent) else f"{spent:.0f}" if spent >= 1000 else f"{spent:.4g}"


def _at_the_end(curves: pd.DataFrame, column: str) -> pd.Series:
    return curves.groupby(["strategy", "dataset", "seed"])[column].last().groupby("strategy").mean()


def _add_stand_ins(table: pd.DataFrame, curves: pd.DataFrame) -> None:
    if "stand_ins" in curves and curves["stand_ins"].any():
        table["stand-ins"] = _at_the_end(curves, "stand_ins").map("{:.1f}".format, "ignore")
