"""A made-up data set of any size, for trying a large pool with nothing to fetch."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albl import _memory

EXAMPLE = "synthetic:1000000x32"

_CLUSTERS, _CLASSES, _TAGS = 20, 4, 6
_DISTANCE = 5.0  # Between two clusters' centres, on average, in units of a cluster's spread.
_TILE_VALUES = 1 << 20


def is_synthetic(source: str) -> bool:
    return source.partition(":")[0] == "synthetic"


def synthetic(source: str, task: str | None) -> tuple[NDArray[np.float32], NDArray[Any]]:
    """Return overlapping normal clusters, and their labels. One shape is always the same set."""
    shape = re.fullmatch(r"synthetic:([1-9]\d*)[xX]([1-9]\d*)", re.sub("[,_]", "", source))
    if not shape:
        raise ValueError(f"give {source!r} its rows and columns, as in {EXAMPLE}")
    rows, width = map(int, shape.groups())
    if (size := 4 * rows * width) > _memory.available():
        raise MemoryError(f"{source} takes {size // 10**6:,} MB, which is more than is free")
    rng = np.random.default_rng(0)
    centres = rng.normal(0, _DISTANCE / np.sqrt(2 * width), (_CLUSTERS, width)).astype(np.float32)
    cluster = rng.integers(_CLUSTERS, size=rows)
    X, step = rng.standard_normal((rows, width), np.float32), max(1, _TILE_VALUES // width)
    for start in range(0, rows, step):  # In tiles, so that the pool is in memory only once.
        X[start : start + step] += centres[cluster[start : start + step]]
    if task == "number":
        return X, rng.normal(size=_CLUSTERS)[cluster] + np.sin(X[:, 0])
    return X, (rng.random((_CLUSTERS, _TAGS)) < 0.3)[
        cluster
    ] if task == "tags" else cluster % _CLASSES
