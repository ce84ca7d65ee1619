"""Asks where a label would remove most doubt. ``docs/method.md`` has the formula."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from albl._data.features import Matrix
from albl._rbf.gram import extend, with_room
from albl._scan import select
from albl.backends.interface import Doubles, Indices
from albl.strategies._advice import Advice
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import NEAR_DUPLICATE, Sample, Sampler
from albl.strategies._shortlist import Weighing, extra_rows
from albl.strategies._view import PoolView

# More classes have more boundaries, each of them nearer: so more rows, and a narrower kernel.
_CHOICES, _CHOICES_BY_CLASSES = 300, 0.35  # For two classes; and the power of their number.
_POWER, _POWER_BY_CLASSES = 0.4, 0.25  # The kernel is the nearness to this power.
_MOST_KNOWN_ROWS = 300
_RIDGE, _CONSTANT = 0.2, 0.1


@dataclass(frozen=True)
class Doubt:
    """The row whose label would say most about the rows of which the model is unsure.

    A Gaussian process tells how much, and needs no label for that. So pending rows count as
    known, and the rows of a batch do not repeat each other. It works with any estimator.
    """

    avoids_duplicates: ClassVar[bool] = True

    def advise(self, pool: PoolView) -> Advice:
        view = InnerView.of(pool)
        sample = Sampler.of(view.facts).after(len(view.labeled) + len(view.pending))
        # A long batch moves on to further samples, and then needs only the latest.
        latest: dict[Sample, _Choices] = view.during_ask(self, dict)
        if sample not in latest or not view.available[latest[sample].rows].any():
            latest.clear()
            latest[sample] = _Choices(view, sample)
        return Advice(latest[sample].best(view))


class _Choices:
    """The most doubtful available rows of the shortlist, which are also the rows to learn about."""

    def __init__(self, pool: InnerView, sample: Sample) -> None:
        facts, sampler, parts = pool.facts, Sampler.of(pool.facts), [sample]
        if len(extra := extra_rows(pool, sample)):
            parts.append(sampler.sample(extra))
        self._listed = np.concatenate([part.rows for part in parts])
        self._weighing = Weighing(pool.fitted, parts)
        allowed = np.flatnonzero(pool.available[self._listed])
        pairs = max(len(pool.known.classes) / 2, 1)
        count, self._power = (
            int(_CHOICES * pairs**_CHOICES_BY_CLASSES),
            _POWER * pairs**_POWER_BY_CLASSES,
        )
        self._at = select.best(allowed, self._weighing.gaps[allowed], count, facts.seed)[0]
        self.rows = self._listed[self._at]
        self._process = _Process(pool, facts.features(self.rows), self._power)
        self._process.condition(self._nearest(pool, pool.labeled[-pool.most_labels :]))
        self._to_unanswered = np.zeros(len(self.rows))
        self._unanswered_seen = 0

    def best(self, pool: InnerView) -> int:
        if len(new := pool.unanswered[self._unanswered_seen :]):
            values = self._process.condition(self._nearest(pool, new))
            self._to_unanswered = np.maximum(self._to_unanswered, values.max(axis=0))
            self._unanswered_seen += len(new)
        allowed = pool.available[self.rows]
        if (distinct := allowed & (self._to_unanswered <= NEAR_DUPLICATE**self._power)).any():
            allowed = distinct
        as_reference, as_candidate = self._weighing.weights(np.isin(self._listed, pool.pending))
        kernels, covariance = pool.facts.backend.kernels, self._process.covariance
        removed = kernels.variance_removed(covariance, as_reference[self._at], _RIDGE)
        # Conditioning spreads a batch already, so the classes need half of coverage's evening out.
        scores = (np.sqrt(as_candidate * as_reference)[self._at] * removed)[allowed]
        tied = scores >= scores.max() * (1 - select.TIE) - 1e-12
        return select.first_in_order(self.rows[allowed][tied], pool.facts.seed)

    def _nearest(self, pool: InnerView, rows: Indices) -> Indices:
        """Return as many of these rows as are worth their cubic cost."""
        if len(rows) <= _MOST_KNOWN_ROWS:
            return rows
        farness = select.in_batches(lambda some: -self._process.values(some).max(axis=1), rows)
        return select.best(rows, farness, _MOST_KNOWN_ROWS, pool.facts.seed)[0]


class _Process:
    """A Gaussian process's covariance among some rows, given that others are known."""

    def __init__(self, pool: InnerView, features: Matrix, power: float) -> None:
        nearness = Sampler.of(pool.facts).nearness
        self._facts, self._features = pool.facts, features
        self._kernel = nearness.with_weights(nearness.weights * power)
        self._known, self._factor = np.empty(0, np.int64), np.empty((0, 0))
        self._prior = np.empty((0, features.shape[0]))  # Known rows x these.
        self.covariance = self._kernel.values(features, features) + _CONSTANT

    def values(self, rows: Indices) -> Doubles:
        return self._kernel.values(self._facts.features(rows), self._features)

    def condition(self, rows: Indices) -> Doubles:
        """Take these rows of the pool as known too, and return their kernel values."""
        first, self._known = len(self._known), np.concatenate([self._known, rows])
        size, known = len(self._known), self._facts.features(self._known)
        gram = np.empty((size, size))
        gram[first:] = self._kernel.values(known[first:], known) + _CONSTANT
        self._factor = with_room(self._factor, size)
        extend(self._factor, gram, _RIDGE, first, self._facts.backend.kernels)
        values = self._kernel.values(known[first:], self._features)
        self._prior = np.vstack([self._prior, values + _CONSTANT])
        explained = self._factor[first:size, :size] @ self._prior
        self.covariance -= explained.T @ explained
        return values
