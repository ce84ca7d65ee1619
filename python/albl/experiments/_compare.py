"""The work of ``albl compare``: several strategies on one data set."""

import logging
import pkgutil
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from albl.experiments._dataset import Dataset, prepare
from albl.experiments._output import execute_into, write_csv
from albl.experiments._page import Page
from albl.experiments._protocol import Protocol, require_count, split
from albl.experiments._report import LEGEND, add_comparisons, score_table
from albl.experiments._runner import RunsFailed, plan
from albl.tables.features import make_transformer
from albl.tables.messages import quoted

_CLASSES_SHOWN = 6


def compare(
    data: Dataset,
    strategies: Sequence[str],
    *,
    protocol: Protocol,
    runs: int,
    seed: int,
    estimator: str | None,
    backends: Sequence[str],
    metric: str,
    out: Path,
    n_jobs: int | None,
    scheduler: str | None,
) -> tuple[str, RunsFailed | None]:
    """Write the curves, their figure and the report. Return the table as text, and any failure."""
    require_count("the number of runs", runs)
    classifier = _imported(estimator) if estimator else None
    try:
        experiment = plan(
            [_features_for(classifier, data)],
            {name: _imported(name) if ":" in name else name for name in strategies},
            range(seed, seed + runs),
            protocol,
            classifier,
            list(dict.fromkeys(backends)),
        )
    except TypeError as error:  # What was imported is no strategy, or no classifier.
        raise ValueError(str(error)) from None
    setting = _describe(data, protocol, seed)
    logging.getLogger("albl").info("%s", setting)
    curves, failed = execute_into(out, experiment, n_jobs, scheduler)

    write_csv(curves, out / "curves.csv")
    (out / "curves.png").unlink(missing_ok=True)
    page = Page(f"Active learning on {data.name}")
    page.text(setting)
    page.failures(failed.failures if failed else None)
    text = ""
    if len(curves):
        baseline = _baseline(list(curves["strategy"].unique()))
        (figure,) = add_comparisons(page, curves, metric, baseline)
        (out / "curves.png").write_bytes(figure)
        table = score_table(curves, metric, baseline).to_string(index=False, na_rep="-")
        text = f"{table}\n\n{textwrap.fill(LEGEND, 100)}\nWrote curves.csv, curves.png and "
    page.write(out / "report.html")
    return f"{text or 'Wrote '}report.html to {out}", failed


def _features_for(classifier: Any, data: Dataset) -> Dataset:
    """Encode a table for a bare classifier. The library's SVM and pipelines do their own."""
    if classifier is None or isinstance(classifier, Pipeline):
        return data
    if not isinstance(data.X, pd.DataFrame):
        return data
    features = make_transformer(data.X).fit_transform(data.X)
    return prepare(data.name, features, data.classes[data.codes])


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


def _describe(data: Dataset, protocol: Protocol, seed: int) -> str:
    rows, counts = split(data, protocol, seed), np.bincount(data.codes)
    commonest = np.argsort(-counts, kind="stable")[:_CLASSES_SHOWN]
    classes = [f"{quoted(str(data.classes[code]))} {counts[code]:,}" for code in commonest]
    more = ", ..." * (len(counts) > _CLASSES_SHOWN)
    batches = f" in batches of {protocol.batch_size}" * (protocol.batch_size > 1)
    noise = f", {100 * protocol.label_noise:g}% of them wrong" * (protocol.label_noise > 0)
    return (
        f"{data.name}: {data.X.shape[0]:,} rows, {data.X.shape[1]:,} columns, "
        f"{len(counts)} classes ({', '.join(classes)}{more}).\n"
        f"Each run holds out {len(rows.test):,} rows, starts with one label of each class, "
        f"and asks for {rows.budget:,} more{batches}{noise}."
    )
