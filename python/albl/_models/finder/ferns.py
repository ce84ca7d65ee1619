"""Random partitions of a table. Rows that share many cells are alike, at any scale of a feature."""

import os

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from albl._data.features import Features, Matrix, slices
from albl._data.segment import Segment
from albl.backends.interface import Doubles

Cells = NDArray[np.uint16]  # Ferns x rows.

COUNT, _DEPTH = 160, 10
WIDTH = COUNT << _DEPTH
_VALUE = COUNT**-0.5
_ROWS_AT_ONCE = 4096


class Ferns:
    """Each fern compares ten features with thresholds, and the answers name the row's cell."""

    def __init__(self, sample: Doubles) -> None:
        rng, cuts = np.random.default_rng(0), np.arange(COUNT * _DEPTH)
        # A feature is cut as often as it tells two rows apart, so rare categories waste few cuts.
        one, other = sample[rng.integers(len(sample), size=(2, len(cuts)))]
        features = (rng.random(one.shape) + (one != other)).argmax(axis=1)
        # Half of the cuts go where the rows are. The others reach the tails, where rare rows are.
        ends = np.quantile(sample, [0.001, 0.999], axis=0)[:, features]
        low, high = np.where(cuts % 2, ends, [one[cuts, features], other[cuts, features]])
        self._thresholds = (low + rng.random(len(cuts)) * (high - low)).reshape(COUNT, _DEPTH, 1)
        self._used, lines = np.unique(features, return_inverse=True)
        self._token = os.urandom(16)  # A copy on a worker must find the same cache.
        self._lines = lines.reshape(COUNT, _DEPTH)

    def cells(self, features: Features) -> Cells:
        cells = np.empty((COUNT, features.size), np.uint16)
        bits = (1 << np.arange(_DEPTH, dtype=np.uint16))[:, None]
        for part in features.parts(_ROWS_AT_ONCE):
            used = features.tile(part)[:, self._used].T
            values = np.ascontiguousarray(used.toarray() if features.is_sparse else used)
            step = max(1, _ROWS_AT_ONCE * 4 // values.shape[1])
            for ferns in slices(COUNT, step):
                is_above = values[self._lines[ferns]] > self._thresholds[ferns]
                cells[ferns, part] = (is_above * bits).sum(axis=1, dtype=np.uint16)
        return cells

    def kept_cells(self, segment: Segment) -> Cells:
        if self._token not in segment.cache:
            segment.cache[self._token] = self.cells(segment.features)
        cells: Cells = segment.cache[self._token]
        return cells


def one_hot(cells: Cells) -> Matrix:
    """Return a row of length 1 for each row, with a feature for each cell of each fern."""
    rows = cells.shape[1]
    columns = (cells.T + (np.arange(COUNT, dtype=np.int32) << _DEPTH)).ravel()
    layout = np.full(len(columns), _VALUE), columns, COUNT * np.arange(rows + 1)
    return sparse.csr_array(layout, (rows, WIDTH))


def product(cells: Cells, weights: Doubles) -> Doubles:
    """Return ``one_hot(cells) @ weights``, without that matrix."""
    total = np.zeros((cells.shape[1], weights.shape[1]))
    for in_fern, of_fern in zip(cells, np.split(weights, COUNT), strict=True):
        total += of_fern.take(in_fern, axis=0)
    return np.asarray(_VALUE * total)
