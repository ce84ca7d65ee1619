"""k-means++ seeding by rejection, which needs no pass over the rows for each centre.

A row is proposed in proportion to a bound on its squared distance from the nearest centre, and
accepted with the chance of that distance over the bound. So the draw is exactly k-means++'s.
"""

from collections.abc import Callable, Iterator
from typing import Protocol, Self, TypeVar

import numpy as np

from albl.backends.interface import Doubles, Indices

_FEWEST_PROPOSALS, _MOST_PROPOSALS = 32, 4096


class Measured(Protocol):
    def take(self, at: Indices | slice) -> Self: ...

    def followed_by(self, others: Self) -> Self: ...

    def nearest(self, centres: Self) -> Doubles:
        """Return each one's squared distance to the nearest centre."""


M = TypeVar("M", bound=Measured)


def seeds(
    take: Callable[[Indices], M],
    centres: M,
    bounds_for: Callable[[M], Doubles],
    count: int,
    rng: np.random.Generator,
) -> Iterator[int]:
    """Yield up to ``count`` further centres: fewer, if every row then equals one.

    ``bounds_for(centres)`` is cheap, and gives 0 for the rows that may not be drawn.
    """
    size, bounds = _FEWEST_PROPOSALS + count, bounds_for(centres).copy()
    while count and (totals := bounds.cumsum())[-1] > 0:
        size = min(size, _MOST_PROPOSALS)
        proposed = totals.searchsorted(totals[-1] * (1 - rng.random(size)))
        bars = bounds[proposed] * rng.random(size)
        rows, places = np.unique(proposed, return_inverse=True)
        points = take(rows)
        bounds[rows] = points.nearest(centres)
        # The others are rejected already, since a further centre only brings them nearer.
        is_left = bounds[proposed] > bars
        proposed, bars, points = proposed[is_left], bars[is_left], points.take(places[is_left])
        accepted: list[int] = []
        for turn, row in enumerate(proposed.tolist()):
            if bounds[row] > bars[turn] and len(accepted) < count:
                yield row
                accepted.append(turn)
                later, centre = slice(turn, len(proposed)), points.take(slice(turn, turn + 1))
                nearest = points.take(later).nearest(centre)
                bounds[proposed[later]] = np.minimum(bounds[proposed[later]], nearest)
        centres = centres.followed_by(points.take(np.array(accepted, np.int64)))
        np.minimum(bounds, bounds_for(centres), out=bounds)
        count -= len(accepted)
        size *= 2 if 4 * len(accepted) < count and len(accepted) < _FEWEST_PROPOSALS else 1
