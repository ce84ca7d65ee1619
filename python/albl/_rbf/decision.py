"""A trained classifier that is linear in the kernel values of the labelled rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from albl._tasks import Verdict
from albl._tasks.classes import leaders
from albl.backends import Backend
from albl.backends.formulas import pair_values, pairs_by_first
from albl.backends.interface import Doubles, Indices


@dataclass(frozen=True)
class DecisionFunction:
    """One value for two classes; else one per class, or one per pair of classes."""

    weights: Doubles  # A line per labelled row; for pairs, its weight against each other class.
    intercepts: Doubles
    own_class: NDArray[np.int32]  # Of each labelled row, for pairs; else empty.

    @classmethod
    def of_svc(cls, svc: Any, codes: Indices) -> Self:
        """Read a fitted ``SVC``, given the position of each training label in its classes."""
        weights = np.zeros((len(codes), len(svc.classes_) - 1))
        weights[svc.support_] = svc.dual_coef_.T
        own_class = codes if len(svc.classes_) > 2 else codes[:0]
        return cls(weights, svc.intercept_, own_class.astype(np.int32))

    @property
    def one_vs_one(self) -> bool:
        return len(self.own_class) > 0

    def reordered(self, order: Indices) -> Self:
        own_class = self.own_class[order] if self.one_vs_one else self.own_class
        return replace(self, weights=self.weights[order], own_class=own_class)

    def values(self, kernel_values: Doubles) -> Doubles:
        """Return decision functions x rows, from kernel values of labelled rows x rows."""
        if self.one_vs_one:
            sums = pair_values(kernel_values, self.weights, self.own_class)
        else:
            sums = self.weights.T @ kernel_values
        return np.asarray(sums + self.intercepts[:, None])

    def classify(self, kernel_values: Doubles, backend: Backend) -> Verdict:
        """Return each row's class and margin."""
        values = self.values(kernel_values)
        if self.one_vs_one:
            return Verdict(*_vote(values, self.weights.shape[1] + 1))
        return leaders(values, backend)


def _vote(values: Doubles, classes: int) -> tuple[Indices, Doubles]:
    """Rank the classes as LIBSVM does; the margin lies between the first two."""
    rows = np.arange(values.shape[1])
    votes = np.zeros((classes, len(rows)), np.int64)
    for own, pairs in pairs_by_first(classes):
        won = values[pairs] > 0
        votes[own] += won.sum(axis=0)
        votes[own + 1 :] += ~won
    leader = votes.argmax(axis=0)
    votes[leader, rows] = -1
    runner_up = votes.argmax(axis=0)
    low, high = np.minimum(leader, runner_up), np.maximum(leader, runner_up)
    return leader, np.abs(values[low * (2 * classes - low - 1) // 2 + high - low - 1, rows])
