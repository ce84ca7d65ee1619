"""Asks where a label would remove most doubt. ``docs/method.md`` has the formula."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from albl._data.features import slices
from albl._rbf.points import kernel_values
from albl._rbf.process import Process
from albl._rbf.store import Store
from albl._recent import Recent
from albl._scan import select
from albl.backends import Backend
from albl.backends.interface import Choices, Indices, Mask
from albl.strategies._advice import Advice
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import NEAR_DUPLICATE, Sample, Sampler
from albl.strategies._shortlist import Weighing, extra_rows
from albl.strategies._view import PoolView

# More classes have more boundaries, each of them nearer: so more rows, and a narrower kernel.
_CHOICES, _CHOICES_BY_CLASSES = 200, 0.35  # For two classes; and the power of their number.
_POWER, _POWER_BY_CLASSES = 0.4, 0.25  # The kernel is the nearness to this power.
_MOST_TAGS = 20  # Unlike classes, further tags do not crowd each other.
_FEWEST_KNOWN_ROWS, _DROPPED_AT_ONCE, _MOST_DECLINED = 300, 200, 100
_MOST_PLANNED = 32  # In a blend another expert may come between, and the rest is then void.
_RIDGE, _CONSTANT = 0.2, 0.1
_ROWS_AT_ONCE = 256
_CHOICES_BY_VARIANCE, _FEWEST_KNOWN_BY_VARIANCE, _LEAST_NOISE = 400, 800, 0.02  # For numbers.


@dataclass(frozen=True)
class Doubt:
    """The row whose label would say most about the rows of which the model is unsure.

    A Gaussian process tells how much, and needs no label for that. So pending rows count as
    known, and the rows of a batch do not repeat each other. It works with any estimator.
    """

    avoids_duplicates: ClassVar[bool] = True

    def advise(self, pool: PoolView) -> Advice:
        view = InnerView.of(pool)
        sample = Sampler.of(view).after(len(view.labeled) + len(view.pending))
        # A long batch moves on to further samples, and then needs only the latest.
        latest: dict[Sample, _Choices] = view.during_ask(self, dict)
        if sample not in latest or not view.available[latest[sample].rows].any():
            latest.clear()
            latest[sample] = _Choices(view, sample)
        return Advice(latest[sample].best(view))


class _Choices:
    """The most doubtful available rows of the shortlist, which are also the rows to learn about."""

    def __init__(self, pool: InnerView, sample: Sample) -> None:
        facts, parts = pool.facts, [sample.segment]
        if len(extra := extra_rows(pool, sample)):
            parts.append(facts.take(extra))
        self._listed = np.concatenate([sample.rows, extra])
        self._weighing = Weighing(pool.guide, parts)
        allowed = pool.available[self._listed].nonzero()[0]
        names, own = len(pool.known.classes), pool.fitted and pool.fitted.process
        pairs = max((min(names, _MOST_TAGS) if pool.known.task.name == "tags" else names) / 2, 1)
        count = _CHOICES_BY_VARIANCE if own else int(_CHOICES * pairs**_CHOICES_BY_CLASSES)
        self._at = select.among_best(allowed, self._weighing.gaps[allowed], count, facts.seed)
        self.rows = self._listed[self._at]
        kept = facts.shared(Doubt, lambda: Recent[_Covariance](1))
        if own:
            self._covariance = kept.get(own, lambda: _Covariance.of_own(own))
        else:
            terms = Sampler.of(pool), _POWER * pairs**_POWER_BY_CLASSES
            self._covariance = kept.get(
                terms, lambda: _Covariance.by_nearness(*terms, facts.backend)
            )
        self._is_distinct, self._unanswered_seen = np.ones(len(self.rows), bool), 0
        self._planned: list[int] = []  # It holds while just these become pending, in this order.

    def best(self, pool: InnerView) -> int:
        unanswered = pool.unanswered
        since = unanswered[self._unanswered_seen :].tolist()
        if len(since) >= len(self._planned) or since != self._planned[: len(since)]:
            self._planned, since = self._plan(pool, unanswered), []
        return self._planned[len(since)]

    def _plan(self, pool: InnerView, unanswered: Indices) -> list[int]:
        process, weighing, pending = self._covariance, self._weighing, pool.pending
        known = np.concatenate([pool.labeled, pending])
        first = max(len(known) - process.fewest_known, 0) // _DROPPED_AT_ONCE * _DROPPED_AT_ONCE
        declined = unanswered[: len(unanswered) - len(pending)][-_MOST_DECLINED:]
        slots = process.follow(np.concatenate([declined, known[first:]]), self.rows)
        if len(new := unanswered[self._unanswered_seen :]):
            self._is_distinct &= ~process.is_near(new)[slots]
            self._unanswered_seen += len(new)

        # The choice in each slot. A spare slot repeats the first, but neither counts nor competes.
        choice, available = np.zeros(len(process.alike), int), np.zeros(len(process.alike), bool)
        choice[slots], available[slots] = np.arange(len(slots)), pool.available[self.rows]
        at = self._at[choice]
        is_pending = np.isin(self._listed, pending) if len(pending) else self._listed < 0
        guesses, counts, evenness = weighing.evening(is_pending)
        choices = Choices(
            process.covariance,
            process.noise,
            weighing.doubt(is_pending)[at] * available,
            available,
            self._is_distinct[choice],
            process.alike,
            select.order_keys(self._listed[at], pool.facts.seed),
            guesses.take(at, axis=1),
            counts,
            evenness,
        )
        count, backend = min(pool.rows_wanted, _MOST_PLANNED), pool.facts.backend
        count = count if count == 1 or weighing.is_steady(is_pending) else 1
        chosen = backend.kernels.doubt_batch(choices, count, backend.threads)
        return list(self._listed[at[chosen]].tolist())


class _Covariance:
    """A cache: a Gaussian process's covariance among a working set, given that others are known."""

    def __init__(self, process: Process, near: float, fewest_known: int) -> None:
        """Rows whose kernel value is above ``near`` are all but the same."""
        self._kernels, self._points_of = process.kernels, process.points_of
        self._backend, self._constant, self.noise = process.backend, process.constant, process.noise
        self._near, self.fewest_known, self._ridges = near, fewest_known, process.ridges()
        self._store = Store(self._kernels, self._backend)
        self._known: Indices | None = None
        self.covariance, self.alike = np.empty((0, 0)), np.empty((0, 0), bool)

    @classmethod
    def by_nearness(cls, sampler: Sampler, power: float, backend: Backend) -> Self:
        """Older labels have had their say through the margins, and their cost is cubic."""
        process = Process(sampler.kernel(power), _CONSTANT, _RIDGE, sampler.points, backend)
        return cls(process, NEAR_DUPLICATE**power, _FEWEST_KNOWN_ROWS)

    @classmethod
    def of_own(cls, process: Process) -> Self:
        """A model's process, in units of its noise.

        With hardly any noise, it would lean too much on weights that few labels have fitted.
        """
        kernels, amplitude = process.kernels, float(process.kernels.factors.sum())
        noise = max(process.noise, _LEAST_NOISE)
        kernels = kernels._replace(factors=kernels.factors / noise)
        scaled = replace(process, kernels=kernels, constant=process.constant / noise, noise=1.0)
        return cls(scaled, amplitude / noise * (1 - 1e-10), _FEWEST_KNOWN_BY_VARIANCE)

    def follow(self, known: Indices, rows: Indices) -> Indices:
        """Return the rows' slots in ``covariance`` and ``alike``."""
        heeded, self._known, backend = self._known, None, self._backend
        centres, (factor,) = self._ridges.follow(known)
        change = self._store.follow(known, centres, rows, lambda at: self._points_of(rows[at]))
        points, fresh = self._store.points, change.fresh
        if heeded is None or change.known < len(heeded) or len(self.alike) != points.size:
            fresh, shape = np.arange(points.size), (points.size, points.size)
            self.covariance, self.alike = np.empty(shape), np.empty(shape, bool)
        prior = kernel_values(self._kernels, points.take(fresh), points, backend)[:, 0]
        self.alike[fresh] = alike = prior > self._near
        self.alike[:, fresh] = alike.T
        values, first = change.values[:, 0], min(len(known), 0 if heeded is None else len(heeded))
        backend.kernels.condition(
            factor, values, self._constant, first, fresh, prior, self.covariance, backend.threads
        )
        self._known = known
        return change.slots

    def is_near(self, rows: Indices) -> Mask:
        """Return whether each slot's row is all but the same as one of these."""
        points, backend = self._store.points, self._backend
        parts = (self._points_of(rows[part]) for part in slices(len(rows), _ROWS_AT_ONCE))
        nearest = [kernel_values(self._kernels, one, points, backend).max((0, 1)) for one in parts]
        return np.asarray(np.max(nearest, axis=0) > self._near)
