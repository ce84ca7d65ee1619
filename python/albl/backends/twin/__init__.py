"""The kernels in NumPy and SciPy. They ignore ``threads``: BLAS brings its own."""

from albl.backends.twin.block import extend_factor, kernel_columns, scaled_rows, shortlist, sweep
from albl.backends.twin.coverage import coverage_gains
from albl.backends.twin.exp4p import redraw
from albl.backends.twin.logistic import logistic_gaps
from albl.backends.twin.psds import best_pair, neighbours, path_lengths, paths_from
from albl.backends.twin.ridge import leave_one_out, variance_removed

__all__ = [
    "best_pair",
    "coverage_gains",
    "extend_factor",
    "kernel_columns",
    "leave_one_out",
    "logistic_gaps",
    "neighbours",
    "path_lengths",
    "paths_from",
    "redraw",
    "scaled_rows",
    "shortlist",
    "sweep",
    "variance_removed",
]
