"""QUIRE's state in closed form: the inverse Cholesky factor, and each row's variance."""

import numpy as np

from albl._engine.block import Block
from albl._engine.columns import SINGLE_EPS
from albl._engine.gram import Gram, common_prefix, with_room
from albl._engine.labeled import Labeled
from albl._engine.rows import TILE_CELLS
from albl.backends.interface import Doubles, Indices, QuireTerms

_OPERATIONS_PER_CALL = 10**8  # Python, and so Ctrl-C, gets a turn between calls.


class QuireState:
    def __init__(self, gram: Gram, regularization: float) -> None:
        self._gram, self._kernel, self._regularization = gram, gram.kernel, regularization
        self._rows = np.empty(0, np.int64)  # Those whose lines the factor holds.
        self._factor = np.empty((0, 0))
        self._mean_weights = np.empty((0, 0))
        self._explained = np.zeros(gram.kernel.pool.size, np.float32)
        self.bounds = np.empty_like(self._explained)
        self.swept: Labeled | None = None  # The labels that the two arrays above reflect.

    def terms(self, labeled: Labeled, block: Block) -> QuireTerms:
        """Return QUIRE's part in the next sweep. The caller sets ``swept`` when it is done."""
        done = 0 if self.swept is None else len(self.swept)
        if self.swept is None or common_prefix(labeled.rows, self.swept.rows) < done:
            done = 0
            self._explained[:] = 0
        self.swept = None  # An interrupted sweep leaves some rows updated and some not.

        factor, lam = self._updated_factor(labeled.rows), self._regularization
        classes = np.arange(len(labeled.classes))
        targets = np.where(
            labeled.codes[:, None] == classes[-1 if len(classes) == 2 else 0 :], 1, -1
        )
        self._mean_weights = factor.T @ (factor @ targets.astype(np.float64))
        weights = np.hstack([self._mean_weights, factor[done:].T], dtype=np.float32)

        # An error e in the kernel values k changes |F k|^2 by 2 k'Ae + e'Ae. There |A k| is at most
        # 1 / sqrt(lambda), and the first term is allowed four times a random walk's length.
        count, error = len(labeled), block.errors.max() + SINGLE_EPS * np.sqrt(len(labeled))
        mean_error = block.error_of_sums(self._mean_weights) + 8 * SINGLE_EPS
        variance_error = (
            8 * error / np.sqrt(lam) + count * error**2 / lam + 8 * SINGLE_EPS * (1 + lam)
        )
        return QuireTerms(
            np.ascontiguousarray(weights),
            targets.shape[1],
            lam,
            float(mean_error * np.sqrt(targets.shape[1])),
            float(variance_error),
            self._explained,
            self.bounds,
        )

    def exact(self, rows: Indices) -> Doubles:
        """Return the score of each row, in float64. The lowest wins."""
        features, count = self._kernel.pool.features, len(self._rows)
        centres, factor = features.take(self._rows), self._factor[:count, :count]
        step = TILE_CELLS // 4 // max(count, features.cells_per_row) + 1
        scores = np.empty(len(rows))
        for begin in range(0, len(rows), step):
            values = self._kernel.values(centres, features.take(rows[begin : begin + step]))
            means = self._mean_weights.T @ values
            if len(means) == 1:
                residual = np.square(1 + np.abs(means[0]))
            else:
                residual = np.square(1 + means).sum(axis=0) - 4 * means.min(axis=0)
            unexplained = np.maximum(1 - np.square(factor @ values).sum(axis=0), 0)
            scores[begin : begin + step] = residual / (unexplained + self._regularization)
        return scores

    def _updated_factor(self, rows: Indices) -> Doubles:
        known, size = common_prefix(rows, self._rows), len(rows)
        gram, kernels = self._gram.matrix(rows), self._kernel.backend.kernels
        self._rows = rows[:known]
        self._factor = with_room(self._factor, size)
        step = _OPERATIONS_PER_CALL // size**2 + 1
        for first in range(known, size, step):
            end = min(first + step, size)
            factor = self._factor[:end, :end]
            kernels.extend_factor(gram[:end, :end], self._regularization, first, factor)
        self._rows = rows
        return self._factor[:size, :size]
