"""The report of a comparison: the answer, the ranks, and tables and figures for each data set."""

import os
import textwrap
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from albl.experiments import _alt_text, _figures, _glossary
from albl.experiments._conditions import describe_condition
from albl.experiments._curves import by_condition, checked, default_metric, one_backend
from albl.experiments._diagram import diagram
from albl.experiments._page import Page
from albl.experiments._ranks import friedman_of, mean_areas
from albl.experiments._tables import rank_table, score_table
from albl.experiments._verdict import verdict

_MOST_UNFOLDED = 6


def write_report(
    curves: pd.DataFrame,
    path: str | os.PathLike[str],
    metric: str | None = None,
    *,
    baseline: str | None = None,
) -> None:
    """Write one self-contained HTML file: the answer, then tables and figures.

    With a ``baseline``, the tables also hold each strategy's paired difference from it.
    """
    metric = metric or default_metric(curves)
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
        checked(curves, metric, baseline)
        self._runs = _by_title(one_backend(curves))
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
        many = len(self._scores) > _MOST_UNFOLDED
        for name, of_set in self._curves.groupby("dataset", sort=False):
            with page.section(str(name), folded=many):
                for title, runs in _by_title(one_backend(of_set)).items():
                    page.cards(self._scores[name][title], title)
                    self._add_figures(page, runs, _with(str(name), title), with_experts=not many)
        page.heading("The strategies")
        page.definitions(self._strategies)
        if (experts := _figures.experts_of(self._curves)) and not many:
            page.heading("The experts")
            page.text(_glossary.EXPERTS)
            page.definitions(_glossary.strategies(experts, {}))
        page.heading("The columns")
        scores = [table for of_set in self._scores.values() for table in of_set.values()]
        columns = [column for table in (*self._ranks.values(), *scores) for column in table]
        page.definitions(_glossary.columns(columns, self._metric))
        page.text(_glossary.BANDS)

    def _add_figures(
        self, page: Page, runs: pd.DataFrame, subject: str, with_experts: bool
    ) -> None:
        texts = _alt_text.of_panels(runs, self._metric, subject)
        panels = list(zip(texts, _figures.panels_of(runs, self._metric), strict=True))
        shown = panels if with_experts else panels[:1]
        page.figures({text: _figures.grid([panel], size=(5.5, 4.6)) for text, panel in shown})

    def _add_ranks(self, page: Page, title: str, table: pd.DataFrame) -> None:
        runs = self._runs[title]
        areas = mean_areas(runs, self._metric)
        sets = _with(f"{len(areas)} data sets", title)
        page.heading(f"Across {sets}")
        page.cards(table)
        page.definitions(_glossary.columns(table.filter(like="won/"), self._metric))
        if len(table) > 2:
            page.figures({_alt_text.of_diagram(table, sets): diagram(runs, self._metric)})
            page.text(_glossary.BARS)
            page.text(_glossary.friedman(friedman_of(areas)["p_value"].item()))


def _with(subject: str, title: str) -> str:
    return f"{subject}, with {title}" if title else subject


def _under(title: str, sentence: str) -> str:
    return f"With {title}, {sentence[0].lower()}{sentence[1:]}" if title else sentence


def _by_title(curves: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {describe_condition(one): runs for one, runs in by_condition(curves)}
