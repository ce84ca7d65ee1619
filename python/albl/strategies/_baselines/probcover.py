from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from albl._checks import as_count
from albl._data.features import slices
from albl._labels.labeled import common_prefix
from albl._scan.select import TIE
from albl.backends.interface import Array, Indices, Mask
from albl.strategies._baselines.clusters import clusters_of
from albl.strategies._baselines.common import at_most, highest
from albl.strategies._baselines.greedy import Greedy
from albl.strategies._baselines.vectors import Vectors, vectors_of
from albl.strategies._inner_view import InnerView

_IMPURE_SHARE = 0.05  # The paper's 1 - alpha.
_SEED = 0  # Not from the pool's generator: the balls are a cache, and must come back the same.
_MOST_CLASSES_UNROUNDED = 32
_MOST_BITS = 2**28


@dataclass(frozen=True)
class ProbCover(Greedy):
    """The row whose ball holds the most rows that no label's ball does (Yehuda et al. 2022).

    Parameters
    ----------
    radius
        Of the balls. By default the largest at which 95% of them lie within one k-means cluster.
    n_classes
        The number of those clusters. By default the classes or tags seen so far, and at least two.
        More than 32 are rounded up, by less than a quarter.
    max_rows
        In a larger pool, a sample of this size stands for all rows.
    features
        ``features(model, X)`` returns the vectors to measure by, in place of the pool's.
    """

    radius: float | None = None
    n_classes: int | None = None
    max_rows: int = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "max_rows", as_count(self.max_rows, "max_rows", least=1))
        if self.n_classes is not None:
            object.__setattr__(self, "n_classes", as_count(self.n_classes, "n_classes", least=2))
        if (radius := self.radius) is not None:
            if not (isinstance(radius, Real) and 0 < radius < np.inf):
                raise ValueError(f"radius must be a positive number, not {radius!r}")
            object.__setattr__(self, "radius", float(radius))

    def _in_turn(self, view: InnerView, n: int) -> Iterator[int]:
        cache = self._cache(view)
        clusters = 0 if self.radius else self.n_classes or _rounded(len(view.known.classes))
        if cache.get("clusters") != clusters:
            balls = self._balls(view, clusters)
            cache.update(balls=balls, clusters=clusters, labeled=(view.labeled[:0], balls.empty))
        balls, (known, cover) = cache["balls"], cache["labeled"]
        if common_prefix(view.labeled, known) < len(known):
            known, cover = known[:0], balls.empty
        cover = self._extended(cover, balls, view, view.labeled[len(known) :])
        cache["labeled"] = view.labeled, cover
        cover, is_open = (
            self._extended(cover, balls, view, view.pending),
            view.available[balls.rows],
        )
        while (gains := cover.gains * is_open).any():
            place = highest(gains, 1, view.rng)
            yield int(balls.rows[place[0]])
            cover = balls.covering(cover, balls.around(place)[0])

    def _balls(self, view: InnerView, clusters: int) -> "_Balls":
        rows = at_most(self.max_rows, np.arange(view.facts.size), np.random.default_rng(_SEED))
        sample = vectors_of(view, self.features, rows)
        # A row right on the edge is inside, whatever the last bits.
        reach = self.radius**2 * (1 + TIE) if self.radius else _pure_reach(sample, clusters)
        return _Balls(rows, sample, reach)

    def _extended(
        self, cover: "_Cover", balls: "_Balls", view: InnerView, rows: Indices
    ) -> "_Cover":
        if not len(rows):
            return cover
        return balls.covering(cover, balls.near(vectors_of(view, self.features, rows)))


def _rounded(classes: int) -> int:
    """One more among many classes hardly moves the radius, which is costly to choose again."""
    step = 1 if classes <= _MOST_CLASSES_UNROUNDED else 1 << (classes.bit_length() - 3)
    return max(2, -(-classes // step) * step)


def _pure_reach(sample: Vectors, count: int) -> float:
    """Return the squared radius: a ball is pure until it reaches another cluster's nearest row."""
    clusters, reach = clusters_of(sample, count, _SEED, tries=3), np.full(sample.size, np.inf)
    for part in slices(sample.size, sample.centres_at_once):
        later = slice(part.start, sample.size)  # Each pair is measured once, for both its rows.
        distances = sample.take(later).distances(sample.take(part))
        distances[clusters[part, None] == clusters[later]] = np.inf
        reach[part] = np.minimum(reach[part], distances.min(axis=1))
        reach[later] = np.minimum(reach[later], distances.min(axis=0))
    return float(np.sort(reach)[int(_IMPURE_SHARE * sample.size)] * (1 - 1e-6))


class _Cover(NamedTuple):
    covered: Mask
    gains: Indices  # How many uncovered rows each row's ball holds.


class _Balls:
    """Which rows of a sample are near which: a bit for each pair, unless that is too many."""

    def __init__(self, rows: Indices, sample: Vectors, squared_radius: float) -> None:
        self.rows, self._sample, self._reach = rows, sample, squared_radius
        self._bits: Array | None = None
        everything = np.ones(len(rows), bool)
        if len(rows) ** 2 <= _MOST_BITS:
            self._bits = np.vstack([np.packbits(one, axis=1) for one in self._in_parts(everything)])
        self.empty = _Cover(~everything, self._count(everything))

    def around(self, places: Indices) -> Mask:
        """Return what these rows' balls hold, as places x sample."""
        if self._bits is None:
            return self._sample.distances(self._sample.take(places)) <= self._reach
        return np.unpackbits(self._bits[places], axis=1, count=len(self.rows)).view(bool)

    def near(self, centres: Vectors) -> Mask:
        return self._sample.nearest(centres) <= self._reach

    def covering(self, cover: _Cover, these: Mask) -> _Cover:
        return _Cover(cover.covered | these, cover.gains - self._count(these & ~cover.covered))

    def _count(self, these: Mask) -> Indices:
        """Return, for each row, how many of these its ball holds."""
        counts = (balls.sum(axis=0, dtype=np.int32) for balls in self._in_parts(these))
        return sum(counts, np.zeros(len(these), np.int64))

    def _in_parts(self, these: Mask) -> Iterator[Mask]:
        places = np.flatnonzero(these)
        parts = slices(len(places), self._sample.centres_at_once)
        return (self.around(places[part]) for part in parts)
