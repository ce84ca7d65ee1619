"""The kernel between the labelled rows, and its inverse factor, each grown a row at a time."""

import numpy as np

from albl import _memory
from albl._labels.labeled import common_prefix
from albl._rbf.centres import Centres
from albl._rbf.kernel import Rbf
from albl.backends.interface import Doubles, Kernels

_ROWS_AT_ONCE = 64
_OPERATIONS_PER_CALL = 10**8  # Python, and so Ctrl-C, gets a turn between calls.


def with_room(square: Doubles, size: int) -> Doubles:
    """Return the square matrix, or a larger copy if it has fewer than ``size`` rows."""
    if size <= len(square):
        return square
    capacity = size + size // 4 + 16
    _memory.require(
        8 * (capacity**2 + size**2),  # Training takes a copy.
        f"the kernel matrix of {size:,} labelled rows",
        "start from fewer labels, or use strategy='uncertain' with a linear estimator",
    )
    larger = np.zeros((capacity, capacity))
    larger[: len(square), : len(square)] = square
    return larger


def extend(factor: Doubles, gram: Doubles, ridge: float, known: int, kernels: Kernels) -> None:
    """Fill the inverse factor's lines from ``known`` on. Only the same lines of ``gram`` count."""
    size = len(gram)
    step = _OPERATIONS_PER_CALL // size**2 + 1
    for first in range(known, size, step):
        end = min(first + step, size)
        kernels.extend_factor(gram[:end, :end], ridge, first, factor[:end, :end])


class Gram:
    def __init__(self, kernel: Rbf) -> None:
        self.kernel = kernel
        self._rows = np.empty(0, np.int64)
        self._matrix = np.empty((0, 0))

    def matrix(self, centres: Centres) -> Doubles:
        """Return a view that holds until the next call."""
        rows, features = centres.rows, centres.features
        known, size = common_prefix(rows, self._rows), len(rows)
        if known < size:
            self._rows = rows[:known]
            self._matrix = with_room(self._matrix, size)
            for begin in range(known, size, _ROWS_AT_ONCE):
                end = min(begin + _ROWS_AT_ONCE, size)
                distances = self.kernel.distances(features[:end], features[begin:end])
                values = self.kernel.of_distances(distances)
                self._matrix[:end, begin:end], self._matrix[begin:end, :end] = values, values.T
            self._rows = rows
        return self._matrix[:size, :size]


class InverseFactor:
    """The lower triangular F for which F'F is the inverse of the Gram matrix plus a ridge."""

    def __init__(self, gram: Gram, ridge: float) -> None:
        self.gram, self._ridge = gram, ridge
        self._rows = np.empty(0, np.int64)
        self._factor = np.empty((0, 0))

    def matrix(self, centres: Centres) -> Doubles:
        """Return a view that holds until the next call."""
        rows = centres.rows
        known, size = common_prefix(rows, self._rows), len(rows)
        if known < size:
            gram, kernels = self.gram.matrix(centres), self.gram.kernel.backend.kernels
            self._rows = rows[:known]
            self._factor = with_room(self._factor, size)
            extend(self._factor, gram, self._ridge, known, kernels)
            self._rows = rows
        return self._factor[:size, :size]
