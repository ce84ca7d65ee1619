"""scikit-learn's k-means, as TypiClust and ProbCover need it."""

import warnings
from functools import cache
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from albl._data.features import Matrix, dense
from albl.backends.interface import Indices
from albl.strategies._baselines.seeding import seeds
from albl.strategies._baselines.vectors import Vectors

_MOST_CELLS_MADE_DENSE = 2**21
_MOST_PRODUCTS_IN_FULL = 2**26  # In one round, over rows, features and clusters.
_ROUNDS_IF_LARGE = 10


def clusters_of(vectors: Vectors, count: int, seed: int, tries: int = 1) -> Indices:
    """Return each row's cluster. A large problem gets cheaper seeds, and fewer rounds."""
    features, count = vectors.features, min(count, vectors.size)
    matrix = features.data[:].astype(np.float64)
    if features.size * features.width <= _MOST_CELLS_MADE_DENSE:
        matrix = dense(matrix)  # Only dense rows are centred, which breaks ties differently.
    if matrix.size * count <= _MOST_PRODUCTS_IN_FULL:
        return np.asarray(_fitted(KMeans(count, n_init=tries, random_state=seed), matrix).labels_)
    matrix, rng, fits = _as_singles(matrix), np.random.default_rng(seed), []
    for _ in range(tries):
        start = dense(matrix[_seeds_of(vectors, count, rng)])
        k_means = KMeans(len(start), init=start, max_iter=_ROUNDS_IF_LARGE, tol=0, copy_x=False)
        fits.append(_fitted(k_means, matrix))
    return np.asarray(min(fits, key=lambda fit: fit.inertia_).labels_)


def _seeds_of(vectors: Vectors, count: int, rng: np.random.Generator) -> list[int]:
    first = vectors.take(rows := rng.integers(vectors.size, size=1))
    to_first = vectors.nearest(first)
    return [*rows, *seeds(vectors.take, first, lambda _: to_first, count - 1, rng)]


def _as_singles(matrix: Matrix) -> Matrix:
    """Return rows with the same clusters that float32 can hold. The given ones are spoilt."""
    if isinstance(matrix, np.ndarray):
        matrix -= matrix.mean(axis=0)
    else:
        matrix = matrix[:, np.unique(matrix.indices)]  # Its centres are dense.
    matrix /= max(matrix.max(), -matrix.min()) or 1.0
    return matrix.astype(np.float32)


def _fitted(k_means: KMeans, matrix: Matrix) -> KMeans:
    # Its threads would add their sums in any order. The warning is about equal rows.
    with (
        _libraries().limit(limits=1, user_api="openmp"),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        return k_means.fit(matrix)


@cache
def _libraries() -> Any:
    return ThreadpoolController()
