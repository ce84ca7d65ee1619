"""The rows that coverage and the doubt expert choose from, and how much they care about each."""

from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

from albl._data.segment import Segment
from albl._models.base import Model
from albl._scan import select
from albl._tasks.classes import lead
from albl.backends.interface import Doubles, Indices, Mask
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import Sample

LEAST_DOUBT = 1e-3  # Where the model is sure of everything, coverage alone decides.
_EXTRA_ROWS = 250  # More than QUESTIONS_PER_SAMPLE, so that the choices cannot run out.
_EARLY_LABELS = 100
_PENDING_FOR_FULL_CAUTION = 3
_GUESS_SHARPNESS = 3.0
_BALANCE_POWER = 8.0


def extra_rows(pool: InnerView, sample: Sample) -> Indices:
    """Return available rows from outside the sample: those nearest a boundary, if there is one."""
    inside = np.count_nonzero(pool.available[sample.rows])
    has_boundary = pool.guide is not None and pool.guide.process is None
    if inside == pool.available_count or (not has_boundary and inside >= _EXTRA_ROWS):
        return sample.rows[:0]
    if not has_boundary:
        rows = np.flatnonzero(pool.available)
        rows = pool.rng.choice(rows, min(len(rows), _EXTRA_ROWS), replace=False)
    else:
        rows = pool.least_certain(_EXTRA_ROWS)
    return np.sort(rows[~select.is_among(rows, sample.rows)])


class Weighing:
    """The first of the parts is a uniform sample, and sets the scale.

    A row's doubt is about the chance that the model has it wrong. But a model of few labels is
    too poor a guide for a whole batch: it would fill it with one class, and the next model
    would lean the other way. So an early batch heeds it less, and evens out the classes.
    """

    def __init__(self, model: Model | None, parts: list[Segment]) -> None:
        self._model, self._parts = model, parts
        leads = [model.leads(part) if model else np.zeros(part.size) for part in parts]
        self.gaps = np.concatenate(leads) / _size(leads[0])

    def doubt(self, is_pending: Mask) -> Doubles:
        steepness = 2 * (1 - self._caution(is_pending))
        return np.asarray(np.maximum(expit(-steepness * self.gaps), LEAST_DOUBT))

    def evening(self, is_pending: Mask) -> tuple[Doubles, Doubles, float]:
        """Return the classes' chances for each row, their expected counts, and the power."""
        if not (caution := self._caution(is_pending)):
            return np.empty((0, len(self.gaps))), np.empty(0), 0.0
        assert self._model is not None
        assert self._guesses is not None
        counts = np.bincount(self._model.labeled.codes, minlength=len(self._guesses))
        expected = counts + self._guesses[:, is_pending].sum(axis=1)
        return self._guesses, expected, _BALANCE_POWER * caution

    def balance(self, is_pending: Mask) -> Doubles:
        """Return a factor on each row as a candidate."""
        guesses, expected, power = self.evening(is_pending)
        commonness = np.log(expected) @ guesses
        return np.asarray(np.maximum(np.exp(-power * (commonness - commonness.min())), LEAST_DOUBT))

    def is_steady(self, is_pending: Mask) -> bool:
        """Whether further pending rows would leave the doubt as it is."""
        return is_pending.sum() >= _PENDING_FOR_FULL_CAUTION or self._guesses is None

    def _caution(self, is_pending: Mask) -> float:
        if not (self._model and is_pending.any()) or self._guesses is None:
            return 0.0
        caution = 1 - len(self._model.labeled) / _EARLY_LABELS
        return float(caution * min(1, is_pending.sum() / _PENDING_FOR_FULL_CAUTION))

    @cached_property
    def _guesses(self) -> Doubles | None:
        """Each class's chance, classes x rows, while the labels are few."""
        model = self._model
        if model is None or len(model.labeled) >= _EARLY_LABELS or model.leans_on_guesses:
            return None
        known = [one for one in map(model.class_scores, self._parts) if one is not None]
        if not known:
            return None
        typical = _size(lead(known[0], known[0].argmax(axis=0)))
        return np.asarray(softmax(_GUESS_SHARPNESS * np.hstack(known) / typical, axis=0))


def _size(gaps: Doubles) -> float:
    return float(np.abs(gaps).sum()) / len(gaps) + 1e-5
