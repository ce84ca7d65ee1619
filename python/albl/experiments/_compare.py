"""The work of ``albl compare``: several strategies on one or more data sets."""

import inspect
import logging
import pkgutil
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from albl import Best
from albl._embedding.encoder import encoder_for
from albl.experiments import _figures
from albl.experiments._backends import backends_compared
from albl.experiments._conditions import DEFAULT
from albl.experiments._curves import by_condition, default_metric, one_backend
from albl.experiments._dataset import Dataset, prepare
from albl.experiments._diagram import write_diagram
from albl.experiments._latex import latex_table
from albl.experiments._output import execute_into, write_csv
from albl.experiments._page import Page
from albl.experiments._plan import Run, plan
from albl.experiments._protocol import Protocol, require_count
from albl.experiments._ranks import average_ranks, mean_areas, wilcoxon_tests
from albl.experiments._report import Report
from albl.experiments._runner import RunsFailed
from albl.experiments._setting import describe
from albl.experiments._source_scores import describe_sources

_FILES = ("curves.csv", "curves.png", "table.tex", "ranks.csv", "tests.csv", "ranks.png")
_MODELS = (DEFAULT, "svm")


def plan_comparison(
    datasets: Sequence[Dataset],
    strategies: Sequence[str],
    *,
    protocols: Sequence[Protocol],
    runs: int,
    seed: int,
    estimators: Sequence[str],
    scoring_estimator: str | None,
    backends: Sequence[str],
    metric: str | None,
    best: str | None,
) -> list[Run]:
    """Turn the command's names into objects, and list the runs."""
    require_count("the number of runs", runs)
    asking = {name: _strategy(name, best) for name in strategies}
    scoring = _model(scoring_estimator) if scoring_estimator else None
    standardize = any(protocol.standardize for protocol in protocols)
    experiment = []
    for name, estimator in _models(estimators or [DEFAULT]).items():
        sets = [_features_for(estimator, data, standardize) for data in datasets]
        try:
            experiment += plan(
                *(sets, asking, range(seed, seed + runs), protocols, {name: estimator}, backends),
                scoring_estimator=scoring,
                metrics={metric: _imported(metric) if ":" in metric else metric} if metric else {},
                best=best,
            )
        except TypeError as error:  # What was imported is no strategy, or no estimator.
            raise ValueError(str(error)) from None
    return experiment


def compare(
    datasets: Sequence[Dataset],
    experiment: Sequence[Run],
    metric: str | None,
    out: Path,
    n_jobs: int | None,
    scheduler: str | None,
) -> tuple[str, RunsFailed | None]:
    """Do the runs, and write the report and its files. Return its text, and any failure."""
    setting = describe(datasets, experiment)
    logging.getLogger("albl").info("%s", setting)
    curves, failed = execute_into(out, experiment, n_jobs, scheduler)

    for name in _FILES:  # A file of an earlier, other experiment must not stay beside these.
        (out / name).unlink(missing_ok=True)
    write_csv(curves, out / "curves.csv")
    subject = datasets[0].name if len(datasets) == 1 else f"{len(datasets)} data sets"
    page, report = Page(f"Active learning on {subject}"), None
    if backends := backends_compared(experiment, out / "runs"):
        page.answer(backends)
    if len(curves):
        metric = metric or default_metric(curves)
        baseline = _baseline(list(curves["strategy"].unique()))
        report = Report(curves, metric, baseline, _first_lines(experiment))
        report.add_answers(page)
        _write_files(one_backend(curves), metric, out)
    if sources := describe_sources(datasets, metric, experiment):
        page.answer(sources)
    page.text(setting)
    page.failures(failed.failures if failed else None)
    if report:
        report.add_results(page)
    page.write(out / "report.html")
    written = ", ".join(name for name in _FILES if (out / name).exists())
    parts = [
        textwrap.fill(backends, 100),
        report.text() if report else "",
        textwrap.fill(sources, 100),
    ]
    text = "".join(f"{part}\n\n" for part in parts if part)
    return f"{text}Wrote {written} and report.html to {out}", failed


def _write_files(curves: pd.DataFrame, metric: str, out: Path) -> None:
    (out / "curves.png").write_bytes(_figures.comparison(curves, metric))
    compared = min(len(mean_areas(runs, metric)) for _, runs in by_condition(curves))
    if compared:
        (out / "table.tex").write_text(latex_table(curves, metric), encoding="utf-8")
    if compared > 1:
        write_csv(average_ranks(curves, metric), out / "ranks.csv")
        write_csv(wilcoxon_tests(curves, metric), out / "tests.csv", digits=15)
        write_diagram(curves, out / "ranks.png", metric)


def _features_for(model: Any, data: Dataset, standardize: bool) -> Dataset:
    """Encode a table for a bare estimator. The library's models and pipelines do their own."""
    bare = not isinstance(model, str | Pipeline)
    if not (isinstance(data.X, pd.DataFrame) and (bare or standardize)):
        return data
    embedded = data.embedding.models if data.embedding else {}
    features = encoder_for(data.X, embedded, keeps_words=False).fit_transform(data.X)
    encoded = prepare(data.name, features, data.labels(), task=data.task)
    return replace(encoded, sources=data.sources)


def _models(names: Sequence[str]) -> dict[str, Any]:
    """Call each model by what follows its module, if that tells them apart."""
    short = {name.rpartition(":")[2]: name for name in names}
    titles = short if len(short) == len(set(names)) else {name: name for name in names}
    return {title: _model(name) for title, name in titles.items()}


def _model(name: str) -> Any:
    return name if name in _MODELS else _imported(name)


def _strategy(name: str, best: str | None) -> Any:
    if name == "best" and not best:
        raise ValueError("the strategy best needs --best high or --best low")
    return (
        Best(lowest=best == "low") if name == "best" else _imported(name) if ":" in name else name
    )


def _baseline(names: list[str]) -> str | None:
    if len(names) == 1:
        return None
    return "random" if "random" in names else names[0]


def _imported(name: str) -> Any:
    """Return the object that ``module:name`` stands for, or an instance if that is a class."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
        return found() if isinstance(found, type) else found
    except Exception as error:  # The user's module may raise anything.
        raise ValueError(f"cannot load {name!r}, taken as module:name: {error}") from None


def _first_lines(experiment: Sequence[Run]) -> dict[str, str]:
    """Return what the docstring of each imported strategy begins with."""
    own = {
        run.strategy_name: run.settings.strategy for run in experiment if not run.settings.sources
    }
    return {
        name: inspect.cleandoc(strategy.__doc__ or "").partition("\n")[0]
        for name, strategy in own.items()
        if ":" in name
    }
