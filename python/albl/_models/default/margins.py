"""A mixture's values for a segment, from what the segment keeps between models."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np

from albl._data.segment import Segment
from albl._memory import Room
from albl._models.default.mixture import Mixture
from albl._rbf.ridges import Fit
from albl._rbf.store import Store, capacity
from albl._recent import Recent
from albl._scan import select
from albl._scan.scanner import Margins
from albl._tasks import Task, Verdict
from albl.backends.interface import Doubles, Indices

_MOST_STORED_CELLS = 2**27
_SPARE_SLOTS = 0.125
_ROWS_AT_ONCE = 2**13


class MixtureMargins(Margins):
    """``stage`` stands for the mixture's kernels, and ``rows`` are its centres."""

    def __init__(
        self, mixture: Mixture, task: Task, stage: bytes, rows: Indices, fit: Fit, room: Room
    ) -> None:
        super().__init__()
        self.mixture, self.stage, self.rows, self.fit, self.room = mixture, stage, rows, fit, room
        self._task = task

    def scores(self, segment: Segment) -> Doubles:
        return self.verdict(segment).margins

    def classes(self, segment: Segment) -> Indices:
        if self._parent(segment) or self._is_kept(segment):
            return self.verdict(segment).predictions
        predictions, low, _ = self._rough(segment)
        unsure = np.flatnonzero(low <= 0)
        predictions[unsure] = select.in_batches(
            lambda rows: self.verdict(segment.take(rows)).predictions, unsure
        )
        return predictions

    def screen(self, segment: Segment) -> tuple[Doubles, Doubles]:
        return super().screen(segment) if self._parent(segment) else self._rough(segment)[1:]

    def verdict(self, segment: Segment, *, will_return: bool = False) -> Verdict:
        values = self.values(segment, will_return=will_return)
        return self._task.verdict(values, self.mixture.space.backend)

    def values(self, segment: Segment, *, will_return: bool = False) -> Doubles:
        """Return outputs x rows. A segment that later models see too keeps its kernel values."""
        if parent := self._parent(segment):
            return self.values(parent).take(segment.positions, axis=1)
        if not (self._is_kept(segment) or (will_return and self._fits(segment))):
            return self.mixture.values_of(segment.features)
        return _recent(segment).get(self.token, partial(self._from_store, segment))

    def _parent(self, segment: Segment) -> Segment | None:
        """Return the segment that this one was taken from, if its values are worth having."""
        parent = segment.taken_from and segment.taken_from[0]
        is_wanted = parent and (parent.inherited is not None or self.token in _recent(parent))
        return parent if is_wanted else None

    def _is_kept(self, segment: Segment) -> bool:
        """One that has seen an earlier model is taken to see later ones."""
        is_seen = segment.cache.setdefault(Margins, self.token) != self.token
        is_wanted = is_seen or segment.inherited is not None or self.token in _recent(segment)
        return is_wanted and self._fits(segment)

    def _fits(self, segment: Segment) -> bool:
        return 0 < self._cells(segment) <= _MOST_STORED_CELLS

    def _cells(self, segment: Segment) -> int:
        members, centres, outputs = self.mixture.coefficients.shape
        width = self.mixture.centres.dense.shape[1]
        return segment.size * (members * (capacity(centres) + outputs) + width)

    def _from_store(self, segment: Segment) -> Doubles:
        is_changing = segment.inherited is not None
        cache: dict[Hashable, Any] = (
            segment.cache if segment.inherited is None else segment.inherited
        )
        if _Totals not in cache or cache[_Totals].stage != self.stage:
            cache[_Totals] = _Totals(self, _SPARE_SLOTS * is_changing)
        if self.room.claim(cache[_Totals], 8 * self._cells(segment)):
            return np.asarray(cache[_Totals].follow(self, segment))
        del cache[_Totals]
        return self.mixture.values_of(segment.features)

    def _rough(self, segment: Segment) -> tuple[Indices, Doubles, Doubles]:
        """Return predictions, and bounds on the margins. Above zero, the prediction is sure."""
        space, parts = self.mixture.space, [(np.empty(0, np.int64), np.empty(0), np.empty(0))]
        is_of_pool = segment.taken_from and segment.size <= _ROWS_AT_ONCE
        tiles = self.mixture.tiles
        for points in (
            [space.points_of(segment, self.room)] if is_of_pool else tiles(segment.features)
        ):
            values, errors = self.mixture.values(points, is_rough=True)
            predictions, margins = self._task.verdict(values, space.backend)
            parts.append((predictions, margins - 2 * errors, margins + 2 * errors))
        predictions, low, high = map(np.concatenate, zip(*parts, strict=True))
        return predictions, low, high


def _recent(segment: Segment) -> Recent[Doubles]:
    """Auto's reward compares each model with the one before."""
    if MixtureMargins not in segment.cache:
        segment.cache[MixtureMargins] = Recent[Doubles](2)
    kept: Recent[Doubles] = segment.cache[MixtureMargins]
    return kept


class _Totals:
    """Each member's values on a working set. A new label changes them by a matrix of rank one."""

    def __init__(self, margins: MixtureMargins, spare: float) -> None:
        self.stage, self._backend = margins.stage, margins.mixture.space.backend
        self._store = Store(margins.mixture.kernels, self._backend, spare)
        self._totals, self._sums = np.empty((0, 0, 0)), np.empty((0, 0))
        self._fit: bytes | None = None  # The one that those two reflect.

    def follow(self, margins: MixtureMargins, segment: Segment) -> Doubles:
        mixture, fit, step = margins.mixture, margins.fit, margins.fit.step
        held, self._fit = self._fit, None
        points_of = partial(mixture.space.points_of, segment, margins.room)
        slots, fresh, _, values = self._store.follow(
            margins.rows, mixture.centres, segment.source()[1], points_of
        )
        is_anew = 2 * len(fresh) > values.shape[2]
        if is_anew or not (held == fit.token or (step and held == step.parent)):
            self._totals, self._sums = self._summed(values, mixture)
        else:
            if step and held == step.parent:
                self._update(
                    values, step.lines, step.innovations, mixture, self._totals, self._sums
                )
            if len(fresh):
                summed = self._summed(values.take(fresh, axis=2), mixture)
                self._totals[:, :, fresh], self._sums[:, fresh] = summed
        self._fit = fit.token
        return mixture.completed(self._sums.copy(), self._store.points).take(slots, axis=1)

    def _summed(self, values: Doubles, mixture: Mixture) -> tuple[Doubles, Doubles]:
        members, _, outputs = mixture.coefficients.shape
        totals = np.empty((members, outputs, values.shape[2]))
        sums = np.empty(totals.shape[1:])
        self._update(values, mixture.coefficients, None, mixture, totals, sums)
        return totals, sums

    def _update(
        self,
        values: Doubles,
        weights: Doubles,
        innovations: Doubles | None,
        mixture: Mixture,
        *out: Doubles,
    ) -> None:
        kernels, threads = self._backend.kernels, self._backend.threads
        kernels.update_totals(values, weights, innovations, mixture.trust, out[0], out[1], threads)
