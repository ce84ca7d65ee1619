from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from albl.backends.interface import Doubles, Indices
from albl.strategies._baselines.common import Points, highest, new_since
from albl.strategies._view import PoolView


@dataclass(frozen=True)
class CoreSet:
    """Greedy k-centre: the row farthest from all that were asked for (Sener and Savarese 2018)."""

    needs_model: ClassVar[bool] = False

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        if "points" not in pool.cache:
            pool.cache["points"] = Points(pool, np.arange(len(pool.available)))
        points = pool.cache["points"]
        distances = _to_labeled(pool, points)
        open_rows, batch, newest = np.flatnonzero(pool.available), [], pool.pending
        for _ in range(n):
            distances = np.minimum(distances, points.nearest(points.features[newest]))
            place = highest(distances[open_rows], 1, pool.rng)
            newest, open_rows = open_rows[place], np.delete(open_rows, place)
            batch.append(newest)
        return np.concatenate(batch)


def _to_labeled(pool: PoolView, points: Points) -> Doubles:
    known, distances = pool.cache.get("labeled", (None, np.inf))
    if (new := new_since(known, pool.labeled)) is None:
        new, distances = pool.labeled, np.inf
    nearest: Doubles = np.minimum(distances, points.nearest(points.features[new]))
    pool.cache["labeled"] = pool.labeled.copy(), nearest
    return nearest
