"""Each feature's mean and variance, the same to the last bit however the pool is stored."""

from typing import Any

import numpy as np

from albl._data.features import CELLS_IN_CACHE, Features
from albl.backends.interface import Doubles


def moments(features: Features) -> tuple[Doubles, Doubles]:
    """A constant feature's variance is exactly zero."""
    if features.is_sparse:
        return _sparse_moments(features.data)
    shift = features.tile(slice(0, 1))[0]
    sums, squares = np.zeros(features.width), np.zeros(features.width)
    for part in features.parts(cells=CELLS_IN_CACHE):
        shifted = features.tile(part) - shift
        sums += np.einsum("ij->j", shifted)
        squares += np.einsum("ij,ij->j", shifted, shifted)
    mean = sums / features.size
    return shift + mean, np.maximum(squares / features.size - mean**2, 0)


def _sparse_moments(data: Any) -> tuple[Doubles, Doubles]:
    size, width = data.shape
    mean = np.bincount(data.indices, data.data, width) / size
    zeros = size - np.bincount(data.indices, minlength=width)
    squares = np.bincount(data.indices, np.square(data.data - mean[data.indices]), width)
    variance = (squares + zeros * mean**2) / size
    rounding = np.square(size * np.finfo(np.float64).eps * mean)
    return mean, np.where(variance > rounding, variance, 0.0)
