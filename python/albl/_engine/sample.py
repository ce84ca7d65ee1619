"""A few rows that stand in for the pool, so that work on them does not grow with it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from albl._engine.engine import Engine
from albl._engine.gram import common_prefix
from albl._engine.models import KernelModel, Model
from albl._engine.rbf import Rbf
from albl._engine.recent import Recent
from albl._engine.scaling import default_weights
from albl.backends.interface import Doubles, Indices

SAMPLE_ROWS = 1000
QUESTIONS_PER_SAMPLE = 100
_ROWS_FOR_MEDIAN = 200
_LINES_AT_ONCE = 256


class Verdict(NamedTuple):
    classes: Indices  # Positions in the model's classes.
    margins: Doubles


class Sample:
    """Rows of the pool, and caches of what the labels and models say about them."""

    def __init__(self, nearness: Rbf, rows: Indices) -> None:
        self.rows, self._nearness = rows, nearness
        self._features = nearness.pool.features.take(rows)
        self._covered = rows[:0], np.zeros(len(rows))
        self._lines: tuple[Rbf | None, Indices, Doubles] = None, rows[:0], np.empty((0, len(rows)))
        self._verdict: tuple[Model, Verdict] | None = None

    def nearness(self, rows: Indices) -> Doubles:
        """Return how near other rows are to these, from 0 to 1: others x sample."""
        return self._nearness.values(self._nearness.pool.features.take(rows), self._features)

    @cached_property
    def within(self) -> Doubles:
        return self.nearness(self.rows)

    def nearest(self, rows: Indices) -> Doubles:
        """Return each row's nearness to the nearest of the given ones, or 0 if there are none."""
        nearest = np.zeros(len(self.rows))
        for begin in range(0, len(rows), _LINES_AT_ONCE):
            nearness = self.nearness(rows[begin : begin + _LINES_AT_ONCE])
            nearest = np.maximum(nearest, nearness.max(axis=0))
        return nearest

    def covered(self, labeled: Indices) -> Doubles:
        """Return ``nearest(labeled)``, at the cost of the rows that are new since the last call."""
        known, covered = self._covered
        if common_prefix(labeled, known) < len(known):
            known, covered = known[:0], np.zeros(len(self.rows))
        self._covered = labeled, np.maximum(covered, self.nearest(labeled[len(known) :]))
        return self._covered[1]

    def kernel_values(self, model: KernelModel) -> Doubles:
        """Return the model's kernel, labelled rows x sample.

        It comes from ``distances``, so a row right on the boundary falls on the same side of it
        in both backends and after loading.
        """
        kernel, rows = model.gram.kernel, model.labeled.rows
        cached_kernel, cached_rows, lines = self._lines
        known = common_prefix(rows, cached_rows) if kernel is cached_kernel else 0
        if known < len(rows):
            distances = kernel.distances(kernel.pool.features.take(rows[known:]), self._features)
            lines = np.vstack([lines[:known], kernel.of_distances(distances)])
            self._lines = kernel, rows, lines
        return lines[: len(rows)]

    def verdict(self, model: Model) -> Verdict:
        if self._verdict is None or self._verdict[0] is not model:
            if isinstance(model, KernelModel):
                judged = model.machine.judge(self.kernel_values(model))
            else:
                judged = model.predict(self.rows), model.margins(self.rows)
            self._verdict = model, Verdict(*judged)
        return self._verdict[1]


class Samples:
    """An engine's seeded samples. A pool of up to ``SAMPLE_ROWS`` is its own sample."""

    def __init__(self, engine: Engine) -> None:
        self._pool, self._seed = engine.pool, engine.seed
        weights = engine.metric.weights if engine.has_kernel else default_weights(engine.pool)
        metric = Rbf(engine.pool, weights, engine.backend)
        some = engine.pool.features.take(self._draw(0, _ROWS_FOR_MEDIAN))
        distances = metric.distances(some, some)
        apart = distances[distances > 1e-9 * distances.mean() + 1e-200]  # Duplicates say nothing.
        reach = np.median(apart) / 4 if len(apart) else 1.0
        self.nearness = Rbf(engine.pool, weights / reach, engine.backend)
        # Questions may have reached the next sample while their answers have not.
        self._kept = Recent[Sample](2)

    @staticmethod
    def of(engine: Engine) -> "Samples":
        return engine.cache(Samples, lambda: Samples(engine))

    def after(self, questions: int) -> Sample:
        """Return the sample for this stage. The past has no say, so loading keeps it."""
        number = questions // QUESTIONS_PER_SAMPLE if self._pool.size > SAMPLE_ROWS else 0
        return self._kept.get(
            number, lambda: Sample(self.nearness, self._draw(number, SAMPLE_ROWS))
        )

    def _draw(self, number: int, count: int) -> Indices:
        rng, size = np.random.default_rng([self._seed, 1, number]), self._pool.size
        return np.sort(rng.choice(size, min(size, count), replace=False))
