"""How the features are cleaned and weighed before there are labels, from a sample of the pool."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from albl._data.features import Matrix, dense, scattered
from albl._models.default.fences import LAST_BITS, cleaning_for
from albl._models.default.layout import Layout
from albl._models.default.plan import Plan
from albl._rbf.cleaning import Cleaning
from albl.backends.interface import Doubles, Indices

_SAMPLE_ROWS = 2000
_WELL_FILLED = 0.1
_DIFFERING_IN_A_TABLE = 0.1  # The share of cells off their column's median. Texts have far fewer.


@dataclass(frozen=True, eq=False)
class Scales:
    """Means and variances are of the cleaned features."""

    cleaning: Cleaning
    mean: Doubles
    variance: Doubles
    weights: Doubles  # Of an RBF kernel under which two random rows have a value near 1/e or below.

    @classmethod
    def of(cls, plan: Plan, layout: Layout | None) -> Self:
        features = plan.features
        sample = features.take(scattered(features.size, _SAMPLE_ROWS))
        sample = sample if plan.stays_sparse else dense(sample)
        columns = _numbers(sample, layout)
        cleaning = cleaning_for(dense(sample[:, columns]), columns, features.width, plan.fence)
        mean, variance, differing = _statistics(cleaning(sample), columns)
        # Dividing by the variance alone would blow up a rare category, word or pixel.
        varies = variance > 0
        spread = variance[varies] / differing[varies]
        weights = np.zeros(features.width)
        if layout is not None:
            weights[varies] = layout.number_variance / spread
            weights[: layout.numbers.start] = weights[layout.numbers.stop :] = 1
        elif varies.any():
            weights[varies], typical = _inverse_units(spread, differing[varies])
            if sample.shape[0] < features.size:
                # What was constant in the sample may be a rare flag or word, of unknown unit.
                weights[~varies] = 1 / typical
                cleaning = _within(cleaning, np.flatnonzero(~varies), sample[[0]], typical**0.5)
                mean = np.where(varies, mean, dense(cleaning(sample[[0]]))[0])
        return cls(cleaning, mean, variance, weights * gamma_for(weights * variance))


def gamma_for(variances: Doubles) -> float:
    """The more dimensions, the farther even the nearest label is, so the kernel must be wider."""
    if not (total := variances.sum()):
        return 1.0
    dimensions = 1 / np.square(variances / total).sum()
    return float((0.5 + 2 / dimensions) / total)


def _numbers(sample: Matrix, layout: Layout | None) -> Indices:
    """Return the columns that may hold wild values."""
    size, width = sample.shape
    if layout is not None:
        return np.arange(width)[layout.numbers]
    if not sparse.issparse(sample):
        return np.arange(width)
    return np.flatnonzero(np.bincount(sample.indices, minlength=width) >= _WELL_FILLED * size)


def _statistics(sample: Matrix, numbers: Indices) -> tuple[Doubles, Doubles, Doubles]:
    """Return each column's mean, variance, and share of rows that differ from its median."""
    size, width = sample.shape
    if sparse.issparse(sample):
        columns, values = sample.indices, sample.data
        mean = np.bincount(columns, values, width) / size
        variance = np.maximum(np.bincount(columns, values**2, width) / size - mean**2, 0)
        differing = np.bincount(columns, values != 0, width) / size
    else:
        mean, variance, differing = sample.mean(axis=0), sample.var(axis=0), np.ones(width)
    values = dense(sample[:, numbers])
    median = np.partition(values, size // 2, axis=0)[size // 2]
    apart = values - median
    apart[np.abs(apart) <= LAST_BITS * np.abs(median)] = 0
    mean[numbers], variance[numbers] = median + apart.mean(axis=0), apart.var(axis=0)
    differing[numbers] = np.count_nonzero(apart, axis=0) / size
    return mean, np.where(variance > 1e-200, variance, 0.0), differing


def _inverse_units(spread: Doubles, differing: Doubles) -> tuple[Doubles, float]:
    """Return a weight for each column, and the typical spread.

    In a table each column has a unit of its own. The emptier the matrix, the more it is like the
    weights of words, whose sizes mean something: a column then keeps its size unless that is far
    from the typical one.
    """
    logs = np.log(spread)
    typical = float(np.median(logs))
    tolerance = 2 * np.log(_DIFFERING_IN_A_TABLE / differing.mean())
    if tolerance > 0:
        logs += (typical - logs) * np.exp(-(((logs - typical) / tolerance) ** 4))
    return np.exp(-logs), float(np.exp(typical))


def _within(cleaning: Cleaning, columns: Indices, row: Matrix, reach: float) -> Cleaning:
    low, high, values = cleaning.low.copy(), cleaning.high.copy(), dense(row)[0, columns]
    low[columns], high[columns] = values - reach, values + reach
    return replace(cleaning, low=low, high=high)
