"""Twins of the kernels in ``cpp/albl/kernels.hpp``."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from albl.backends.interface import ABSOLUTE, SPARSE, Array, Doubles, KernelSet, Points

_CELLS_AT_ONCE = 2**19
_LARGEST_EXPANDED = 1e3
_ROUGH_ERROR = 1e-5
_FEW_CENTRES = 16


def kernel_values(
    kernels: KernelSet, centres: Points, rows: Points, out: Doubles, threads: int
) -> None:
    for part, terms, _ in _terms(kernels, centres, rows, np.float64):
        np.matmul(kernels.factors, terms.transpose(1, 0, 2), out=out[:, :, part])


@np.errstate(over="ignore", invalid="ignore")  # What overflows float32 is scored again.
def mixture_values(
    kernels: KernelSet,
    centres: Points,
    coefficients: Doubles,
    trust: Doubles,
    rows: Points,
    is_rough: bool,
    threads: int,
) -> tuple[Doubles, Doubles]:
    dtype, outputs = np.float32 if is_rough else np.float64, coefficients.shape[2]
    by_term = np.tensordot(kernels.factors.T * trust, coefficients, 1).reshape(-1, outputs)
    by_term, out, reach = by_term.T.astype(dtype), np.empty((outputs, rows.size)), [np.empty(0)]
    for part, terms, norms in _terms(kernels, centres, rows, dtype):
        out[:, part] = by_term @ terms.reshape(-1, terms.shape[2])
        reach += [(kernels.gammas @ norms).max(axis=0)] * is_rough
    return out, _ROUGH_ERROR * (1 + np.concatenate(reach))


def _terms(
    kernels: KernelSet, centres: Points, rows: Points, dtype: Any
) -> Iterator[tuple[slice, Array, Doubles]]:
    """Yield terms x centres x some rows, and those rows' norms under each distance."""
    spans, gammas = kernels.spans.tolist(), -kernels.gammas.astype(dtype)
    distances, weights = [], kernels.weights
    for first, end, metric in spans:
        distances.append(_Distance(centres, first, end, metric, weights[: end - first], dtype))
        weights = weights[end - first :]
    step = max(_CELLS_AT_ONCE // (centres.size * len(gammas) + 1), 128)
    for begin in range(0, rows.size, step):
        part = slice(begin, begin + step)
        some = rows if step >= rows.size else rows.take(part)
        apart = np.empty((len(spans), centres.size, some.size), dtype)
        norms = np.array([one.fill(some, out) for one, out in zip(distances, apart, strict=True)])
        terms = gammas @ apart.reshape(len(spans), -1)
        # The lower limit keeps exp away from denormal numbers, which are slow.
        np.exp(np.maximum(terms, -600 if dtype == np.float64 else -40, out=terms), out=terms)
        yield part, terms.reshape(len(gammas), centres.size, some.size), norms


class _Distance:
    def __init__(
        self, centres: Points, first: int, end: int, metric: int, weights: Doubles, dtype: Any
    ) -> None:
        self._columns, self._metric, self._weights = slice(first, end), metric, weights
        self._centres = own = self._read(centres)
        if metric != ABSOLUTE:
            self._norms, self._directions = self._norms_of(own), (own * -2 * weights).astype(dtype)
        if metric == SPARSE:
            transposed = self._directions.T
            is_few = centres.size <= _FEW_CENTRES
            self._directions = transposed.toarray("C") if is_few else transposed.tocsr()

    def fill(self, points: Points, out: Array) -> Doubles:
        """Write centres x rows, and return the rows' norms."""
        rows, weights = self._read(points), self._weights
        if self._metric == ABSOLUTE:
            out[:] = cdist(self._centres * weights, rows * weights, "cityblock")
            return np.zeros(points.size)
        if self._metric == SPARSE:
            products = rows @ self._directions
            out[:] = (products if isinstance(products, np.ndarray) else products.toarray()).T
        else:
            np.matmul(self._directions, rows.T.astype(out.dtype, copy=False), out=out)
        norms = self._norms_of(rows)
        out += self._norms.astype(out.dtype)[:, None]
        out += norms.astype(out.dtype)
        np.maximum(out, 0, out=out)
        if self._metric != SPARSE and (is_far := self._norms > _LARGEST_EXPANDED).any():
            out[is_far] = cdist(self._centres[is_far], rows, "sqeuclidean", w=weights)
        return norms

    def _read(self, points: Points) -> Any:
        matrix = points.sparse if self._metric == SPARSE else points.dense
        return matrix if matrix.shape[1] == len(self._weights) else matrix[:, self._columns]

    def _norms_of(self, rows: Any) -> Doubles:
        squares = rows.power(2) if self._metric == SPARSE else np.square(rows)
        return np.asarray(squares @ self._weights)
