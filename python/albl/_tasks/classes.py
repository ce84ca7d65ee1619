"""One class for each row. A code is the class's position among the sorted names."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from albl._tasks import Task, Verdict
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices

_USUAL_SHARPNESS, _PULL_TO_USUAL = 3.5, 4.0
_CLEAN_SHARPNESS, _CAUTION, _LABELS_FOR_HALF_CAUTION = 11.0, 0.27, 1000


@dataclass(frozen=True, eq=False)
class Classes(Task):
    names: Array

    @classmethod
    def coding(cls, labels: Collection[Any], others: Collection[Any] = ()) -> tuple[Self, Indices]:
        """Return the task of these labels and of other classes that have none, and the codes."""
        names = sorted({*labels, *others})
        code_of = {label: code for code, label in enumerate(names)}
        codes = np.fromiter(map(code_of.__getitem__, labels), np.int64, len(labels))
        return cls(np.array(names)), codes

    def within(self, codes: Indices) -> tuple[Self, Indices]:
        present, codes = np.unique(codes, return_inverse=True)
        return type(self)(self.names[present]), codes

    def strata(self, codes: Indices) -> Indices:
        return codes

    def targets(self, codes: Indices) -> Doubles:
        """Return one-hot rows less their mean; for two classes, only the second's lead."""
        if (count := len(self.names)) == 2:
            return 2.0 * codes[:, None] - 1
        return np.asarray((codes[:, None] == np.arange(count)) - 1 / max(count, 1))

    def verdict(self, values: Doubles, backend: Backend) -> Verdict:
        return leaders(values, backend)

    def scores(self, predictions: Indices, codes: Indices) -> Doubles:
        return np.equal(predictions, codes).astype(np.float64)

    def movement(self, now: Verdict, earlier: Self, then: Verdict) -> Doubles:
        """A margin moves across the boundary if the row's class changed."""
        same = earlier.names[then.predictions] == self.names[now.predictions]
        start = np.where(same, 1, -1) * np.minimum(then.margins, 1)
        return np.asarray(np.abs(np.minimum(now.margins, 1) - start))

    def calibration(self, held_out: Doubles, codes: Indices) -> float:
        """Return the factor on the scores under which the labels are likeliest, with a prior."""
        scores = class_scores(held_out)
        given = scores[codes, np.arange(len(codes))].sum()
        usual = np.log(_USUAL_SHARPNESS + 2 * np.log(len(scores) / 2))

        def slope(log: float) -> float:
            expected = (softmax(np.exp(log) * scores, axis=0) * scores).sum()
            return float(np.exp(log) * (given - expected) - _PULL_TO_USUAL * (log - usual))

        best = float(np.exp(brentq(slope, usual - 30, usual + 30)))
        # Few held-out labels flatter the model that they chose, the more so if they are noisy.
        caution = _CAUTION / (1 + len(codes) / _LABELS_FOR_HALF_CAUTION)
        clean = _CLEAN_SHARPNESS * np.sqrt(max(len(scores) / 10, 1))
        return float(best * min(best / clean, 1) ** caution)

    def probabilities(self, values: Doubles, calibration: float) -> Doubles:
        return np.asarray(softmax(calibration * class_scores(values), axis=0).T)

    def objections(self, held_out: Doubles, codes: Indices) -> Doubles:
        return -lead(class_scores(held_out), codes)


def leaders(values: Doubles, backend: Backend) -> Verdict:
    """Return each row's class and margin, from a line of values per class, or one for two."""
    if len(values) == 1:
        return Verdict((values[0] >= 0).astype(np.int64), np.abs(values[0]))
    return Verdict(*backend.kernels.leaders(values))


def class_scores(values: Doubles) -> Doubles:
    """Return classes x rows, from outputs x rows."""
    return np.vstack([-values / 2, values / 2]) if len(values) == 1 else values


def lead(scores: Doubles, codes: Indices) -> Doubles:
    """Return by how much each row's given class leads the best other one; negative if it trails."""
    is_given = np.arange(len(scores))[:, None] == codes
    return np.asarray((scores * is_given).sum(0) - np.where(is_given, -np.inf, scores).max(0))
