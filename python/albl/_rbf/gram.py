"""The kernel matrix of the labelled rows for LIBSVM, which would amplify any change in a bit."""

import math

import numpy as np

from albl import _memory
from albl._labels.labeled import common_prefix
from albl._rbf.centres import Centres
from albl._rbf.kernel import Rbf
from albl.backends.interface import Doubles

_ROWS_AT_ONCE = 64


def with_room(squares: Doubles, size: int) -> Doubles:
    """Return the square matrix or matrices, or a larger copy if they have under ``size`` rows."""
    if size <= (old := squares.shape[-1]):
        return squares
    capacity, stack = size + size // 4 + 16, squares.shape[:-2]
    _memory.require(
        8 * (math.prod(stack) * capacity**2 + size**2),  # Training takes a copy.
        f"the kernel matrix of {size:,} labelled rows",
        "start from fewer labels, or use strategy='uncertain' with a linear estimator",
    )
    larger = np.zeros((*stack, capacity, capacity))
    larger[..., :old, :old] = squares
    return larger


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
                values = np.exp(-np.minimum(distances, 600))
                self._matrix[:end, begin:end], self._matrix[begin:end, :end] = values, values.T
            self._rows = rows
        return self._matrix[:size, :size]
