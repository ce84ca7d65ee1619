from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, NamedTuple

import numpy as np

from albl._checks import as_count
from albl.backends.interface import Indices, Mask
from albl.strategies._baselines.common import Points, at_most, clusters_of, highest, new_since
from albl.strategies._inner_view import InnerView
from albl.strategies._view import PoolView

_IMPURE_SHARE = 0.05  # The paper's 1 - alpha.
_SEED = 0  # Not from the pool's generator: the balls are a cache, and must come back the same.


@dataclass(frozen=True)
class ProbCover:
    """The row whose ball holds the most rows that no label's ball does (Yehuda et al. 2022).

    Parameters
    ----------
    radius
        Of the balls. By default the largest at which 95% of them lie within one k-means cluster.
    n_classes
        The number of those clusters. By default the classes or tags seen so far, and at least two.
    max_rows
        In a larger pool, a sample of this size stands for all rows.
    """

    radius: float | None = None
    n_classes: int | None = None
    max_rows: int = 10_000
    needs_model: ClassVar[bool] = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "max_rows", as_count(self.max_rows, "max_rows", least=1))
        if self.n_classes is not None:
            object.__setattr__(self, "n_classes", as_count(self.n_classes, "n_classes", least=2))
        if (radius := self.radius) is not None:
            if not (isinstance(radius, Real) and 0 < radius < np.inf):
                raise ValueError(f"radius must be a positive number, not {radius!r}")
            object.__setattr__(self, "radius", float(radius))

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        known = InnerView.of(pool).known.classes
        clusters = 0 if self.radius else self.n_classes or max(2, len(known))
        if pool.cache.get("clusters") != clusters:
            pool.cache.update(balls=self._balls(pool, clusters), clusters=clusters)
        balls = pool.cache["balls"]
        cover, newest = balls.of_labeled(pool), pool.pending
        open_rows, batch, gains = np.flatnonzero(pool.available), [], np.zeros(len(pool.available))
        for _ in range(n):
            cover = balls.extend(cover, pool, newest)
            gains[balls.points.rows] = cover.gains
            place = highest(gains[open_rows], 1, pool.rng)
            newest, open_rows = open_rows[place], np.delete(open_rows, place)
            batch.append(newest)
        return np.concatenate(batch)

    def _balls(self, pool: PoolView, clusters: int) -> "_Balls":
        rows = at_most(self.max_rows, np.arange(len(pool.available)), np.random.default_rng(_SEED))
        points = Points(pool, rows)
        return _Balls(
            points, self.radius**2 if self.radius else _pure_reach(pool, points, clusters)
        )


def _pure_reach(pool: PoolView, points: Points, count: int) -> float:
    """Return the squared radius: a ball is pure until it reaches another cluster's nearest row."""
    clusters, reach = clusters_of(points.features, count, _SEED, tries=3), []
    for cluster in np.unique(clusters):
        members = Points(pool, points.rows[clusters == cluster])
        reach.append(members.nearest(points.features[clusters != cluster]))
    first_impure = np.sort(np.concatenate(reach))[int(_IMPURE_SHARE * len(clusters))]
    return float(first_impure * (1 - 1e-6))


class _Cover(NamedTuple):
    covered: Mask
    gains: Indices  # How many uncovered rows each row's ball holds.


class _Balls:
    """The graph is not stored, as it may be dense. A row's edges are found when it gets covered."""

    def __init__(self, points: Points, squared_radius: float) -> None:
        self.points, self._reach = points, squared_radius
        everything = np.ones(len(points.rows), bool)
        self._empty = _Cover(~everything, self._balls_around(everything))
        self._labeled: tuple[Indices | None, _Cover] = None, self._empty

    def of_labeled(self, pool: PoolView) -> _Cover:
        known, cover = self._labeled
        if (new := new_since(known, pool.labeled)) is None:
            new, cover = pool.labeled, self._empty
        self._labeled = pool.labeled.copy(), self.extend(cover, pool, new)
        return self._labeled[1]

    def extend(self, cover: _Cover, pool: PoolView, rows: Indices) -> _Cover:
        if not len(rows):
            return cover
        newly = ~cover.covered & (self.points.nearest(pool.features(rows)) <= self._reach)
        return _Cover(cover.covered | newly, cover.gains - self._balls_around(newly))

    def _balls_around(self, these: Mask) -> Indices:
        """Count, for each row, how many of these its ball holds."""
        parts = self.points.squared_distances(self.points.features[these])
        none = np.zeros(len(these), np.int64)
        return sum(((distances <= self._reach).sum(axis=0) for distances in parts), none)
