"""PSDS's view of a sample: density-sensitive distances (Chapelle and Zien 2005), then MDS."""

import logging

import numpy as np
from scipy.linalg import eigh_tridiagonal, lapack

from albl import _memory
from albl.backends.interface import Doubles, Indices
from albl.strategies._inner_view import PoolFacts

_RHO = 2.0
_LARGEST_EXPONENT = 80.0
_NEIGHBOURS = 15
_ROWS_AT_ONCE = 128
_WORTH_A_MESSAGE = 3000
DECIMALS = 8  # Equal rows must stay equal, whatever the rounding in LAPACK.


class Embedding:
    """Positions in ``rows`` are called points."""

    def __init__(self, facts: PoolFacts, rows: Indices) -> None:
        size = len(rows)
        _memory.require(6 * 8 * size**2, f"PSDS on {size:,} rows", "pass a smaller sample_size")
        if size >= _WORTH_A_MESSAGE:
            logging.getLogger("albl").info("Embedding %s rows for PSDS", f"{size:,}")
        self.rows, self._facts, self._metric = rows, facts, facts.metric
        self._features = facts.features(rows)
        kernels, threads = facts.backend.kernels, facts.backend.threads

        euclidean = self._euclidean()
        self._unit = float(euclidean.sum()) / (size * (size - 1)) or 1.0
        self._lengths = kernels.path_lengths(self._edges(euclidean), threads)
        del euclidean

        inner = -0.5 * _squared_distances(self._lengths)
        self._column_means = inner.mean(axis=0)
        inner -= self._column_means
        inner -= inner.mean(axis=1, keepdims=True)
        values, vectors = _leading_components(inner)
        self.points = np.ascontiguousarray(vectors * np.sqrt(values))
        self._projection = vectors / np.sqrt(values)

        products = np.matmul(self.points, self.points.T, out=inner)
        lengths = products.diagonal().copy()
        self.distances = np.maximum(lengths[:, None] + lengths - 2 * products, 0).round(DECIMALS)
        self.neighbours = kernels.neighbours(self.distances, min(_NEIGHBOURS, size - 1), threads)
        self.nearness = np.exp(-np.take_along_axis(self.distances, self.neighbours, axis=1))
        self._placed = dict(zip(rows.tolist(), self.points, strict=True))

    def place(self, rows: Indices) -> Doubles:
        """Return the coordinates of any rows. Those outside the sample reach it by their paths."""
        metric = self._metric
        outsiders = np.array([row for row in rows.tolist() if row not in self._placed], np.int64)
        for begin in range(0, len(outsiders), _ROWS_AT_ONCE):
            some = outsiders[begin : begin + _ROWS_AT_ONCE]
            squares = metric.distances(self._features, self._facts.features(some))
            edges = self._edges(np.sqrt(squares.T))
            lengths = metric.backend.kernels.paths_from(edges, self._lengths)
            inners = -0.5 * _squared_distances(lengths) - self._column_means
            for row, inner in zip(some.tolist(), inners, strict=True):
                self._placed[row] = (inner - inner.mean()) @ self._projection
        return np.array([self._placed[row] for row in rows.tolist()])

    def _euclidean(self) -> Doubles:
        size = len(self.rows)
        squares = np.empty((size, size))
        for begin in range(0, size, _ROWS_AT_ONCE):
            some = slice(begin, begin + _ROWS_AT_ONCE)
            part = self._metric.distances(self._features[begin:], self._features[some])
            squares[begin:, some], squares[some, begin:] = part, part.T
        np.fill_diagonal(squares, 0)
        return np.sqrt(squares, out=squares)

    def _edges(self, euclidean: Doubles) -> Doubles:
        return np.expm1(np.minimum(euclidean * (_RHO / self._unit), _LARGEST_EXPONENT), order="C")


def _squared_distances(path_lengths: Doubles) -> Doubles:
    return np.square(np.log1p(path_lengths) / _RHO)


def _leading_components(inner: Doubles) -> tuple[Doubles, Doubles]:
    """Keep components until they hold 90% of the positive eigenvalues and have shrunk tenfold."""
    # These are the steps of eigh. Apart, they give Ctrl-C a turn and rotate only what is kept.
    work = 128 * len(inner) + 8192
    reflectors, diagonal, beside, scales, _ = lapack.dsytrd(inner.T, 1, work, overwrite_a=True)
    values, vectors = eigh_tridiagonal(diagonal, beside)
    values, vectors = values[::-1], vectors[:, ::-1]
    if values[0] <= 0:  # All rows are the same.
        return np.ones(1), np.zeros((len(values), 1))
    values = values[values > 1e-10 * values[0]]
    enough = (np.cumsum(values) >= 0.9 * values.sum()) & (values <= 0.1 * values[0])
    last = values[enough.argmax() if enough.any() else -1]
    # Cutting between equal eigenvalues would keep an arbitrary part of their space.
    count = np.count_nonzero(values >= last * (1 - 1e-9))
    kept = np.ascontiguousarray(vectors[:, :count])
    kept[1:] = lapack.dormqr("L", "N", reflectors[1:, :-1], scales, kept[1:], work)[0]
    return values[:count], kept
