"""PSDS's shortest paths and searches."""

import numpy as np

from albl.backends.interface import Doubles, Indices

_PIVOTS = 64
_ROWS_IN_CACHE = 16


def path_lengths(edges: Doubles, threads: int) -> Doubles:
    """Floyd-Warshall on the upper triangle, in pieces that stay in the cache."""
    upper, nodes = edges.copy(), len(edges)
    for first in range(0, nodes, _PIVOTS):
        pivots = slice(first, first + _PIVOTS)
        panel = np.minimum(upper[pivots], upper[:, pivots].T)
        for k, line in enumerate(panel):
            np.minimum(panel, panel[:, first + k, None] + line, out=panel)
        for begin in range(0, nodes, _ROWS_IN_CACHE):
            rows = slice(begin, begin + _ROWS_IN_CACHE)
            piece = upper[rows, begin:].copy()
            detour = np.empty_like(piece)
            for line in panel:
                np.add(line[rows, None], line[begin:], out=detour)
                np.minimum(piece, detour, out=piece)
            upper[rows, begin:] = piece
    return np.minimum(upper, upper.T)


def paths_from(edges: Doubles, lengths: Doubles) -> Doubles:
    if edges.ndim == 2:
        return np.reshape([paths_from(line, lengths) for line in edges], edges.shape)
    best = edges.copy()
    for begin in range(0, len(edges), _ROWS_IN_CACHE):
        rows = slice(begin, begin + _ROWS_IN_CACHE)
        np.minimum(best, (lengths[rows] + edges[rows, None]).min(axis=0), out=best)
    return best


def neighbours(distances: Doubles, count: int, threads: int) -> Indices:
    nearest = np.empty((len(distances), count), np.int64)
    limits = np.partition(distances, count, axis=1)[:, count]
    for point, line in enumerate(distances):
        near = np.flatnonzero(line <= limits[point])
        near = near[near != point]
        nearest[point] = near[np.argsort(line[near], kind="stable")[:count]]
    return nearest


def best_pair(
    distances: Doubles, points: Indices, a: Doubles, b: Doubles, tolerance: float
) -> tuple[int, int]:
    scores = distances[points][:, points]
    scores *= a[:, None] + a
    scores *= b[:, None] + b
    np.fill_diagonal(scores, -1)
    first, second = divmod(int(np.argmax(scores >= scores.max() * (1 - tolerance))), len(points))
    return first, second
