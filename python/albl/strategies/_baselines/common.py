"""Ranking, distances and clusters, as several baselines need them."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from albl.backends.interface import Doubles, Indices
from albl.strategies._view import PoolView

_ROWS_AT_ONCE = 2**14
_DISTANCES_AT_ONCE = 2**21
_TIED_DIGITS = 11  # Backends, and a cache that was rebuilt, differ in the last bits.


def highest(scores: Any, count: int, rng: np.random.Generator) -> Indices:
    """Return the places of the highest scores, highest first.

    Chance breaks ties: by position, a pool that is sorted by class would be read class by class.
    """
    scores = np.nan_to_num(scores)
    scores = np.round(scores / (np.abs(scores).max() or 1), _TIED_DIGITS)
    best = rng.permutation(np.flatnonzero(scores >= np.partition(scores, -count)[-count]))
    return best[np.argsort(-scores[best], kind="stable")[:count]]


def in_parts(rows: Indices) -> list[Indices]:
    return np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))


def at_most(count: int, rows: Indices, rng: np.random.Generator) -> Indices:
    return rows if len(rows) <= count else np.sort(rng.choice(rows, count, replace=False))


def new_since(known: Indices | None, labeled: Indices) -> Indices | None:
    """Return the rows labelled after the known ones; None if what was known no longer holds."""
    if known is None or not np.array_equal(known, labeled[: len(known)]):
        return None
    return labeled[len(known) :]


def clusters_of(features: Any, count: int, seed: int, tries: int = 1) -> Indices:
    if sparse.issparse(features) and np.prod(features.shape) <= _DISTANCES_AT_ONCE:
        features = features.toarray()  # Only dense rows are centred, which breaks ties differently.
    k_means = KMeans(min(count, features.shape[0]), n_init=tries, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Equal rows.
        return np.asarray(k_means.fit_predict(features))


class Points:
    """Rows of a pool, with their features at hand."""

    def __init__(self, pool: PoolView, rows: Indices) -> None:
        self.rows, self.features = rows, pool.features(rows)
        self.squared_norms: Doubles = row_norms(self.features, squared=True)

    def products(self, others: Any) -> Doubles:
        """Return the inner products, as others x these."""
        return np.asarray(safe_sparse_dot(self.features, others.T, dense_output=True).T)

    def squared_distances(self, others: Any) -> Iterator[Doubles]:
        """Yield others x these, for a few of the others at a time."""
        step = 1 + _DISTANCES_AT_ONCE // len(self.rows)
        for start in range(0, others.shape[0], step):
            part = others[start : start + step]
            norms = row_norms(part, squared=True)[:, None] + self.squared_norms
            yield np.maximum(norms - 2 * self.products(part), 0)

    def nearest(self, others: Any) -> Doubles:
        """Return each point's squared distance to the nearest of the others, or infinity."""
        nearest = np.full(len(self.rows), np.inf)
        for distances in self.squared_distances(others):
            np.minimum(nearest, distances.min(axis=0), out=nearest)
        return nearest
