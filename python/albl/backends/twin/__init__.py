"""The kernels in NumPy and SciPy. They ignore ``threads``: BLAS brings its own."""

from albl.backends.twin.block import kernel_columns, scaled_rows, shortlist, sweep
from albl.backends.twin.coverage import coverage_gains
from albl.backends.twin.distances import squared_distances
from albl.backends.twin.doubt import condition, doubt_batch
from albl.backends.twin.exp4p import redraw
from albl.backends.twin.forms import derive_forms, rough_rows
from albl.backends.twin.kernels import kernel_values, mixture_values
from albl.backends.twin.logistic import logistic_gaps
from albl.backends.twin.margins import vote
from albl.backends.twin.psds import best_pair, neighbours, path_lengths, paths_from
from albl.backends.twin.ridge import extend_factors, leaders, solve_ridges, update_totals

__all__ = [
    "best_pair",
    "condition",
    "coverage_gains",
    "derive_forms",
    "doubt_batch",
    "extend_factors",
    "kernel_columns",
    "kernel_values",
    "leaders",
    "logistic_gaps",
    "mixture_values",
    "neighbours",
    "path_lengths",
    "paths_from",
    "redraw",
    "rough_rows",
    "scaled_rows",
    "shortlist",
    "solve_ridges",
    "squared_distances",
    "sweep",
    "update_totals",
    "vote",
]
