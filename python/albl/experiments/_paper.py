"""The work of ``albl paper``: the experiments of Hsu and Lin (AAAI 2015), section 4."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from albl import ALBL, PSDS, FixedComb, Quire, Uncertain, datasets
from albl.experiments import _paper_report
from albl.experiments._dataset import Dataset, prepare
from albl.experiments._output import execute_into, write_csv
from albl.experiments._paper_tables import (
    ESTIMATED,
    EXPERTS,
    PAIR_BLEND,
    PAIRS,
    RATIOS,
    SIBLINGS,
)
from albl.experiments._plan import Run, named_estimators, plan
from albl.experiments._protocol import Protocol, require_count, split
from albl.experiments._runner import RunsFailed
from albl.experiments._split import Split

PROTOCOL = Protocol(budget=0.5)
_CLASSES = {"uncertain": Uncertain, "quire": Quire, "psds": PSDS}


def reproduce(
    names: Sequence[str],
    runs: int,
    fixed_split: int | None,
    out: Path,
    n_jobs: int | None,
    scheduler: str | None,
) -> tuple[str, RunsFailed | None]:
    """Write the figures, the tables and the report. Return Table 1 as text, and any failure."""
    if not names:
        raise ValueError(f"name at least one data set of {', '.join(datasets.NAMES)}")
    sets = [_scaled(name) for name in dict.fromkeys(names)]
    experiment = [run for data in sets for run in _runs(data, runs, fixed_split)]
    curves, failed = execute_into(out, experiment, n_jobs, scheduler)
    unlabeled = curves["dataset"].map({data.name: _unlabeled(data) for data in sets})
    curves.insert(5, "percent", 100 * curves["queries"] / unlabeled)
    write_csv(curves, out / "curves.csv")
    return _paper_report.write(curves, failed, fixed_split, out), failed


def _scaled(name: str) -> Dataset:
    X, y = datasets.load(name)
    return prepare(name, minmax_scale(X, (-1, 1)), y)


def _unlabeled(data: Dataset) -> int:
    rows = split(data, PROTOCOL, 0)
    return len(rows.pool) - len(rows.first)


def _protocol(data: Dataset, fixed_split: int | None) -> Protocol:
    """With a fixed split, all runs get one seed's pool and test set, and their own first labels."""
    if fixed_split is None:
        return PROTOCOL
    require_count("the seed of the fixed split", fixed_split, least=0)
    rows = split(data, PROTOCOL, fixed_split)
    return replace(PROTOCOL, split=Split(rows.pool, rows.test))


def _runs(data: Dataset, runs: int, fixed_split: int | None) -> list[Run]:
    others: dict[str, Any] = {name: name for name in (*EXPERTS, *SIBLINGS)}
    if data.name in PAIRS:
        pair = [_CLASSES[name]() for name in PAIRS[data.name]]
        others[PAIR_BLEND] = ALBL(pair)
        others |= {name: FixedComb(pair, weights=weights) for name, weights in RATIOS.items()}
    common = (runs, [_protocol(data, fixed_split)], named_estimators(SVC(C=1, gamma="auto")))
    return [
        *plan([data], {"albl": "albl"}, *common, with_estimates=data.name in ESTIMATED),
        *plan([data], others, *common),
    ]
