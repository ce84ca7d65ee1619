"""The kernel block: a column of kernel values over a whole segment for each labelled row.

It lives in panels, so it grows without a copy. Columns past the memory limit are computed anew
in each sweep, a tile at a time.
"""

import logging

import numpy as np

from albl._data.features import CELLS_IN_CACHE, TILE_CELLS, Features
from albl._labels.labeled import common_prefix
from albl._rbf.centres import Centres
from albl._rbf.kernel import Rbf
from albl._scan.columns import SINGLE_EPS, Columns
from albl.backends.interface import Array, QuireTerms, SvmTerms

_PANEL_COLUMNS = 64
_OPERATIONS_PER_TILE = 2**34  # Python, and so Ctrl-C, gets a turn between tiles.
_WORTH_A_MESSAGE = 10**11
# So many questions share a sweep that gigabytes of columns would save little time on each.
_LARGE_BATCH, _BYTES_FOR_LARGE_BATCH = 500, 2**27


class Block:
    def __init__(self, features: Features, kernel: Rbf, memory_limit: int) -> None:
        self.kernel = kernel
        self._features, self._backend = features, kernel.backend
        self._column_bytes = features.size * self._backend.cell.itemsize
        self._capacity = self._allowed = max(memory_limit, 0) // self._column_bytes
        self._panels: list[Array] = []
        self._stored = np.empty(0, np.int64)  # The rows whose columns the panels hold.
        self._rows = self._stored
        self._missing: dict[int, Columns] = {}  # By first column; none spans two panels.
        self.errors = np.empty(0)  # The most by which a value in each column is off.
        self._norms = np.empty(self._features.size)
        for part in self._features.parts(cells=CELLS_IN_CACHE):
            self._norms[part] = kernel.norms(self._features.tile(part))

    def set_centres(self, centres: Centres, batch: int = 1) -> None:
        """Make these the labelled rows of the next sweep, and update ``errors``."""
        rows = centres.rows
        first = common_prefix(rows, self._stored)
        self._stored, self._rows, self._allowed = rows[:first], rows, self._capacity
        if batch >= _LARGE_BATCH:
            few = _BYTES_FOR_LARGE_BATCH // self._column_bytes
            self._allowed = min(self._capacity, max(first, few))
        most = max(1, TILE_CELLS // self._features.width)  # A sparse product takes them dense.
        self._missing = {}
        while first < len(rows):
            end = min(first + most, (first // _PANEL_COLUMNS + 1) * _PANEL_COLUMNS, len(rows))
            end = min(end, self._allowed) if first < self._allowed else end
            self._missing[first] = Columns(
                self._features, self._norms, self.kernel, centres.features[first:end]
            )
            first = end
        kept_errors = self.errors[: len(self._stored)]
        self.errors = np.concatenate([kept_errors, *(c.errors for c in self._missing.values())])

    @property
    def spare_bytes(self) -> int:
        """What is left of the memory limit."""
        return (self._allowed - len(self._rows)) * self._column_bytes

    def sweep(self, svm: SvmTerms, quire: QuireTerms) -> None:
        """Compute the missing columns and fill the terms' outputs, in one pass."""
        count, kept = len(self._rows), min(len(self._rows), self._allowed)
        panels, backend = self._panels_for(kept), self._backend
        for part in self._features.parts(self._tile_rows(svm, quire)):
            size = part.stop - part.start
            tiles = [panel[:, part] for panel in panels]
            overflow = np.empty((count - kept, size), backend.cell)
            for first, columns in self._missing.items():
                panel, column = divmod(first, _PANEL_COLUMNS)
                columns.fill(
                    part, tiles[panel][column:] if first < kept else overflow[first - kept :]
                )
            tiles += [overflow] if len(overflow) else []
            backend.kernels.sweep(tiles, size, svm.cut(part), quire.cut(part), backend.threads)
        self._stored = self._rows[:kept]

    def _panels_for(self, count: int) -> list[Array]:
        """Return room for this many columns. A panel takes memory only as it is written."""
        while (first := len(self._panels) * _PANEL_COLUMNS) < count:
            height = min(_PANEL_COLUMNS, self._capacity - first)
            self._panels.append(np.empty((height, self._features.size), self._backend.cell))
        starts = range(0, count, _PANEL_COLUMNS)
        return [panel[: count - first] for first, panel in zip(starts, self._panels, strict=False)]

    def _tile_rows(self, svm: SvmTerms, quire: QuireTerms) -> int:
        """Return a tile size that bounds both the time and the scratch memory of a call."""
        features, count = self._features, len(self._rows)
        missing = count - len(self._stored)
        per_value = (features.cells_per_row + 30) * (10 if features.is_sparse else 1)
        sums = 1 + svm.weights.shape[1] + quire.weights.shape[1]
        per_row = missing * per_value + count * sums + 20 * len(svm.intercepts)  # Rough counts.
        if per_row * features.size > _WORTH_A_MESSAGE:
            message = f"Comparing {features.size:,} rows with {count:,} labelled ones"
            logging.getLogger("albl").info(message)
        return int(min(_OPERATIONS_PER_TILE // per_row, TILE_CELLS // (1 + missing)))

    def error_of_sums(self, weights: Array, groups: Array | None = None) -> float:
        """Return how far a sweep's sum, weighted by any one column of ``weights``, can be off.

        Errors of different columns are as good as independent, so they add like a random walk.
        With ``groups``, a sum takes the centres of two groups only.
        """
        errors = np.abs(weights) * self.errors[:, None]
        parts = np.stack([errors, errors**2, np.abs(weights)], axis=-1)
        if groups is None:
            worst, squares, size = parts.sum(axis=0).max(axis=0)
        else:
            grouped = np.zeros((groups.max() + 1, *parts.shape[1:]))
            np.add.at(grouped, groups, parts)
            worst, squares, size = 2 * grouped.max(axis=(0, 1))
        return float(min(worst, 4 * np.sqrt(squares)) + error_of_adding(len(weights), size))


def error_of_adding(count: int, size: float) -> float:
    """Return how far off a float32 sum of ``count`` terms is, whose sizes add up to ``size``."""
    return float(SINGLE_EPS * (2 + np.sqrt(count) / 3) * (size + 1))
