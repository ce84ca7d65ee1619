"""The report of a comparison: the answer, the ranks, and tables and figures for each data set."""

import os
import textwrap
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from albl.experiments import _figures, _glossary
from albl.experiments._diagram import diagram
from albl.experiments._page import Page
from albl.experiments._ranks import friedman_of, mean_areas
from albl.experiments._statistics import by_condition, check
from albl.experiments._tables import one_backend, rank_table, score_table
from albl.experiments._verdict import verdict

_MOST_UNFOLDED = 6
_BARS = (
    "A bar joins strategies of which no two differ at the 5% level, by Wilcoxon's signed-rank test "
    "with Holm's correction."
)


def write_report(
    curves: pd.DataFrame,
    path: str | os.PathLike[str],
    metric: str = "accuracy",
    *,
    baseline: str | None = None,
) -> None:
    """Write one self-contained HTML file: the answer, then tables and figures.

    With a ``baseline``, the tables also hold each strategy's paired difference from it.
    """
    page, report = Page("Active-learning strategies compared"), Report(curves, metric, baseline)
    report.add_answers(page)
    report.add_results(page)
    page.write(Path(path))


class Report:
    """``own`` has a line on each strategy that the library does not know."""

    def __init__(
        self,
        curves: pd.DataFrame,
        metric: str,
        baseline: str | None,
        own: Mapping[str, str] | None = None,
    ) -> None:
        self._curves, self._metric, self._baseline = curves, metric, baseline
        self._strategies = _glossary.strategies(curves["strategy"].unique(), own or {})
        scored = one_backend(curves)
        check(scored, metric, baseline)
        self._runs = _by_title(scored)
        self._answers = [
            _under(title, verdict(runs, metric, baseline)) for title, runs in self._runs.items()
        ]
        self._ranks = {
            title: rank_table(runs, metric, baseline)
            for title, runs in self._runs.items()
            if len(mean_areas(runs, metric)) > 1
        }
        self._scores = {
            name: {
                title: score_table(runs, metric, baseline)
                for title, runs in _by_title(of_set).items()
            }
            for name, of_set in curves.groupby("dataset", sort=False)
        }

    def text(self) -> str:
        """Return the answer and the main tables, for a terminal."""
        tables = self._ranks or {
            f"{name}, {title}" if len(self._scores) > 1 else title: table
            for name, of_set in self._scores.items()
            for title, table in of_set.items()
        }
        parts = [textwrap.fill(answer, 100) for answer in self._answers]
        for title, table in tables.items():
            parts.append(f"{title}\n{table.to_string(index=False, na_rep='-')}".lstrip("\n"))
        columns = [column for table in tables.values() for column in table]
        for terms in (self._strategies, _glossary.columns(columns, self._metric)):
            parts.append("\n".join(f"{term}: {meaning}" for term, meaning in terms.items()))
        return "\n\n".join(parts)

    def add_answers(self, page: Page) -> None:
        for answer in self._answers:
            page.answer(answer)

    def add_results(self, page: Page) -> None:
        for title, table in self._ranks.items():
            self._add_ranks(page, title, table)
        for name, of_set in self._curves.groupby("dataset", sort=False):
            with page.section(str(name), folded=len(self._scores) > _MOST_UNFOLDED):
                for title, runs in _by_title(one_backend(of_set)).items():
                    page.cards(self._scores[name][title], title)
                    many = len(self._scores) > _MOST_UNFOLDED
                    panels = _figures.panels_of(runs, self._metric)[: 1 if many else None]
                    figures = [_figures.grid([panel], size=(5.5, 4.6)) for panel in panels]
                    page.figures(figures, f"Learning curves on {name}")
        page.heading("The strategies")
        page.definitions(self._strategies)
        page.heading("The columns")
        scores = [table for of_set in self._scores.values() for table in of_set.values()]
        columns = [column for table in (*self._ranks.values(), *scores) for column in table]
        page.definitions(_glossary.columns(columns, self._metric))
        page.text(
            "Bands in the figures are one standard error. On one data set, the answer rests on "
            "paired t-tests of the runs at the 5% level, with Holm's correction for all pairs."
        )

    def _add_ranks(self, page: Page, title: str, table: pd.DataFrame) -> None:
        runs = self._runs[title]
        areas = mean_areas(runs, self._metric)
        page.heading(f"Across {len(areas)} data sets" + f", with {title}" * bool(title))
        page.cards(table)
        if len(table) > 2:
            page.figures([diagram(runs, self._metric)], "Critical-difference diagram")
            page.text(_BARS)
            p_value = friedman_of(areas)["p_value"].item()
            page.text(f"Friedman's test of whether any strategies differ gives p = {p_value:.2g}.")


def _under(title: str, sentence: str) -> str:
    return f"With {title}, {sentence[0].lower()}{sentence[1:]}" if title else sentence


def _by_title(curves: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {_glossary.describe_condition(one): runs for one, runs in by_condition(curves)}
