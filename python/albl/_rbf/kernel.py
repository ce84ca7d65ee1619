"""The RBF kernel with a weight per feature: exp(-sum of w (x - z)^2).

Gamma, scaling and feature relevance are all such weights, so the pool is never rescaled.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from albl._data.features import Matrix
from albl._data.pool import Pool
from albl._rbf.cleaning import Cleaning
from albl.backends import Backend
from albl.backends.interface import Doubles

_FEW_PRODUCTS = 2**18
_FEW_PAIRS, _FEW_ROWS, _FEW_COLUMNS = 4096, 16, 128
_FAR_OFF = 100  # Standard deviations from zero.
_LARGEST_EXPANDED_NORM = 1e3  # Past it, expanding the square loses more than 1e-12.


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

    def distances(self, a: Matrix, b: Matrix) -> Doubles:
        """Return weighted squared distances, a x b.

        Each entry is the same to the last bit, whatever the backend and the other rows.
        """
        if self.is_sparse:
            return self._sparse_distances(a, b, _products)
        return np.asarray(cdist(self._scaled(a), self._scaled(b), "sqeuclidean"))

    def _sparse_distances(
        self, a: Matrix, b: Matrix, products: Callable[[Matrix, Matrix], Doubles]
    ) -> Doubles:
        a, b = self._scaled(a), self._scaled(b)
        squares = _squared_lengths(a)[:, None] + _squared_lengths(b) - 2 * products(a, b)
        return np.asarray(np.maximum(squares, 0, out=squares))

    def values(self, centres: Matrix, rows: Matrix) -> Doubles:
        """Return kernel values, centres x rows, to about 1e-12."""
        shape = (centres.shape[0], rows.shape[0])
        if not self.is_sparse and np.prod(shape) * len(self.weights) > _FEW_PRODUCTS:
            scaled = self._scaled(centres)
            offsets = -_squared_lengths(scaled)
            if -offsets.min() < _LARGEST_EXPANDED_NORM:
                tile, out = self._scaled(rows), np.empty(shape)
                kernels, threads = self.backend.kernels, self.backend.threads
                norms = _squared_lengths(tile)
                kernels.kernel_columns(tile, 2 * scaled, offsets, norms, out, threads)
                return out
        if self.is_sparse and np.prod(shape) > _FEW_PAIRS:
            return self.of_distances(self._sparse_distances(centres, rows, _mixed_products))
        return self.of_distances(self.distances(centres, rows))

    @staticmethod
    def of_distances(distances: Doubles) -> Doubles:
        return np.exp(-np.minimum(distances, 600))

    def norms(self, rows: Matrix) -> Doubles:
        """Return weighted squared distances from the origin."""
        return _squared_lengths(self._scaled(rows))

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

    def _scaled(self, rows: Matrix) -> Matrix:
        if self.limits is not None and not sparse.issparse(rows) and len(rows):
            return self.backend.kernels.scaled_rows(rows, self.limits, self.origin, self._roots)
        rows = self.centred(rows)
        if sparse.issparse(rows):
            data = rows.data * self._roots[rows.indices]
            return sparse.csr_array((data, rows.indices, rows.indptr), rows.shape)
        rows *= self._roots
        return rows


def _products(a: Matrix, b: Matrix) -> Doubles:
    """A few rows are multiplied faster if they are dense. The sums keep their order."""
    if a.shape[0] <= _FEW_ROWS and b.nnz > a.shape[0] * a.shape[1]:
        return np.asarray((b @ a.T.toarray("C")).T, order="C")
    return np.asarray((a @ b.T).toarray())


def _mixed_products(a: Matrix, b: Matrix) -> Doubles:
    """Leave the columns that many rows fill, an embedding's or those of common words, to BLAS."""
    if a.shape[0] <= _FEW_ROWS:
        return _products(a, b)
    is_full = 8 * np.bincount(b.indices, minlength=b.shape[1]) > b.shape[0]
    if is_full.sum() < _FEW_COLUMNS:
        return _products(a, b)
    full, rest = np.flatnonzero(is_full), np.flatnonzero(~is_full)
    return np.asarray(
        a[:, full].toarray() @ b[:, full].toarray().T + _products(a[:, rest], b[:, rest])
    )


def _squared_lengths(rows: Matrix) -> Doubles:
    if sparse.issparse(rows):
        squares = sparse.csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape)
        return np.asarray(squares @ np.ones(rows.shape[1]))
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
