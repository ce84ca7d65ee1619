"""Which features the labels depend on, from the slopes of a kernel ridge regression."""

import numpy as np

from albl._data.features import dense
from albl._data.pool import Pool
from albl._labels.labeled import Labeled
from albl._rbf.points import kernel_values, rbf_of
from albl._rbf.ridges import Ridges
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices, Points

_RIDGE, _INTERCEPT_VARIANCE = 0.2, 0.3
_LABELS_FOR_HALF_TRUST = 50
_STEPS_PER_DOUBLING = 16


def reweighted(
    pool: Pool, weights: Doubles, labeled: Labeled, at: Indices, backend: Backend
) -> Doubles:
    """Shift the weights towards the features along which the fit is steep at the rows ``at``.

    The mean distance between rows stays about the same.
    """
    (mean, variance), rows, take = pool.moments, labeled.rows, pool.features.take
    centres, points = ((dense(take(some)) - mean) * np.sqrt(weights) for some in (rows, at))
    steepness = mean_square_slopes(centres, labeled.targets, points, backend)
    typical = (steepness * weights * variance).sum() / max((weights * variance).sum(), 1e-200)
    if typical < 1e-12:  # The fit is flat: one class, or only duplicates.
        return weights
    trust = len(rows) / (len(rows) + _LABELS_FOR_HALF_TRUST)
    # Coarse steps hide the last bits, which depend on the number of BLAS's threads.
    steps = np.round(_STEPS_PER_DOUBLING * np.log2(1 - trust + trust * steepness / typical))
    return np.asarray(weights * 2 ** (steps / _STEPS_PER_DOUBLING))


def mean_square_slopes(
    centres: Doubles, targets: Doubles, points: Doubles, backend: Backend
) -> Doubles:
    """Fit the centres' targets under exp(-d²). Return its steepness along each feature."""
    kernels, steepness = rbf_of(own := Points(centres)), np.zeros(centres.shape[1])
    ridges = Ridges(kernels, [_RIDGE], _INTERCEPT_VARIANCE, own.take, backend)
    values = kernel_values(kernels, Points(points), own, backend)[:, 0]
    for coefficients in ridges.fit(np.arange(own.size), targets).coefficients[0].T:
        terms = values * coefficients
        slopes = terms @ centres - terms.sum(axis=1)[:, None] * points
        steepness += np.einsum("ij,ij->j", slopes, slopes)
    return steepness / len(points)


def last_checkpoint(labels: int) -> int:
    """New weights rebuild every kernel, so they wait until the labels have grown by half."""
    reached, following = 0, 8
    while following <= labels:
        reached, following = following, following * 3 // 2
    return reached
