"""The paper's four figures and its table, as files and as one page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from albl.experiments import _figures
from albl.experiments import _paper_tables as tables
from albl.experiments._output import write_csv
from albl.experiments._page import Page
from albl.experiments._runner import RunsFailed

_FILES = ("table1.csv", "experts.png", *(f"figure{number}.png" for number in range(1, 5)))
_ZOOM_FROM = 3
_GAINS = "Mean accuracy less ALBL's, in points, with paired 95% intervals"


def write(
    curves: pd.DataFrame, failed: RunsFailed | None, fixed_split: int | None, out: Path
) -> str:
    """Write everything but the curves, and return what the terminal should show."""
    for name in _FILES:  # A figure of an earlier, other experiment must not stay beside these.
        (out / name).unlink(missing_ok=True)
    page = Page("Active Learning by Learning, run again")
    if failed:
        page.failures(failed.failures)
        page.text("The paper's figures and tables need every run, and were not made.")
        page.write(out / "report.html")
        return f"Wrote curves.csv and report.html to {out}"
    page.text(
        "The experiments of Hsu and Lin (AAAI 2015). Features are scaled to [-1, 1], and the model "
        "is an RBF SVM with LIBSVM's defaults. Each run holds out 20% of the rows, starts with one "
        "label of each class and asks for half of the rest. Curves are means over "
        f"{curves['seed'].nunique()} runs and over the steps within each 1% of the pool; bands "
        f"are one standard error. The first {_ZOOM_FROM}% of a curve may lie outside its frame."
    )
    if fixed_split is not None:
        page.text(
            f"All runs on a data set share the pool and the test set of seed {fixed_split}, so the "
            "tests and intervals do not show how much the results depend on that split."
        )
    _figure_1(page, curves, out)
    text = _table_1(page, curves, out)
    for section in (_figure_2, _figure_3, _figure_4, _expert_probabilities):
        section(page, curves, out)
    page.write(out / "report.html")
    return f"{text}\n\nWrote the figures, curves.csv, table1.csv and report.html to {out}"


def _add_figure(
    page: Page,
    path: Path,
    heading: str,
    panel: Callable[..., None],
    curves: pd.DataFrame,
    zoom: bool = True,
) -> None:
    def draw(axes: Axes, runs: pd.DataFrame) -> None:
        panel(axes, curves=runs, x="percent")
        axes.set_xlim(0, 50)
        if zoom:
            _figures.zoom_past(axes, _ZOOM_FROM)

    whole = curves.assign(percent=np.ceil(curves["percent"]).clip(upper=50))
    steps = whole.groupby(["dataset", "strategy", "seed", "percent"], sort=False)
    smooth = steps.mean(numeric_only=True).reset_index()
    panels = [partial(draw, runs=runs) for _, runs in smooth.groupby("dataset", sort=False)]
    png = _figures.grid(panels)
    path.write_bytes(png)
    page.heading(heading)
    page.figures({f"{heading}, on {', '.join(curves['dataset'].unique())}": png})


def _figure_1(page: Page, curves: pd.DataFrame, out: Path) -> None:
    shown = tables.select(curves, ["albl", *tables.EXPERTS])
    heading = "Figure 1: ALBL and its four experts"
    _add_figure(page, out / "figure1.png", heading, _figures.learning_curves, shown)
    page.table(tables.mean_accuracies(shown), "Mean test accuracy over all labels asked for, in %")
    page.table(tables.gains_over(shown, "albl"), _GAINS)


def _table_1(page: Page, curves: pd.DataFrame, out: Path) -> str:
    tests = tables.comparisons(curves)
    write_csv(tests, out / "table1.csv")
    ours = tables.table_1(tests)
    page.heading("Table 1: ALBL's wins, ties and losses against its experts")
    page.text(
        "On each data set and at each share of the pool, the experts are ranked by mean accuracy, "
        "and ALBL meets each in a two-sided, two-sample t-test at 95%."
    )
    page.tables_side_by_side(
        {f"Here: {len(tests)} comparisons": ours, "Published: 168 comparisons": tables.PUBLISHED}
    )
    page.table(tables.other_contenders(curves), "The total for other contenders")
    return (
        f"ALBL's wins/ties/losses against its experts, by rank:\n{ours.to_string(index=False)}\n"
        f"Published, for six data sets and ten runs: {tables.PUBLISHED['total'].iloc[-1]}"
    )


def _figure_2(page: Page, curves: pd.DataFrame, out: Path) -> None:
    shown = tables.select(curves, [tables.PAIR_BLEND, *tables.RATIOS])
    if shown.empty:
        return
    shown = shown.assign(strategy=shown["strategy"].replace(tables.PAIR_BLEND, "albl"))
    ramp = dict(zip(tables.RATIOS, _figures.ramp(len(tables.RATIOS)), strict=True))
    panel = partial(
        _figures.learning_curves,
        colors=_figures.colors_of(["albl"]) | ramp,
        titles={name: f"{name} ({' : '.join(pair)})" for name, pair in tables.PAIRS.items()},
        bands=False,
    )
    _add_figure(page, out / "figure2.png", "Figure 2: ALBL and fixed mixes", panel, shown)
    page.text("ALBL has RANDOM added to the two experts, and the fixed mixes do not.")
    gains = tables.gains_over(shown, "albl").set_index("dataset").T
    page.table(gains.rename_axis(index="mix", columns=None).reset_index(), _GAINS)


def _figure_3(page: Page, curves: pd.DataFrame, out: Path) -> None:
    shown = tables.select(curves, ["albl", *tables.SIBLINGS])
    heading = "Figure 3: ALBL, COMB and ALBL-TRAIN"
    _add_figure(page, out / "figure3.png", heading, _figures.learning_curves, shown)
    page.table(tables.gains_over(shown, "albl"), _GAINS)


def _figure_4(page: Page, curves: pd.DataFrame, out: Path) -> None:
    shown = tables.select(curves[curves["dataset"].isin(tables.ESTIMATED)], ["albl"])
    if shown.empty:
        return
    heading = "Figure 4: three estimates of ALBL's test accuracy"
    _add_figure(page, out / "figure4.png", heading, _figures.estimates, shown)
    page.text("IW-ACC is divided here by the draws so far, not by the budget. It can pass 100%.")
    page.table(tables.estimate_errors(shown), "Estimate less test accuracy, in points")


def _expert_probabilities(page: Page, curves: pd.DataFrame, out: Path) -> None:
    shown = tables.select(curves, ["albl"])
    panel = partial(_figures.probabilities, colors=_figures.colors_of(tables.EXPERTS))
    heading = "Not in the paper: the probability that ALBL gives each expert"
    _add_figure(page, out / "experts.png", heading, panel, shown, zoom=False)
    page.table(tables.last_probabilities(shown), "At the last question: mean and range of the runs")
