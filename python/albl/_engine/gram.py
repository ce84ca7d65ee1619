"""The kernel between the labelled rows, grown a line at a time."""

import numpy as np

from albl._engine import memory
from albl._engine.rbf import Rbf
from albl.backends.interface import Doubles, Indices

_LINES_AT_ONCE = 64


def common_prefix(a: Indices, b: Indices) -> int:
    """Return how many leading rows agree. Caches keep that much, and rebuild the rest."""
    size = min(len(a), len(b))
    differs = np.flatnonzero(a[:size] != b[:size])
    return int(differs[0]) if len(differs) else size


def with_room(square: Doubles, size: int) -> Doubles:
    """Return the square matrix, or a larger copy if it has fewer than ``size`` lines."""
    if size <= len(square):
        return square
    capacity = size + size // 4 + 16
    memory.require(
        8 * (capacity**2 + size**2),  # Training takes a copy.
        f"the kernel matrix of {size:,} labelled rows",
        "start from fewer labels, or use strategy='uncertain' with a linear estimator",
    )
    larger = np.zeros((capacity, capacity))
    larger[: len(square), : len(square)] = square
    return larger


class Gram:
    def __init__(self, kernel: Rbf) -> None:
        self.kernel = kernel
        self._rows = np.empty(0, np.int64)
        self._matrix = np.empty((0, 0))

    def matrix(self, rows: Indices) -> Doubles:
        """Return a view that holds until the next call."""
        known, size = common_prefix(rows, self._rows), len(rows)
        if known < size:
            self._rows = rows[:known]
            self._matrix = with_room(self._matrix, size)
            features = self.kernel.pool.features.take(rows)
            for begin in range(known, size, _LINES_AT_ONCE):
                end = min(begin + _LINES_AT_ONCE, size)
                distances = self.kernel.distances(features[:end], features[begin:end])
                lines = self.kernel.of_distances(distances)
                self._matrix[:end, begin:end], self._matrix[begin:end, :end] = lines, lines.T
            self._rows = rows
        return self._matrix[:size, :size]
