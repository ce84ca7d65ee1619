"""One class for each row. A code is the class's position among the sorted names."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from albl._tasks import Naming, Verdict, slopes
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices, Mask


@dataclass(frozen=True, eq=False)
class Classes(Naming):
    name, needs, fewest_names = "classes", "labels of two classes", 2

    names: Array

    @classmethod
    def coding(cls, labels: Collection[Any], others: Collection[Any] = ()) -> tuple[Self, Indices]:
        names = sorted({*labels, *others})
        code_of = {label: code for code, label in enumerate(names)}
        codes = np.fromiter(map(code_of.__getitem__, labels), np.int64, len(labels))
        return cls(np.array(names)), codes

    def labels(self, codes: Indices) -> Array:
        return self.names[codes]

    def codes_of(self, names: Collection[Any]) -> Indices:
        return self.names.searchsorted(np.array(list(names)))

    def hints(self, codes: Indices) -> Mask:
        return np.asarray(codes[:, None] == np.arange(len(self.names)))

    def within(self, codes: Indices) -> tuple[Self, Indices]:
        present, codes = np.unique(codes, return_inverse=True)
        return type(self)(self.names[present]), codes

    def strata(self, codes: Indices) -> Indices:
        return codes

    def targets(self, codes: Indices) -> Doubles:
        """Return one-hot rows less their mean; for two classes, only the second's lead."""
        if (count := len(self.names)) == 2:
            return 2.0 * codes[:, None] - 1
        return np.asarray(self.hints(codes) - 1 / max(count, 1))

    def verdict(self, values: Doubles, backend: Backend) -> Verdict:
        return leaders(values, backend)

    def scores(self, predictions: Indices, codes: Indices) -> Doubles:
        return np.equal(predictions, codes).astype(np.float64)

    def movement(self, now: Verdict, earlier: Self, then: Verdict) -> Doubles:
        """A margin moves across the boundary if the row's class changed."""
        same = earlier.names[then.predictions] == self.names[now.predictions]
        start = np.where(same, 1, -1) * np.minimum(then.margins, 1)
        return np.asarray(np.abs(np.minimum(now.margins, 1) - start))

    def calibration(
        self, held_out: Doubles, codes: Indices, is_random: Mask, of_pool: Doubles
    ) -> Doubles:
        scores, sample = class_scores(held_out), class_scores(of_pool)
        slope = slopes.for_pool(slopes.likeliest(scores, codes), len(codes), sample)
        each = np.full(len(scores), slope)
        if is_random.any():
            each = slopes.refined(each, scores[:, is_random], codes[is_random])
        return slopes.bounded(each, len(codes), sample)

    def probabilities(self, values: Doubles, calibration: Doubles) -> Doubles:
        return slopes.chances(class_scores(values), calibration).T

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
