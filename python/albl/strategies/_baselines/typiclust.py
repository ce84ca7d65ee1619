from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.neighbors import NearestNeighbors

from albl._checks import as_count
from albl.backends.interface import Doubles, Indices
from albl.strategies._baselines.common import at_most, clusters_of, highest
from albl.strategies._view import PoolView

_MOST_CLUSTERS = 500  # The paper's limit.


@dataclass(frozen=True)
class TypiClust:
    """The most typical row of the largest cluster without a label (Hacohen et al. 2022).

    Parameters
    ----------
    neighbors
        A row is typical if this many nearest rows of its cluster are close on average.
    max_rows
        Of more available rows than this, each question clusters a new sample.
    """

    neighbors: int = 20
    max_rows: int = 10_000
    needs_model: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name in ("neighbors", "max_rows"):
            object.__setattr__(self, name, as_count(getattr(self, name), name, least=1))

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        asked = np.concatenate([pool.labeled, pool.pending])
        sample = at_most(max(self.max_rows, n), np.flatnonzero(pool.available), pool.rng)
        rows = np.union1d(asked, sample)
        features, is_open = pool.features(rows), pool.available[rows]
        count = min(len(asked) + n, _MOST_CLUSTERS)
        clusters = clusters_of(features, count, int(pool.rng.integers(2**31)))
        sizes, batch = np.bincount(clusters), []
        for _ in range(n):
            # Past the limit, or with equal rows, every cluster may have a label: take the fewest.
            labels = np.bincount(clusters[~is_open], minlength=len(sizes))
            fewest = labels[labels < sizes].min()
            (cluster,) = highest(sizes * ((labels == fewest) & (labels < sizes)), 1, pool.rng)
            members = np.flatnonzero(clusters == cluster)
            spread = self._spread(features[members])[is_open[members]]
            (place,) = members[is_open[members]][highest(-spread, 1, pool.rng)]
            is_open[place] = False
            batch.append(rows[place])
        return np.array(batch)

    def _spread(self, features: Any) -> Doubles:
        """Return each row's mean distance to its neighbours: the inverse of its typicality."""
        if not (neighbors := min(self.neighbors, features.shape[0] - 1)):
            return np.zeros(1)
        distances, _ = NearestNeighbors(n_neighbors=neighbors).fit(features).kneighbors()
        return np.asarray(distances.mean(axis=1))
