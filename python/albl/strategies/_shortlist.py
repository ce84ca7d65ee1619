"""The rows that coverage and the doubt expert choose from, and how much they care about each."""

import numpy as np
from scipy.special import expit, softmax

from albl._models.base import Model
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
    """Return available rows from outside the sample: the least certain, once there is a model."""
    inside = np.count_nonzero(pool.available[sample.rows])
    if inside == pool.available_count or (pool.guide is None and inside >= _EXTRA_ROWS):
        return sample.rows[:0]
    if pool.guide is None:
        rows = np.flatnonzero(pool.available)
        rows = pool.rng.choice(rows, min(len(rows), _EXTRA_ROWS), replace=False)
    else:
        rows = pool.least_certain(_EXTRA_ROWS)
    return np.setdiff1d(rows, sample.rows)


class Weighing:
    """The first of the parts is a uniform sample, and sets the scale."""

    def __init__(self, model: Model | None, parts: list[Sample]) -> None:
        self.gaps = np.zeros(sum(len(part.rows) for part in parts))
        self._guesses: Doubles | None = None  # Each class's chance, classes x rows.
        if model is None:
            return
        uniform, verdicts = slice(len(parts[0].rows)), [part.verdict(model) for part in parts]
        gaps = np.concatenate([verdict.margins for verdict in verdicts])
        opinions = [model.class_scores(part.segment) for part in parts]
        if known := [scores for scores in opinions if scores is not None]:
            scores = np.hstack(known)
            gaps = _lead(scores, np.concatenate([verdict.classes for verdict in verdicts]))
            if len(model.labeled) < _EARLY_LABELS and not model.leans_on_descriptions:
                typical = _size(_lead(scores, scores.argmax(axis=0))[uniform])
                self._guesses = softmax(_GUESS_SHARPNESS * scores / typical, axis=0)
                self._counts = np.bincount(model.labeled.codes, minlength=len(scores))
        self.gaps = gaps / _size(gaps[uniform])

    def weights(self, is_pending: Mask) -> tuple[Doubles, Doubles]:
        """Return each row's weight as a row to be covered, and as a candidate.

        Both are about the chance that the model has the row wrong. But a model of few labels is
        too poor a guide for a whole batch: it would fill it with one class, and the next model
        would lean the other way. So an early batch heeds it less, and evens out the classes.
        """
        caution, balance = 0.0, np.ones(len(self.gaps))
        if self._guesses is not None and is_pending.any():
            caution = 1 - self._counts.sum() / _EARLY_LABELS
            caution *= min(1, is_pending.sum() / _PENDING_FOR_FULL_CAUTION)
            expected = self._counts + self._guesses[:, is_pending].sum(axis=1)
            commonness = np.log(expected) @ self._guesses
            balance = np.exp(-_BALANCE_POWER * caution * (commonness - commonness.min()))
        doubt = np.maximum(expit(-2 * (1 - caution) * self.gaps), LEAST_DOUBT)
        return doubt, doubt * np.maximum(balance, LEAST_DOUBT)


def _size(gaps: Doubles) -> float:
    return float(np.abs(gaps).mean()) + 1e-5


def _lead(scores: Doubles, classes: Indices) -> Doubles:
    """Return by how much each row's given class leads the best other one; negative if it trails."""
    is_given = np.arange(len(scores))[:, None] == classes
    return np.asarray((scores * is_given).sum(0) - np.where(is_given, -np.inf, scores).max(0))
