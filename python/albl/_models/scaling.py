"""The default SVM's kernel weights before there are labels: scaling and gamma in one."""

from functools import partial

import numpy as np

from albl._data.features import CELLS_IN_CACHE, Features, Matrix, spread_out
from albl._data.pool import Pool
from albl.backends.interface import Doubles

_LEAST_WIDTH_FOR_ONE_UNIT = 64
_LARGEST_SPREAD_IN_ONE_UNIT = 30.0**2  # Against the median feature's.
_ROWS_FOR_MEDIAN = 1001


def default_weights(pool: Pool) -> Doubles:
    """Return RBF weights under which two random rows have a kernel value near 1/e or below."""
    variance = pool.moments[1]
    varies = variance > 1e-200
    weights = varies.astype(np.float64)
    if not varies.any():
        return weights
    if pool.encoder is None:  # The encoder's output is scaled already.
        # Dividing by the variance alone would blow up a rare category, word or pixel.
        spread = variance[varies] / _share_off_median(pool)[varies]
        if not _have_one_unit(variance[varies], spread):
            weights[varies] = 1 / spread
    total = (weights * variance).sum()
    # The more dimensions, the farther even the nearest label is, so the kernel must be wider.
    dimensions = 1 / np.square(weights * variance / total).sum()
    return np.asarray(weights / total * (0.5 + 2 / dimensions))


def _have_one_unit(variance: Doubles, spread: Doubles) -> bool:
    """Whether these look like embeddings, pixels or word weights, whose sizes mean something."""
    is_standardised = variance.max() < 1.1 * variance.min()
    return bool(
        len(spread) >= _LEAST_WIDTH_FOR_ONE_UNIT
        and spread.max() <= _LARGEST_SPREAD_IN_ONE_UNIT * np.median(spread)
        and not is_standardised
    )


def _share_off_median(pool: Pool) -> Doubles:
    """Return the share of rows in which each feature differs from its median: 1 if continuous."""
    features, differing = pool.features, np.zeros(pool.width)
    some = features.take(spread_out(pool.size, _ROWS_FOR_MEDIAN))
    count = some.shape[0]
    if features.is_sparse:
        data, median = features.data, np.zeros(pool.width)
        filled = np.flatnonzero(2 * np.bincount(some.indices, minlength=pool.width) >= count)
        median[filled] = np.sort(some[:, filled].toarray(), axis=0)[count // 2]
        zeros = pool.size - np.bincount(data.indices, minlength=pool.width)
        differing += np.bincount(data.indices, data.data != median[data.indices], pool.width)
        differing += zeros * (median != 0)
    else:
        median = np.sort(some, axis=0)[count // 2]
        differing = features.fold(partial(_count_differing, median=median), differing)
    return np.asarray(np.maximum(differing, 1) / pool.size)


def _count_differing(counts: Doubles, matrix: Matrix, median: Doubles) -> Doubles:
    features = Features(matrix)
    for part in features.parts(cells=CELLS_IN_CACHE):
        counts = counts + np.count_nonzero(features.tile(part) != median, axis=0)
    return counts
