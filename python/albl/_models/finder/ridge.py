"""Weighted ridge regression by conjugate gradients, in time linear in the rows."""

import numpy as np
from scipy import sparse

from albl._data.features import Matrix
from albl.backends.interface import Doubles

_TOLERANCE = 1e-4
_MOST_ROUNDS = 300


def ridge(rows: Matrix, targets: Doubles, weights: Doubles) -> tuple[Doubles, Doubles]:
    """Return the w and b that minimise sum(weights (rows w + b - targets)^2) + |w|^2 + b^2.

    Each column of ``targets`` and ``weights`` is a problem of its own. It always starts from zero,
    so that the result does not depend on the models that came before.
    """
    compact, roots = _without_empty_columns(rows), np.sqrt(weights)
    transposed, residual = compact.T, roots * targets
    solution, direction = np.zeros(residual.shape), residual.copy()
    size = np.square(residual).sum(axis=0)
    small_enough = _TOLERANCE**2 * size
    for _ in range(_MOST_ROUNDS):
        if not (is_open := size > small_enough).any():
            break
        dual = roots * direction
        image = direction + roots * (compact @ (transposed @ dual) + dual.sum(axis=0))
        step = _ratio(size, (direction * image).sum(axis=0), is_open)
        solution += step * direction
        residual -= step * image
        size, before = np.square(residual).sum(axis=0), size
        direction = residual + _ratio(size, before, is_open) * direction
    dual = roots * solution
    return rows.T @ dual, dual.sum(axis=0)


def _without_empty_columns(rows: Matrix) -> Matrix:
    if not sparse.issparse(rows):
        return rows
    is_used = np.zeros(rows.shape[1], bool)
    is_used[rows.indices] = True
    places = np.cumsum(is_used, dtype=rows.indices.dtype) - 1
    layout = rows.data, places[rows.indices], rows.indptr
    return sparse.csr_array(layout, (rows.shape[0], places[-1] + 1))


def _ratio(above: Doubles, below: Doubles, where: np.ndarray) -> Doubles:
    return np.divide(above, below, out=np.zeros(len(above)), where=where)
