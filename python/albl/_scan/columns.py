"""Kernel columns for a few centres, fast, with a bound on how far off they are.

The squared distance is expanded, so that a tile of the pool is read as it is, by one product.
"""

from typing import Any

import numpy as np

from albl._data.features import Features, Matrix
from albl._rbf.kernel import Rbf
from albl.backends.interface import Array, Doubles

SINGLE_EPS = float(np.finfo(np.float32).eps)
_LARGEST_SINGLE_ERROR = 1e-4
_SINGLE_RANGE = 1e15  # Products of two such numbers neither overflow nor vanish.


class Columns:
    def __init__(self, features: Features, norms: Doubles, kernel: Rbf, centres: Matrix) -> None:
        """``norms`` is ``kernel.norms`` of all the features."""
        self._features, self._backend, self._norms = features, kernel.backend, norms
        self._kernel, own_norms = kernel, kernel.norms(centres)
        directions = kernel.centred(centres) * (2 * kernel.weights)
        self._offsets = -np.ravel(directions @ kernel.origin) - own_norms

        # Rounding matters only for rows near the centre, whose terms are as large as its own.
        # Each of the few steps rounds once, and a sum's error grows with the root of its length.
        terms = abs(kernel.cleaned(centres) * directions).sum(axis=1)
        terms = terms + np.abs(self._offsets) + 2 * own_norms + 1
        roundings = terms * (4 + np.sqrt(self._features.cells_per_row) / 2)
        dtype: Any = self._features.dtype
        in_range = (
            abs(directions).max() < _SINGLE_RANGE and kernel.weights.max() > 1 / _SINGLE_RANGE
        )
        if not in_range or roundings.max() * SINGLE_EPS > _LARGEST_SINGLE_ERROR:
            dtype = np.float64
        self._directions = directions.astype(dtype)
        storing = 2 * SINGLE_EPS + self._backend.cell_error
        self.errors: Doubles = np.minimum(roundings * np.finfo(dtype).eps + storing, 1.0)

    def fill(self, part: slice, out: Array) -> None:
        """Write the columns' values for these rows into the first rows of ``out``."""
        count, directions = len(self._offsets), self._directions
        tile, limits = self._tile(part)
        if self._features.is_sparse:
            tile, directions = tile @ directions.T.toarray(order="C"), np.eye(count)
        self._backend.kernels.kernel_columns(
            tile,
            directions,
            self._offsets,
            self._norms[part],
            out[:count],
            self._backend.threads,
            limits,
        )

    def _tile(self, part: slice) -> tuple[Matrix, Array | None]:
        """Return the rows and their limits. The kernel clips, and widens float16, as it reads."""
        features, kernel, dtype = self._features, self._kernel, self._directions.dtype
        if features.is_sparse or (kernel.cleaning and kernel.limits is None):
            return kernel.cleaned(features.tile(part, dtype)), None
        most = np.finfo(dtype).max
        limits = None if kernel.limits is None else kernel.limits.clip(-most, most).astype(dtype)
        if features.data.dtype == np.float16 and dtype == np.float32:
            return features.tile(part, np.float16).view(np.uint16), limits
        return features.tile(part, dtype), limits
