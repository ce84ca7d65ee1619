"""Which features the labels depend on, from the slopes of a kernel ridge regression."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

from albl._data.pool import Pool
from albl._rbf.kernel import Rbf
from albl.backends.interface import Doubles, Indices

_RIDGE, _INTERCEPT_VARIANCE = 0.2, 0.3
_LABELS_FOR_HALF_TRUST = 50
_STEPS_PER_DOUBLING = 16


def reweighted(pool: Pool, weights: Doubles, rows: Indices, codes: Indices, at: Indices) -> Doubles:
    """Shift the weights towards the features along which the fit is steep at the rows ``at``.

    The mean distance between rows stays about the same.
    """
    mean, variance = pool.moments
    centres, points = ((_dense(pool, some) - mean) * np.sqrt(weights) for some in (rows, at))
    steepness = mean_square_slopes(centres, codes, points)
    typical = (steepness * weights * variance).sum() / max((weights * variance).sum(), 1e-200)
    if typical < 1e-12:  # The fit is flat: one class, or only duplicates.
        return weights
    trust = len(rows) / (len(rows) + _LABELS_FOR_HALF_TRUST)
    # Coarse steps hide the last bits, which depend on the number of BLAS's threads.
    steps = np.round(_STEPS_PER_DOUBLING * np.log2(1 - trust + trust * steepness / typical))
    return np.asarray(weights * 2 ** (steps / _STEPS_PER_DOUBLING))


def mean_square_slopes(centres: Doubles, codes: Indices, points: Doubles) -> Doubles:
    """Fit the centres' classes under exp(-d²). Return its steepness along each feature."""
    classes = np.unique(codes)
    targets = (codes[:, None] == classes) - 1 / len(classes)
    gram = _kernel(centres, centres) + _INTERCEPT_VARIANCE + _RIDGE * np.eye(len(codes))
    values, steepness = _kernel(points, centres), np.zeros(centres.shape[1])
    for coefficients in cho_solve(cho_factor(gram), targets).T:
        terms = values * coefficients
        steepness += np.square(terms @ centres - terms.sum(axis=1)[:, None] * points).mean(axis=0)
    return steepness


def _dense(pool: Pool, rows: Indices) -> Doubles:
    taken = pool.features.take(rows)
    return np.asarray(taken.toarray() if pool.features.is_sparse else taken)


def _kernel(a: Doubles, b: Doubles) -> Doubles:
    return Rbf.of_distances(cdist(a, b, "sqeuclidean"))


def last_checkpoint(labels: int) -> int:
    """New weights rebuild every kernel, so they wait until the labels have grown by half."""
    reached, following = 0, 8
    while following <= labels:
        reached, following = following, following * 3 // 2
    return reached
