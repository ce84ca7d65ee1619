from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from albl._scan.select import TIE, order_keys
from albl.backends.interface import Doubles, Indices
from albl.strategies._baselines.greedy import Greedy
from albl.strategies._baselines.vectors import Vectors, vectors_of
from albl.strategies._inner_view import InnerView

_LEAST_IN_FRONT, _IN_FRONT_PER_ROW = 32, 4
_FEWEST_CENTRES = 32  # For fewer, reading a row would cost more than its distances.


@dataclass(frozen=True)
class CoreSet(Greedy):
    """Greedy k-centre: the row farthest from all that were asked for (Sener and Savarese 2018).

    Parameters
    ----------
    features
        ``features(model, X)`` returns the vectors to measure by, in place of the pool's.
    """

    def _in_turn(self, view: InnerView, n: int) -> Iterator[int]:
        vectors, cache, seed = vectors_of(view, self.features), self._cache(view), view.facts.seed
        centres, is_open = np.concatenate([view.labeled, view.pending]), view.available.copy()
        size = min(_LEAST_IN_FRONT + _IN_FRONT_PER_ROW * n, vectors.rows_at_once)
        while True:
            # It leaves the cache while it changes, so that an interrupted call leaves nothing.
            nearest = cache.pop(_Nearest, None) or _Nearest(vectors)
            nearest.follow(centres)
            rows, distances = nearest.farthest(np.flatnonzero(is_open), size, seed)
            cache[_Nearest] = nearest
            if not distances.any():
                return
            chosen = []
            for place in _from_front(vectors.take(rows), distances):
                chosen.append(rows[place])
                yield int(rows[place])
            centres, is_open[chosen] = np.concatenate([centres, chosen]), False


def _from_front(front: Vectors, distances: Doubles) -> Iterator[int]:
    """Choose among the farthest rows, for as long as none of the others can be ahead.

    They come in the seeded order, which breaks ties. The last of the nearest ones stands for all
    the others, and so keeps its distance.
    """
    floor = distances.min()
    last = np.flatnonzero(distances <= floor * (1 + TIE))[-1]
    while (top := distances.max()) > 0 and top >= floor:
        place = int(np.argmax(distances >= top * (1 - TIE)))
        if top <= floor * (1 + TIE) and place > last:
            return
        yield place
        distances = np.minimum(distances, front.nearest(front.take(slice(place, place + 1))))


class _Nearest:
    """Each row's distance to the nearest of the first few centres.

    A further centre can only lower it. So a row meets the later ones only while it might be among
    the farthest, and most rows drop out after a few.
    """

    def __init__(self, vectors: Vectors) -> None:
        self._vectors, self._distances = vectors, np.full(vectors.size, np.inf)
        self._met = np.zeros(vectors.size, np.int32)  # How many centres each row has met.
        self._rows = np.empty(0, np.int64)
        self._centres = vectors.take(self._rows)

    def follow(self, rows: Indices) -> None:
        """Make these the centres. Their order does not matter, so the known ones keep theirs."""
        stays = np.isin(self._rows, rows)
        if not stays.all():
            is_void = self._met > stays.argmin()
            self._distances[is_void], self._met[is_void] = np.inf, 0
            self._rows, self._centres = self._rows[stays], self._centres.take(stays.nonzero()[0])
        if len(new := rows[~np.isin(rows, self._rows)]):
            self._centres = self._centres.followed_by(self._vectors.take(new))
            self._rows = np.concatenate([self._rows, new])

    def farthest(self, rows: Indices, count: int, seed: int) -> tuple[Indices, Doubles]:
        """Return the ``count`` farthest of these rows in the seeded order, and their distances."""
        distances, count = self._distances, min(count, len(rows))
        likeliest = np.sort(rows[np.argpartition(distances[rows], -count)[-count:]])
        self._update(likeliest, 0.0)
        best = distances[likeliest]
        others = np.setdiff1d(rows[distances[rows] >= _lowest_tied(best)], likeliest, True)
        # The bar rises as far rows turn up, and fastest at first.
        done, step = 0, 4 * count
        while done < len(others):
            part = others[done : done + min(step, self._vectors.rows_at_once)]
            self._update(part, _lowest_tied(best))
            best = np.partition(np.concatenate([best, distances[part]]), -count)[-count:]
            done, step = done + len(part), 2 * step
        rows = rows[distances[rows] >= _lowest_tied(best)]
        rows = rows[np.argsort(order_keys(rows, seed))]
        is_tied = distances[rows] <= best.min() * (1 + TIE)
        rows = rows[~is_tied | (is_tied.cumsum() <= count - np.count_nonzero(~is_tied))]
        return rows, distances[rows]

    def _update(self, rows: Indices, bar: float) -> None:
        """Let each row meet further centres, until it has met all or is nearer than the bar."""
        distances, met, total = self._distances, self._met, len(self._rows)
        rows = rows[(met[rows] < total) & (distances[rows] >= bar) & (distances[rows] > 0)]
        vectors, places = self._vectors.take(rows), np.arange(len(rows))
        while len(places):
            first = int(met[rows[places]].min())
            end = min(first + max(_FEWEST_CENTRES, first // 4), total)
            due = places[met[rows[places]] < end]
            some = vectors if len(due) == len(rows) else vectors.take(due)
            nearest = some.nearest(self._centres.take(slice(first, end)))
            distances[rows[due]], met[rows[due]] = np.minimum(distances[rows[due]], nearest), end
            places = places[(met[rows[places]] < total) & (distances[rows[places]] >= bar)]


def _lowest_tied(distances: Doubles) -> float:
    return float(distances.min() * (1 - TIE))
