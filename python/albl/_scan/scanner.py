"""A scanner runs criteria over one segment, and keeps what makes the next run cheap."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, TypeVar

from albl._data.segment import Segment
from albl._scan import select
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices, Mask, Singles

T = TypeVar("T")


class Criterion(ABC):
    """A score for each row, of which the lowest wins. It never changes, and holds no pool."""

    def __init__(self) -> None:
        self.token = os.urandom(16)  # Scanners know it by this, also as a copy on a worker.

    @abstractmethod
    def scores(self, segment: Segment) -> Doubles:
        """Return exact scores."""

    def bounds(self, scanner: "Scanner") -> Singles | None:
        """Return a lower bound on each score, if the criterion has a cheap one."""
        return None

    def announce(self, scanner: "Scanner") -> None:  # noqa: B027
        """Say that ``bounds`` will be wanted, so that another criterion's pass can serve both."""


class Margins(Criterion):
    """The criterion whose scores are a model's margins. It predicts too."""

    @abstractmethod
    def predict(self, segment: Segment) -> Array:
        """Return each row's code in the model's task."""

    def screen(self, segment: Segment) -> tuple[Doubles, Doubles]:
        """Return a lower and an upper bound on each score. A model may have cheap ones."""
        scores = self.scores(segment)
        return scores, scores

    def predictions(self, scanner: "Scanner") -> Array:
        """Return ``predict`` of a whole segment, from the scanner's caches if they help."""
        return self.predict(scanner.segment)


class Scanner:
    """Rows are positions in the segment, which begins at row ``start`` of the pool."""

    def __init__(self, segment: Segment, start: int, backend: Backend, memory_limit: int) -> None:
        self.segment, self.start, segment.start = segment, start, start
        self.backend, self.memory_limit = backend, memory_limit
        self.batch = 1  # The questions that the latest search served.
        self._caches: dict[Hashable, Any] = {}

    def cache(self, key: Hashable, make: Callable[[], T], is_valid: Callable[[T], bool]) -> T:
        if key not in self._caches or not is_valid(self._caches[key]):
            self._caches.pop(key, None)  # Free the old one first.
            self._caches[key] = make()
        cached: T = self._caches[key]
        return cached

    def scores(self, criterion: Criterion) -> Doubles:
        return self._kept(criterion).scores

    def lowest(
        self,
        criterion: Criterion,
        available: Callable[[], Mask],
        count: int,
        seed: int,
        expected: Iterable[Criterion],
        batch: int,
    ) -> tuple[Indices, Doubles]:
        """Return the ``count`` best available rows, as rows of the pool, and their scores."""
        self.batch = batch
        for other in expected:
            other.announce(self)
        if (bounds := criterion.bounds(self)) is None:
            scores = self.scores(criterion)[rows := available().nonzero()[0]]
        else:
            kernels, exact = self.backend.kernels, self._kept(criterion).of
            rows, scores = select.contenders(kernels, bounds, exact, available(), count)
        return select.best(rows + self.start, scores, count, seed)

    def _kept(self, criterion: Criterion) -> "_Scores":
        return self.cache(
            (_Scores, type(criterion)),
            lambda: _Scores(criterion, self.segment),
            lambda kept: kept.criterion.token == criterion.token,
        )


class _Scores:
    """One criterion's exact scores: of a few rows, or of all, which are then kept."""

    def __init__(self, criterion: Criterion, segment: Segment) -> None:
        self.criterion, self._segment = criterion, segment

    @cached_property
    def scores(self) -> Doubles:
        return self.criterion.scores(self._segment)

    def of(self, rows: Indices) -> Doubles:
        if "scores" in vars(self) or 2 * len(rows) > self._segment.size:
            return self.scores[rows]
        return select.in_batches(lambda some: self.criterion.scores(self._segment.take(some)), rows)
