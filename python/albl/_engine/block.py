"""The kernel block: a column of kernel values over the whole pool for each labelled row.

It lives in panels, so it grows without a copy. Columns past the memory limit are computed anew
in each sweep, a tile at a time.
"""

import logging
from typing import Any, NamedTuple

import numpy as np

from albl._engine.gram import common_prefix
from albl._engine.pool import CELLS_IN_CACHE
from albl._engine.rbf import Rbf
from albl._engine.rows import TILE_CELLS, Matrix
from albl.backends.interface import Array, Doubles, Indices, QuireTerms, SvmTerms

_PANEL_COLUMNS = 64
_OPERATIONS_PER_TILE = 4 * 10**9  # Python, and so Ctrl-C, gets a turn between tiles.
_WORTH_A_MESSAGE = 10**11
_LARGEST_SINGLE_ERROR = 1e-4
SINGLE_EPS = float(np.finfo(np.float32).eps)


class _Centres(NamedTuple):
    """Columns of one panel that a sweep has to compute, with the square expanded."""

    first: int
    directions: Matrix
    offsets: Doubles
    errors: Doubles


class Block:
    def __init__(self, kernel: Rbf, memory_limit: int) -> None:
        self.kernel = kernel
        self._features, self._backend = kernel.pool.features, kernel.backend
        self._capacity = max(memory_limit, 0) // (self._features.size * self._backend.cell.itemsize)
        self._panels: list[Array] = []
        self._stored = np.empty(0, np.int64)  # The rows whose columns the panels hold.
        self._rows = self._stored
        self._missing: list[_Centres] = []
        self.errors = np.empty(0)  # The most by which a value in each column is off.
        self._norms = np.empty(self._features.size)
        for part in self._features.parts(cells=CELLS_IN_CACHE):
            self._norms[part] = kernel.norms(self._features.tile(part))

    def aim(self, rows: Indices) -> None:
        """Make these the labelled rows of the next sweep, and update ``errors``."""
        first = common_prefix(rows, self._stored)
        self._stored, self._rows = rows[:first], rows
        missing, errors = [], [self.errors[:first]]
        # A sparse product takes its directions dense.
        most = max(1, TILE_CELLS // self._features.width)
        while first < len(rows):
            end = min(first + most, (first // _PANEL_COLUMNS + 1) * _PANEL_COLUMNS, len(rows))
            end = min(end, self._capacity) if first < self._capacity else end
            missing.append(self._expand(first, rows[first:end]))
            errors.append(missing[-1].errors)
            first = end
        self._missing, self.errors = missing, np.concatenate(errors)

    def sweep(self, svm: SvmTerms, quire: QuireTerms) -> None:
        """Compute the missing columns and fill the terms' outputs, in one pass over the pool."""
        columns, features = len(self._rows), self._features
        kept = min(columns, self._capacity)
        while (first := len(self._panels) * _PANEL_COLUMNS) < kept:
            height = min(_PANEL_COLUMNS, self._capacity - first)
            self._panels.append(np.empty((height, features.size), self._backend.cell))

        operations = (columns - len(self._stored)) * (features.cells_per_row + 30)
        operations *= 10 if features.is_sparse else 1
        operations += columns * (1 + svm.weights.shape[1] + quire.weights.shape[1])
        operations += 20 * len(svm.intercepts)
        if operations * features.size > _WORTH_A_MESSAGE:
            message = f"Comparing {features.size:,} rows with {columns:,} labelled ones"
            logging.getLogger("albl").info(message)
        scratch = 1 + columns - len(self._stored)
        for part in features.parts(min(_OPERATIONS_PER_TILE // operations, TILE_CELLS // scratch)):
            size = part.stop - part.start
            panels = [
                panel[: kept - first, part]
                for first, panel in zip(range(0, kept, _PANEL_COLUMNS), self._panels, strict=False)
            ]
            if kept < columns:
                panels.append(np.empty((columns - kept, size), self._backend.cell))
            for centres in self._missing:
                panel, line = divmod(centres.first, _PANEL_COLUMNS)
                if centres.first >= kept:
                    panel, line = -1, centres.first - kept
                self._fill(part, centres, panels[panel][line : line + len(centres.offsets)])
            self._backend.kernels.sweep(
                panels, size, svm.cut(part), quire.cut(part), self._backend.threads
            )
        self._stored = self._rows[:kept]
        self._missing = [centres for centres in self._missing if centres.first >= kept]

    def _expand(self, first: int, rows: Indices) -> _Centres:
        kernel, features = self.kernel, self._features
        centres, norms = features.take(rows), self._norms[rows]
        dtype: Any = features.dtype
        if features.is_sparse:
            directions = centres.multiply(2 * kernel.weights).T.tocsc()
            offsets, magnitudes = -norms, 4 * norms + 1
        else:
            directions = 2 * kernel.weights * (centres - kernel.origin)
            offsets = -(directions @ kernel.origin) - norms
            magnitudes = np.abs(centres * directions).sum(axis=1) + np.abs(offsets) + 2 * norms + 1
        # Rounding matters only for rows near the centre, whose terms are as large as its own.
        magnitudes *= 4 + np.sqrt(features.cells_per_row) / 2
        if not features.is_sparse:
            in_range = np.abs(directions).max() < 1e15 and kernel.weights.max() > 1e-15
            if not in_range or magnitudes.max() * SINGLE_EPS > _LARGEST_SINGLE_ERROR:
                dtype = np.float64
            directions = directions.astype(dtype)
        errors = magnitudes * np.finfo(dtype).eps + 2 * SINGLE_EPS + self._backend.cell_error
        return _Centres(first, directions, offsets, np.minimum(errors, 1.0))

    def _fill(self, part: slice, centres: _Centres, out: Array) -> None:
        directions = centres.directions
        tile = self._features.tile(part, directions.dtype)
        if self._features.is_sparse:
            tile, directions = tile @ directions.toarray(order="C"), np.eye(len(out))
        self._backend.kernels.kernel_columns(
            tile, directions, centres.offsets, self._norms[part], out, self._backend.threads
        )

    def error_of_sums(self, weights: Array, groups: Array | None = None) -> float:
        """Return how far a sweep's sum, weighted by any one column of ``weights``, can be off.

        Errors of different columns are as good as independent, so they add like a random walk.
        With ``groups``, a sum takes the lines of two groups only.
        """
        sizes = np.abs(weights)
        terms = sizes * self.errors[:, None]
        parts = np.stack([terms, terms**2, sizes], axis=-1)
        if groups is None:
            totals = parts.sum(axis=0).max(axis=0)
        else:
            grouped = np.zeros((groups.max() + 1, *parts.shape[1:]))
            np.add.at(grouped, groups, parts)
            totals = 2 * grouped.max(axis=(0, 1))
        rounding = SINGLE_EPS * (2 + np.sqrt(len(weights)) / 3) * (totals[2] + 1)
        return float(min(totals[0], 4 * np.sqrt(totals[1])) + rounding)
