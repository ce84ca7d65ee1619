"""The labelled rows as centres of a kernel: all that a kernel model keeps of the pool."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from albl._data.features import TILE_CELLS, Matrix
from albl._data.segment import Segment
from albl._labels.labeled import common_prefix
from albl._rbf.kernel import Rbf
from albl.backends.interface import Doubles, Indices

_FEW_CENTRES = 100


@dataclass(frozen=True, eq=False)
class Centres:
    kernel: Rbf
    rows: Indices  # Their positions in the pool, by which caches know them.
    features: Matrix

    def tiles(self, segment: Segment, outputs: int = 0) -> Iterator[Doubles]:
        """Yield kernel values, centres x rows, in tiles that leave room for further outputs."""
        features = segment.features
        for part in features.parts(max(1, TILE_CELLS // 4 // (len(self.rows) + outputs))):
            yield self.kernel.values(self.features, features.tile(part))

    def values_on(self, sample: Segment) -> Doubles:
        """Return kernel values, centres x sample, at the cost of the centres that are new to it.

        A few centres can put a row right on the boundary. Their values come from ``distances``,
        so that it falls on the same side in both backends and after loading.
        """
        kernel, rows = self.kernel, self.rows
        nothing = None, rows[:0], np.empty((0, sample.size))
        cached_kernel, cached_rows, values = sample.cache.get(Centres, nothing)
        known = common_prefix(rows, cached_rows) if kernel is cached_kernel else 0
        if known < len(rows):
            features = sample.features.tile(slice(0, sample.size))
            if len(rows) <= _FEW_CENTRES:
                new = kernel.of_distances(kernel.distances(self.features[known:], features))
            else:
                new = kernel.values(self.features[known:], features)
            values = np.vstack([values[:known], new]) if known else new
            sample.cache[Centres] = kernel, rows, values
        return np.asarray(values[: len(rows)])
