"""Replay labelled data sets to compare strategies, on one machine or on a Dask cluster."""

from albl.experiments._protocol import Protocol
from albl.experiments._report import write_report
from albl.experiments._runner import RunsFailed, run
from albl.experiments._statistics import area_under_curve, labels_to_reach, summary, win_tie_loss
from albl.experiments._store import load

__all__ = [
    "Protocol",
    "RunsFailed",
    "area_under_curve",
    "labels_to_reach",
    "load",
    "run",
    "summary",
    "win_tie_loss",
    "write_report",
]
