"""The RBF kernel with a weight per feature: exp(-sum of w (x - z)^2).

Gamma, scaling and feature relevance are all such weights, so the pool is never rescaled.
"""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from albl._data.features import Matrix
from albl._data.pool import Pool
from albl._rbf.cleaning import Cleaning
from albl._rbf.points import distances, kernel_values, norms, rbf_of
from albl.backends import Backend
from albl.backends.interface import Doubles, KernelSet, Points

_FAR_OFF = 100  # Standard deviations from zero.


class Rbf:
    """``origin`` lies amid the rows, so that expanded squares lose no digits.

    With a ``cleaning``, the kernel is that of the cleaned rows, and the origin is one of them.
    """

    def __init__(
        self,
        weights: Doubles,
        origin: Doubles,
        is_sparse: bool,
        backend: Backend,
        cleaning: Cleaning | None = None,
    ) -> None:
        self.weights, self.origin, self.cleaning = weights, origin, cleaning
        self.is_sparse, self.backend = is_sparse, backend
        self._roots = np.sqrt(weights)
        # What the kernels can do of the cleaning as they read: all of it, or else nothing.
        is_clipping = cleaning and not (cleaning.bends or is_sparse)
        self.limits = np.array([cleaning.low, cleaning.high]) if cleaning and is_clipping else None
        self._is_shifted = bool(origin.any())

    @classmethod
    def for_pool(cls, pool: Pool, weights: Doubles, backend: Backend) -> Self:
        origin, variance = pool.moments
        if pool.features.is_sparse:
            # Centre only what must be, such as a timestamp. Nearly every row stores it anyway.
            origin = np.where(origin**2 > _FAR_OFF**2 * variance, origin, 0.0)
        return cls(weights, origin, pool.features.is_sparse, backend)

    def with_weights(self, weights: Doubles) -> Self:
        return type(self)(weights, self.origin, self.is_sparse, self.backend, self.cleaning)

    def same_as(self, other: "Rbf") -> bool:
        """Whether the two are equal. A copy that went to a worker is another object."""
        return self is other or (
            np.array_equal(self.weights, other.weights)
            and np.array_equal(self.origin, other.origin)
            and (
                self.cleaning.same_as(other.cleaning)
                if self.cleaning and other.cleaning
                else self.cleaning is other.cleaning
            )
        )

    @cached_property
    def kernels(self) -> KernelSet:
        """This kernel, for its ``points``."""
        return rbf_of(self.points(np.empty((0, len(self.weights)))))

    def points(self, rows: Matrix) -> Points:
        """Return the rows scaled, so that their squared distance is the kernel's exponent."""
        if self.limits is not None and not sparse.issparse(rows) and len(rows):
            kernels = self.backend.kernels
            return Points(kernels.scaled_rows(rows, self.limits, self.origin, self._roots))
        rows = self.centred(rows)
        if not self.is_sparse:
            rows *= self._roots
            return Points(rows)
        layout = rows.data * self._roots[rows.indices], rows.indices, rows.indptr
        return Points(np.empty((rows.shape[0], 0)), sparse.csr_array(layout, rows.shape))

    def distances(self, a: Matrix, b: Matrix) -> Doubles:
        """Return the exponents, a x b, each the same to the last bit on every backend."""
        return distances(self.points(a), self.points(b))

    def values(self, centres: Points, rows: Matrix) -> Doubles:
        """Return kernel values, centres x rows."""
        return kernel_values(self.kernels, centres, self.points(rows), self.backend)[:, 0]

    def norms(self, rows: Matrix) -> Doubles:
        """Return weighted squared distances from the origin."""
        return norms(self.points(rows))

    def cleaned(self, rows: Matrix) -> Matrix:
        """Return rows as the kernel reads them: sparse if the pool is. It may be no copy."""
        if self.is_sparse != sparse.issparse(rows):
            rows = sparse.csr_array(rows) if self.is_sparse else rows.toarray()
        return self.cleaning(rows) if self.cleaning else rows

    def centred(self, rows: Matrix) -> Matrix:
        """Return cleaned rows less the origin: sparse if the pool is, else a new array."""
        rows = self.cleaned(rows)
        if not self.is_sparse:
            return rows - self.origin
        if not self._is_shifted:
            return rows
        return rows - sparse.csr_array(self.origin[None])[np.zeros(rows.shape[0], int)]
