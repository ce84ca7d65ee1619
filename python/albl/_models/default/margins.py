"""A mixture's values for a segment, from what the segment keeps between models."""

from functools import partial

import numpy as np

from albl._data.features import slices
from albl._data.segment import Segment
from albl._models.default.family import Family, Trained
from albl._models.default.totals import Totals
from albl._rbf.store import capacity
from albl._recent import Recent
from albl._scan.scanner import Margins
from albl._tasks import Naming, Verdict
from albl.backends.interface import Array, Doubles

_SPARE_SLOTS = 0.125
_LARGE_PART = 0.25  # Of a segment. To ask for such parts of each model is to ask for the whole.
_ROWS_AT_ONCE = 4096


class MixtureMargins(Margins):
    """It holds no pool, since it may be sent to a worker."""

    def __init__(self, trained: Trained, family: Family) -> None:
        super().__init__()
        self._mixture, stage, self._centres, self._fit, *_ = trained
        self._stage, self._task, self._room = stage.token, trained.labeled.task, family.room
        self._most_cells = family.geometry.plan.most_stored_cells

    def scores(self, segment: Segment) -> Doubles:
        return self.verdict(segment).margins

    def predict(self, segment: Segment) -> Array:
        if self._parent(segment) or self._is_kept(segment) or not isinstance(self._task, Naming):
            return self.verdict(segment).predictions
        predictions, low, _ = self._rough(segment)
        unsure = np.flatnonzero(low <= 0)
        for part in slices(len(unsure), _ROWS_AT_ONCE):
            predictions[unsure[part]] = self.verdict(segment.take(unsure[part])).predictions
        return predictions

    def screen(self, segment: Segment) -> tuple[Doubles, Doubles]:
        return super().screen(segment) if self._parent(segment) else self._rough(segment)[1:]

    def verdict(self, segment: Segment, *, will_return: bool = False) -> Verdict:
        values = self.values(segment, will_return=will_return)
        return self._task.verdict(values, self._mixture.space.backend)

    def values(self, segment: Segment, *, will_return: bool = False) -> Doubles:
        """Return outputs x rows. A segment that later models see too keeps its kernel values."""
        if parent := self._parent(segment):
            return self.values(parent).take(segment.positions, axis=1)
        if not self._is_kept(segment, will_return):
            whole = segment.taken_from and segment.taken_from[0]
            if whole and segment.size >= _LARGE_PART * whole.size and self._is_kept(whole):
                return self.values(whole).take(segment.positions, axis=1)
            return self._mixture.values_of(segment, self._room)
        # Two, because Auto's reward compares each model with the one before.
        kept: Recent[Doubles] = segment.cache.setdefault(MixtureMargins, Recent(2))
        return kept.get(self.token, partial(self._from_store, segment))

    def _parent(self, segment: Segment) -> Segment | None:
        """Return the segment that this one was taken from, if its values are worth having."""
        parent = segment.taken_from and segment.taken_from[0]
        is_wanted = parent and (parent.inherited is not None or self._has_values(parent))
        return parent if is_wanted else None

    def _has_values(self, segment: Segment) -> bool:
        return self.token in segment.cache.get(MixtureMargins, ())

    def _is_kept(self, segment: Segment, will_return: bool = False) -> bool:
        """One that has seen an earlier model is taken to see later ones."""
        will_return |= segment.cache.setdefault(Margins, self.token) != self.token
        is_wanted = will_return or segment.inherited is not None or self._has_values(segment)
        return is_wanted and 0 < self._cells(segment) <= self._most_cells

    def _cells(self, segment: Segment) -> int:
        members, centres, outputs = self._mixture.coefficients.shape
        width = self._mixture.centres.dense.shape[1]
        return int(segment.size * (members * (capacity(centres) + outputs) + width))

    def _from_store(self, segment: Segment) -> Doubles:
        mixture, cache, spare = self._mixture, segment.cache, 0.0
        if segment.inherited is not None:
            cache, spare = segment.inherited, _SPARE_SLOTS
        if Totals not in cache or cache[Totals].stage != self._stage:
            cache[Totals] = Totals(self._stage, mixture, spare)
        if not self._room.claim(cache[Totals], int(8 * (1 + spare) * self._cells(segment))):
            del cache[Totals]
            return mixture.values_of(segment, self._room)
        totals: Totals = cache[Totals]
        points_of = partial(mixture.space.points_of, segment, self._room)
        return totals.follow(mixture, self._fit, self._centres, segment.source()[1], points_of)

    def _rough(self, segment: Segment) -> tuple[Array, Doubles, Doubles]:
        """Return predictions, and bounds on the margins. Above zero, the prediction is sure."""
        space, outputs = self._mixture.space, len(self._mixture.intercepts)
        parts = [(*self._task.verdict(np.empty((outputs, 0)), space.backend), np.empty(0))]
        for points in space.tiles(segment, room=self._room):
            values, errors = self._mixture.values(points, is_rough=True)
            predictions, margins = self._task.verdict(values, space.backend)
            if not (is_finite := np.isfinite(margins + errors)).all():  # Float32 overflowed.
                margins, errors = (
                    np.where(is_finite, margins, 0),
                    np.where(is_finite, errors, np.inf),
                )
            parts.append((predictions, margins - 2 * errors, margins + 2 * errors))
        predictions, low, high = map(np.concatenate, zip(*parts, strict=True))
        return predictions, low, high
