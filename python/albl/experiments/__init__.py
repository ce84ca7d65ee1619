"""Replay labelled data sets to compare strategies, on one machine or on a Dask cluster."""

from albl.experiments._diagram import write_diagram
from albl.experiments._latex import latex_table
from albl.experiments._protocol import Protocol
from albl.experiments._ranks import average_ranks, friedman_test, wilcoxon_tests
from albl.experiments._report import write_report
from albl.experiments._runner import RunsFailed, run
from albl.experiments._split import Split
from albl.experiments._statistics import area_under_curve, labels_to_reach, summary, win_tie_loss
from albl.experiments._store import load, queries

__all__ = [
    "Protocol",
    "RunsFailed",
    "Split",
    "area_under_curve",
    "average_ranks",
    "friedman_test",
    "labels_to_reach",
    "latex_table",
    "load",
    "queries",
    "run",
    "summary",
    "wilcoxon_tests",
    "win_tie_loss",
    "write_diagram",
    "write_report",
]
