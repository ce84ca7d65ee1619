"""The labelled rows as centres of a kernel: all that a kernel model keeps of the pool."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from albl._data.features import TILE_CELLS, Matrix
from albl._data.segment import Segment
from albl._rbf.kernel import Rbf
from albl._rbf.store import Store
from albl.backends.interface import Doubles, Indices, Points

_MOST_EXACT_CELLS, _LEAST_COUNTED = 2**18, 100


@dataclass(frozen=True, eq=False)
class Centres:
    kernel: Rbf
    rows: Indices  # Their positions in the pool, by which caches know them.
    features: Matrix

    @cached_property
    def points(self) -> Points:
        return self.kernel.points(self.features)

    def is_small(self, segment: Segment) -> bool:
        """Whether exact scores for all the rows cost less than bounds and a second look."""
        return segment.size * max(len(self.rows), _LEAST_COUNTED) <= _MOST_EXACT_CELLS

    def are_kept_by(self, segment: Segment) -> bool:
        return Centres in segment.cache and self.is_small(segment)

    def tiles(self, segment: Segment, outputs: int = 0) -> Iterator[Doubles]:
        """Yield kernel values, centres x rows, in tiles that leave room for further outputs."""
        if self.are_kept_by(segment):
            yield self.values_on(segment)
            return
        features = segment.features
        for part in features.parts(max(1, TILE_CELLS // 4 // (len(self.rows) + outputs))):
            yield self.kernel.values(self.points, features.tile(part))

    def values_on(self, sample: Segment) -> Doubles:
        """Return kernel values, centres x sample, at the cost of the centres that are new to it."""
        kernel, store = self.kernel, sample.cache.get(Centres)
        if store is None or store.kernels is not kernel.kernels:
            store = sample.cache[Centres] = Store(kernel.kernels, kernel.backend)
        rows, take = np.arange(sample.size), sample.features.take
        change = store.follow(self.rows, self.points, rows, lambda at: kernel.points(take(at)))
        return change.values[:, 0]
