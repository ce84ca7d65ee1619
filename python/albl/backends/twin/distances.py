"""The twin of squared_distances.cpp."""

from typing import Any

import numpy as np
from scipy import sparse

from albl.backends.interface import Doubles

_LEAST_EXPANDED = 1e-3  # Of the two squared lengths. A smaller distance would lose too many digits.
_CELLS_AT_ONCE = 2**19


def squared_distances(centres: Any, rows: Any, threads: int) -> Doubles:
    out = np.empty((centres.shape[0], rows.shape[0]))
    if not out.size:
        return out
    if sparse.issparse(rows):
        cells = 1 + rows.nnz // rows.shape[0] + centres.nnz // centres.shape[0]
        step, origin = max(_CELLS_AT_ONCE // min(cells, len(out)), 256), None
    else:
        rows, cells = rows.view(np.float16) if rows.dtype == np.uint16 else rows, rows.shape[1]
        step, origin = max(_CELLS_AT_ONCE // cells, 256), centres.mean(axis=0)
    own = centres if origin is None else centres - origin
    own_norms, directions = _norms(own)[:, None], -2 * own
    for begin in range(0, rows.shape[0], step):
        given, part = rows[begin : begin + step], out[:, begin : begin + step]
        some = given if origin is None else given - origin
        products, norms = directions @ some.T, own_norms + _norms(some)
        np.add(products.toarray() if origin is None else products, norms, out=part)
        norms *= _LEAST_EXPANDED
        pairs = np.flatnonzero(part < norms)
        for first in range(0, len(pairs), at_once := 1 + _CELLS_AT_ONCE // cells):
            j, i = np.divmod(pairs[first : first + at_once], part.shape[1])
            part[j, i] = _norms(centres[j] - given[i])
    return out


def _norms(rows: Any) -> Doubles:
    if sparse.issparse(rows):
        return np.asarray(rows.power(2).sum(axis=1))
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
