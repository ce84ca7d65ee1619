"""The scanners of all segments, as one."""

from collections.abc import Sequence

import numpy as np

from albl._data.segment import Segment
from albl._scan import select
from albl._scan.scanner import Criterion, Margins, Scanner
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices, Mask


class PoolScan:
    def __init__(
        self, segments: Sequence[Segment], backend: Backend, memory_limit: int, seed: int
    ) -> None:
        starts = np.cumsum([0, *(segment.size for segment in segments)]).tolist()
        self._scanners = [
            Scanner(segment, start, backend, memory_limit * segment.size // starts[-1])
            for segment, start in zip(segments, starts, strict=False)
        ]
        self._seed = seed

    def lowest(
        self, criterion: Criterion, available: Mask, count: int, expected: Sequence[Criterion] = ()
    ) -> Indices:
        """Return the ``count`` available rows of lowest score, lowest first."""
        found = [
            scanner.lowest(
                criterion,
                available[scanner.start : scanner.start + scanner.segment.size],
                count,
                self._seed,
                expected,
            )
            for scanner in self._scanners
        ]
        rows, scores = map(np.concatenate, zip(*found, strict=True))
        return select.best(rows, scores, count, self._seed)[0]

    def scores(self, criterion: Criterion) -> Doubles:
        return np.concatenate([scanner.scores(criterion) for scanner in self._scanners])

    def predictions(self, margins: Margins) -> Indices:
        return np.concatenate([margins.predictions(scanner) for scanner in self._scanners])
