from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from albl._checks import as_count
from albl._data.features import slices
from albl.backends.interface import Doubles
from albl.strategies._baselines.clusters import clusters_of
from albl.strategies._baselines.common import at_most, highest
from albl.strategies._baselines.greedy import Greedy
from albl.strategies._baselines.vectors import Vectors, vectors_of
from albl.strategies._inner_view import InnerView

_MOST_CLUSTERS = 500  # The paper's limit.


@dataclass(frozen=True)
class TypiClust(Greedy):
    """The most typical row of the largest cluster without a label (Hacohen et al. 2022).

    Parameters
    ----------
    neighbors
        A row is typical if this many nearest rows of its cluster are close on average.
    max_rows
        Of more available rows than this, each question clusters a new sample.
    features
        ``features(model, X)`` returns the vectors to measure by, in place of the pool's.
    """

    neighbors: int = 20
    max_rows: int = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("neighbors", "max_rows"):
            object.__setattr__(self, name, as_count(getattr(self, name), name, least=1))

    def _in_turn(self, view: InnerView, n: int) -> Iterator[int]:
        asked, rng = np.concatenate([view.labeled, view.pending]), view.rng
        rows = np.union1d(asked, at_most(max(self.max_rows, n), view.available.nonzero()[0], rng))
        vectors, is_open = vectors_of(view, self.features, rows), view.available[rows]
        count = min(len(asked) + n, _MOST_CLUSTERS)
        clusters = clusters_of(vectors, count, int(rng.integers(2**31)))
        sizes, spreads = np.bincount(clusters), dict[int, Doubles]()
        labels = np.bincount(clusters[~is_open], minlength=len(sizes))
        while True:
            # Past the limit, or with equal rows, every cluster may have a label: take the fewest.
            fewest = labels[labels < sizes].min()
            (cluster,) = highest(sizes * ((labels == fewest) & (labels < sizes)), 1, rng)
            members = np.flatnonzero(clusters == cluster)
            if cluster not in spreads:
                spreads[cluster] = self._spreads(vectors.take(members))
            (place,) = members[is_open[members]][
                highest(-spreads[cluster][is_open[members]], 1, rng)
            ]
            is_open[place], labels[cluster] = False, labels[cluster] + 1
            yield int(rows[place])

    def _spreads(self, cluster: Vectors) -> Doubles:
        """Return each row's mean distance to its neighbours: the inverse of its typicality."""
        neighbors, spreads = min(self.neighbors, cluster.size - 1), np.empty(cluster.size)
        for part in slices(cluster.size, cluster.centres_at_once):
            distances = np.partition(cluster.distances(cluster.take(part)), neighbors)
            # The row itself is among these, and adds nothing.
            spreads[part] = np.sqrt(distances[:, : neighbors + 1]).sum(axis=1) / max(neighbors, 1)
        return spreads
