"""A few rows that stand in for the pool, so that work on them does not grow with it."""

from functools import cached_property, partial

import numpy as np

from albl._data.segment import Segment
from albl._labels.labeled import common_prefix
from albl._rbf.points import distances, kernel_values, rbf_of
from albl._recent import Recent
from albl.backends.interface import Doubles, Indices, KernelSet, Points
from albl.strategies._inner_view import InnerView, PoolFacts

SAMPLE_ROWS = 1000
QUESTIONS_PER_SAMPLE = 100
NEAR_DUPLICATE = 0.95
_ROWS_FOR_MEDIAN = 200
_ROWS_AT_ONCE = 256
_LARGE_CELLS = 2**22


class Sample:
    """Rows of the pool, and how near they are to each other and to the labels."""

    def __init__(self, sampler: "Sampler", rows: Indices, segment: Segment) -> None:
        self.rows, self.segment, self._sampler = rows, segment, sampler
        self._covered = rows[:0], np.zeros(len(rows))

    def nearness(self, rows: Indices) -> Doubles:
        """Return how near other rows are to these, from 0 to 1: others x sample."""
        return self._sampler.between(self._sampler.points(rows), self._points)

    @cached_property
    def within(self) -> Doubles:
        return self._sampler.between(self._points, self._points)

    @cached_property
    def _points(self) -> Points:
        return self._sampler.points(self.rows)

    def nearest(self, rows: Indices) -> Doubles:
        """Return each row's nearness to the nearest of the given ones, or 0 if there are none."""
        nearest = np.zeros(len(self.rows))
        for begin in range(0, len(rows), _ROWS_AT_ONCE):
            nearness = self.nearness(rows[begin : begin + _ROWS_AT_ONCE])
            nearest = np.maximum(nearest, nearness.max(axis=0))
        return nearest

    def covered(self, labeled: Indices, at_hand: tuple[Indices, Doubles] | None = None) -> Doubles:
        """Return ``nearest(labeled)``, at the cost of the rows that are new since the last call.

        ``at_hand`` are some rows with their ``nearness``.
        """
        known, covered = self._covered
        if common_prefix(labeled, known) < len(known):
            known, covered = known[:0], np.zeros(len(self.rows))
        new = labeled[len(known) :]
        is_at_hand = at_hand and at_hand[0].tobytes() == new.tobytes()
        nearest = at_hand[1].max(axis=0) if at_hand and is_at_hand else self.nearest(new)
        self._covered = labeled, np.maximum(covered, nearest)
        return self._covered[1]


class Sampler:
    """A pool's seeded samples. A pool of up to ``SAMPLE_ROWS`` is its own sample."""

    def __init__(self, facts: PoolFacts, emphasis: tuple[float, ...]) -> None:
        self._facts, self.points = facts, partial(facts.trainer.nearness, emphasis=emphasis)
        self._some = self.points(self._draw(0, _ROWS_FOR_MEDIAN))
        squares = distances(self._some, self._some)
        apart = squares[squares > 1e-9 * squares.mean() + 1e-200]  # Duplicates say nothing.
        self._reach = np.median(apart) / 4 if len(apart) else 1.0
        self._nearness = self.kernel(1.0)
        # Questions may have reached the next sample while their answers have not.
        self._kept = Recent[Sample](2)

    @staticmethod
    def of(view: InnerView) -> "Sampler":
        facts, emphasis = view.facts, view.guide.emphasis if view.guide else ()
        kept: Recent[Sampler] = facts.shared(Sampler, lambda: Recent(1))
        return kept.get(emphasis, lambda: Sampler(facts, emphasis))

    def kernel(self, power: float) -> KernelSet:
        """Return the nearness to this power."""
        return rbf_of(self._some, power / self._reach)

    def between(self, a: Points, b: Points) -> Doubles:
        return kernel_values(self._nearness, a, b, self._facts.backend)[:, 0]

    def sample(self, rows: Indices) -> Sample:
        return Sample(self, rows, self._facts.take(rows))

    def after(self, questions: int) -> Sample:
        """Return the sample for this stage. The past has no say, so loading keeps it."""
        number = questions // QUESTIONS_PER_SAMPLE if self._facts.size > SAMPLE_ROWS else 0
        return self._kept.get(number, lambda: self.sample(self._draw(number, SAMPLE_ROWS)))

    @cached_property
    def large(self) -> Sample:
        """As many rows as can be measured against each new label."""
        dense, others = self._some
        cells = dense.shape[1] + (0 if others is None else others.nnz // len(dense))
        return self.sample(self._draw(0, _LARGE_CELLS // (cells + 100)))

    def _draw(self, number: int, count: int) -> Indices:
        rng, size = np.random.default_rng([self._facts.seed, 1, number]), self._facts.size
        return np.sort(rng.choice(size, min(size, count), replace=False))
