"""Each feature's mean and variance, the same to the last bit however the pool is stored."""

from typing import Any, NamedTuple

import numpy as np

from albl._data.features import CELLS_IN_CACHE, Features, slices
from albl.backends.interface import Doubles


class _Sums(NamedTuple):
    """Tiles are counted from the pool's first row, so a stretch may leave part of one over."""

    shift: Doubles
    totals: Doubles  # Of the shifted values, and of their squares.
    left_over: Doubles


def moments(features: Features) -> tuple[Doubles, Doubles]:
    """A constant feature's variance is exactly zero."""
    if features.is_sparse:
        return _sparse_moments(features.data)
    first = features.take(np.arange(1))
    sums = features.fold(_add_stretch, _Sums(first[0], np.zeros((2, features.width)), first[:0]))
    mean, squares = (sums.totals + _totals(sums.left_over - sums.shift)) / features.size
    return sums.shift + mean, np.maximum(squares - mean**2, 0)


def _add_stretch(sums: _Sums, matrix: Any) -> _Sums:
    shift, totals, tile = sums
    features = Features(matrix)
    step, carried = max(1, CELLS_IN_CACHE // features.width), len(tile)
    for part in slices(carried + features.size, step):
        rows = features.tile(slice(max(part.start - carried, 0), part.stop - carried))
        tile = np.vstack([tile, rows]) if len(tile) else rows
        if len(tile) == step:
            totals, tile = totals + _totals(tile - shift), tile[:0]
    return _Sums(shift, totals, tile.copy())


def _totals(tile: Doubles) -> Doubles:
    return np.array([np.einsum("ij->j", tile), np.einsum("ij,ij->j", tile, tile)])


def _sparse_moments(data: Any) -> tuple[Doubles, Doubles]:
    size, width = data.shape
    mean = np.bincount(data.indices, data.data, width) / size
    zeros = size - np.bincount(data.indices, minlength=width)
    squares = np.bincount(data.indices, np.square(data.data - mean[data.indices]), width)
    variance = (squares + zeros * mean**2) / size
    rounding = np.square(size * np.finfo(np.float64).eps * mean)
    return mean, np.where(variance > rounding, variance, 0.0)
