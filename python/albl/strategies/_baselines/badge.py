from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from albl.backends.interface import Doubles, Indices
from albl.strategies._baselines.common import Points, highest, in_parts
from albl.strategies._view import PoolView


@dataclass(frozen=True)
class Badge:
    """k-means++ seeding on the gradients of a linear last layer (Ash et al. 2020).

    As in the authors' code, the first row of a batch is the one with the longest gradient.
    """

    tasks: ClassVar[tuple[str, ...]] = ("classes",)

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        pending = pool.pending
        gradients = _Gradients(pool, np.concatenate([pending, np.flatnonzero(pool.available)]))
        centres = list(range(len(pending))) or [int(highest(gradients.lengths, 1, pool.rng)[0])]
        nearest, measured = np.full(len(gradients.lengths), np.inf), 0
        while len(centres) < len(pending) + n:
            for centre in centres[measured:]:
                nearest = np.minimum(nearest, gradients.distances_to(centre))
            measured, nearest[centres] = len(centres), 0
            weights = nearest if nearest.any() else ~np.isin(np.arange(len(nearest)), centres)
            centres.append(int(pool.rng.choice(len(weights), p=weights / weights.sum())))
        return gradients.points.rows[centres[len(pending) :]]


class _Gradients:
    """A row's is the outer product of its residual and its features. It is never formed."""

    def __init__(self, pool: PoolView, rows: Indices) -> None:
        self.points = Points(pool, rows)
        chances = np.nan_to_num(np.concatenate(list(map(pool.probabilities, in_parts(rows)))))
        self._residuals = chances - (chances.argmax(axis=1)[:, None] == range(chances.shape[1]))
        self.lengths = np.square(self._residuals).sum(axis=1) * self.points.squared_norms

    def distances_to(self, place: int) -> Doubles:
        """Like ``lengths``, these are squared."""
        (products,) = self.points.products(self.points.features[[place]])
        shared = products * (self._residuals @ self._residuals[place])
        return np.asarray(np.maximum(self.lengths + self.lengths[place] - 2 * shared, 0))
