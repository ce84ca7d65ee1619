"""The report of a comparison: a table and a figure for each data set."""

import math
import os
from pathlib import Path

import pandas as pd

from albl.experiments import _figures
from albl.experiments._page import Page
from albl.experiments._scores import METRICS
from albl.experiments._statistics import check, labels_to_reach, summary, win_tie_loss

LEGEND = (
    "Scores are percentages on the test set; the mean is over all labels asked for. Brackets hold "
    "95% intervals over the runs, paired by seed for differences. 'Labels to match' is where the "
    "mean curve first reaches the baseline's last score. Times include set-up and training."
)


def write_report(
    curves: pd.DataFrame,
    path: str | os.PathLike[str],
    metric: str = "accuracy",
    *,
    baseline: str | None = None,
) -> None:
    """Write one self-contained HTML file with a table and a figure for each data set.

    With a ``baseline``, the tables also hold each strategy's paired difference from it.
    """
    page = Page("Active-learning strategies compared")
    add_comparisons(page, curves, metric, baseline)
    page.write(Path(path))


def add_comparisons(
    page: Page, curves: pd.DataFrame, metric: str, baseline: str | None
) -> list[bytes]:
    """Add a section for each data set, and return the figures."""
    scored = one_backend(curves)
    check(scored, metric, baseline)
    page.text(f"{LEGEND} Bands in the figures are one standard error.")
    if baseline is not None and curves["dataset"].nunique() > 1:
        counts = win_tie_loss(scored, baseline, metric)
        counts.columns = ["strategy", "losses", "ties", "wins"]
        caption = f"Data sets won, tied and lost against {baseline}"
        page.table(counts[["strategy", "wins", "ties", "losses"]], caption)
    figures = []
    for name, runs in curves.groupby("dataset", sort=False):
        figures.append(_figures.comparison(one_backend(runs), metric))
        page.heading(str(name))
        page.table(score_table(runs, metric, baseline))
        page.figure(figures[-1], f"Learning curves on {name}")
    return figures


def score_table(curves: pd.DataFrame, metric: str, baseline: str | None) -> pd.DataFrame:
    """Return one data set's results as text, a line for each strategy."""
    scored = one_backend(curves)
    if baseline not in set(curves["strategy"]):
        baseline = None
    scores = summary(scored, metric, baseline=baseline).set_index("strategy")
    last = scored.groupby(["strategy", "seed"])[metric].last().groupby("strategy").mean()
    table = scores[["runs"]].copy()
    possible = scores[["mean", "low", "high"]].clip(0, 1)  # Few runs give Student's t a long reach.
    table[f"mean {METRICS[metric]}"] = with_interval(possible, "mean", "low", "high")
    table["last"] = last.map(lambda score: f"{100 * score:.1f}")
    if baseline is not None:
        table[f"against {baseline}"] = differences(scores).where(scores.index != baseline, "")
        needed = labels_to_reach(scored, baseline, metric).set_index("strategy")["queries"]
        table["labels to match"] = needed.map(lambda n: "-" if math.isnan(n) else f"{n:.0f}")
    for backend, runs in curves.groupby("backend", sort=False):
        totals = runs.groupby(["strategy", "seed"])[["seconds", "queries"]].last()
        each = (totals["seconds"] / totals["queries"]).groupby("strategy").median()
        table[f"ms/query {backend}"] = each.map(lambda seconds: f"{1000 * seconds:.2f}")
    return table.reset_index()


def one_backend(curves: pd.DataFrame) -> pd.DataFrame:
    """Keep each run once: backends ask for the same rows, and differ in time only."""
    first = curves.groupby(["dataset", "strategy", "seed"])["backend"].transform("first")
    return curves[curves["backend"] == first]


def differences(scores: pd.DataFrame) -> pd.Series:
    return with_interval(scores, "difference", "difference_low", "difference_high", sign="+")


def with_interval(scores: pd.DataFrame, *columns: str, sign: str = "") -> pd.Series:
    def cell(values: pd.Series) -> str:
        mean, low, high = (f"{100 * value:{sign}z.1f}" for value in values)
        return ("-", mean, mean, f"{mean} [{low}, {high}]")[values.count()]

    return scores[list(columns)].apply(cell, axis="columns")
