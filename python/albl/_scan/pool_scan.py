"""The scanners of all segments, as one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from albl._data.segment import Segment
from albl._labels.status import Askable
from albl._scan import select
from albl._scan.scanner import Criterion, Margins, Scanner
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices

T = TypeVar("T")


class Scanners(Protocol):
    spans: list[slice]  # The rows of each segment.

    def run(self, works: Sequence[Callable[[Scanner], T]]) -> list[T]:
        """Give each scanner its piece of work, which may have to be pickled."""


class LocalScanners:
    def __init__(self, segments: Sequence[Segment], backend: Backend, memory_limit: int) -> None:
        starts = np.cumsum([0, *(segment.size for segment in segments)]).tolist()
        self.spans = list(map(slice, starts, starts[1:]))
        self._scanners = [
            Scanner(segment, start, backend, memory_limit * segment.size // starts[-1])
            for segment, start in zip(segments, starts, strict=False)
        ]

    def run(self, works: Sequence[Callable[[Scanner], T]]) -> list[T]:
        return [work(scanner) for work, scanner in zip(works, self._scanners, strict=True)]


class PoolScan:
    def __init__(self, scanners: Scanners, seed: int) -> None:
        self._scanners, self._seed = scanners, seed

    def lowest(
        self,
        criterion: Criterion,
        askable: Askable,
        count: int,
        expected: Sequence[Criterion] = (),
        batch: int = 1,
    ) -> Indices:
        """Return the ``count`` available rows of lowest score, lowest first."""
        search = partial(
            Scanner.lowest,
            criterion=criterion,
            count=count,
            seed=self._seed,
            expected=expected,
            batch=batch,
        )
        works = [partial(search, available=askable.within(span)) for span in self._scanners.spans]
        if len(results := self._scanners.run(works)) == 1:
            return results[0][0]
        rows, scores = map(np.concatenate, zip(*results, strict=True))
        return select.best(rows, scores, count, self._seed)[0]

    def scores(self, criterion: Criterion) -> Doubles:
        return np.concatenate(self._on_each(partial(Scanner.scores, criterion=criterion)))

    def predictions(self, margins: Margins) -> Array:
        return np.concatenate(self._on_each(margins.predictions))

    def _on_each(self, work: Callable[[Scanner], T]) -> list[T]:
        return self._scanners.run([work] * len(self._scanners.spans))
