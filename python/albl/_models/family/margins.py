"""A mixture's values for a segment, from kernel values that the segment keeps between models."""

from collections.abc import Iterator

import numpy as np

from albl._data.features import TILE_CELLS
from albl._data.segment import Segment
from albl._labels.labeled import common_prefix
from albl._models.family.forms import Rows, rows_of
from albl._models.family.kernels import Kernels
from albl._models.family.mixture import Mixture
from albl._rbf.decision import leaders
from albl._recent import Recent
from albl._scan.scanner import Margins
from albl.backends.interface import Doubles, Indices


class MixtureMargins(Margins):
    """A segment keeps the kernel values of as many labelled rows as fit in ``memory_limit``."""

    def __init__(self, mixture: Mixture, rows: Indices, memory_limit: int, most_rows: int) -> None:
        super().__init__()
        self._most_rows = most_rows
        self._mixture, self._rows, self._memory_limit = mixture, rows, memory_limit

    def scores(self, segment: Segment) -> Doubles:
        return leaders(self.values(segment))[1]

    def classes(self, segment: Segment) -> Indices:
        return leaders(self.values(segment))[0]

    def values(self, segment: Segment) -> Doubles:
        """Return targets x rows. Samples of a small pool share one pass over all of it."""
        if segment.taken_from and segment.taken_from[0].size <= self._most_rows:
            whole, rows = segment.taken_from
            return self.values(whole)[:, rows]
        if not 0 < segment.size <= self._most_rows:
            return self._mixture.values_of(segment.features)
        # Auto's reward compares each model with the one before.
        kept: Recent[Doubles] = segment.cache.setdefault(MixtureMargins, Recent[Doubles](2))
        return kept.get(self.token, lambda: self._from_block(segment))

    def values_on(self, sample: Segment) -> Doubles:
        return self.values(sample)

    def _from_block(self, segment: Segment) -> Doubles:
        if _Block not in segment.cache:
            segment.cache[_Block] = _Block()
        block, mixture = segment.cache[_Block], self._mixture
        weights, members = mixture.decision.weights, len(mixture.trust)
        values = mixture.decision.intercepts[:, None] + mixture.guessed(rows_of(segment))
        for first, tile in block.tiles(rows_of(segment), mixture, self._rows, self._memory_limit):
            lines = tile.reshape(-1, segment.size)
            values = values + weights[first * members :][: len(lines)].T @ lines
        return values


class _Block:
    """A segment's kernel values: centres x members x rows."""

    def __init__(self) -> None:
        self._kernels: Kernels | None = None
        self._centres = np.empty(0, np.int64)  # Those whose values are kept.
        self._values = np.empty((0, 0, 0))

    def tiles(
        self, rows: Rows, mixture: Mixture, centres: Indices, memory_limit: int
    ) -> Iterator[tuple[int, Doubles]]:
        """Yield the values of consecutive centres, each tile with the position of its first."""
        kernels, shape = mixture.kernels, (len(mixture.trust), rows.size)
        if kernels is not self._kernels:
            self._centres, self._values, self._kernels = centres[:0], np.empty((0, *shape)), kernels
        capacity = max(memory_limit, 0) // (16 * shape[0] * shape[1])  # Growing takes a copy.
        kept, known = min(len(centres), capacity), common_prefix(centres, self._centres)
        if len(self._values) < kept:
            larger = np.empty((min(capacity, 2 * kept + 16), *shape))
            larger[:known] = self._values[:known]
            self._centres, self._values = centres[:known], larger

        def computed(begin: int, end: int) -> Iterator[tuple[int, Doubles]]:
            step = TILE_CELLS // (shape[1] * kernels.cells_per_pair) + 1
            for first in range(begin, end, step):
                part = mixture.centres.take(slice(first, min(first + step, end)))
                yield first, kernels.between(part, rows)

        for first, tile in computed(known, kept):
            self._centres = centres[:first]
            self._values[first : first + len(tile)] = tile
            self._centres = centres[: first + len(tile)]
        yield 0, self._values[:kept]
        yield from computed(kept, len(centres))
