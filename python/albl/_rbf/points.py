"""Rows as kernels read them, and the kernel values between two sets of them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from albl.backends import Backend
from albl.backends.interface import SPARSE, SQUARED, Doubles, Indices, KernelSet, Points

PointsOf = Callable[[Indices], Points]

_FEW_ROWS = 16


def kernel_values(kernels: KernelSet, centres: Points, rows: Points, backend: Backend) -> Doubles:
    """Return centres x kernels x rows, to about 1e-12."""
    out = np.empty((centres.size, len(kernels.factors), rows.size))
    backend.kernels.kernel_values(kernels, centres, rows, out, backend.threads)
    return out


def rbf_of(points: Points, gamma: float = 1.0) -> KernelSet:
    """Return exp(-gamma d²), over all the columns of points like these."""
    widths = {SQUARED: points.dense.shape[1]}
    if points.sparse is not None:
        widths[SPARSE] = points.sparse.shape[1]
    spans = np.array([[0, width, metric] for metric, width in widths.items() if width])
    weights = np.full(sum(widths.values()), gamma)
    return KernelSet(spans, weights, np.ones((1, len(spans))), np.ones((1, 1)))


def distances(a: Points, b: Points) -> Doubles:
    """Return squared distances, each the same to the last bit whatever the other rows."""
    squares = cdist(a.dense, b.dense, "sqeuclidean") if a.dense.size else np.zeros((a.size, b.size))
    if a.sparse is not None:
        # A few rows are multiplied faster if they are dense. The sums keep their order.
        if a.size <= _FEW_ROWS and b.sparse.nnz > a.size * a.sparse.shape[1]:
            products = (b.sparse @ a.sparse.T.toarray("C")).T
        else:
            products = (a.sparse @ b.sparse.T).toarray()
        squares += np.maximum(norms(a)[:, None] + norms(b) - 2 * products, 0)
    return np.asarray(squares)


def norms(points: Points) -> Doubles:
    """Return the squared lengths of the sparse columns, if there are any, or else of the dense."""
    if (rows := points.sparse) is None:
        return np.asarray(np.einsum("ij,ij->i", points.dense, points.dense))
    squares = sparse.csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape)
    return np.asarray(squares @ np.ones(rows.shape[1]))


def state_of(centres: Points) -> dict[str, Any]:
    """Return them as plain arrays, under the keys that a pickled model has."""
    state: dict[str, Any] = {"centres": centres.dense}
    if (others := centres.sparse) is not None:
        state["sparse_centres"] = [others.data, others.indices, others.indptr, others.shape[1]]
    return state


def points_from(state: dict[str, Any]) -> Points:
    if "sparse_centres" not in state:
        return Points(state["centres"])
    dense, (*arrays, width) = state["centres"], state["sparse_centres"]
    return Points(dense, sparse.csr_array(tuple(arrays), (len(dense), width)))


def stacked(a: Points, b: Points) -> sparse.csr_array | None:
    """Return the sparse columns of both."""
    return None if b.sparse is None else sparse.vstack([a.sparse, b.sparse], "csr")
