"""A trained classifier that is linear in the kernel values of the labelled rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from albl._tasks import Verdict
from albl._tasks.classes import leaders
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices


@dataclass(frozen=True)
class DecisionFunction:
    """One value for two classes; else one per class, or one per pair of classes."""

    weights: Doubles  # A line per labelled row; for pairs, its weight against each other class.
    intercepts: Doubles
    own_class: NDArray[np.int32]  # Of each labelled row, for pairs; else empty.

    @property
    def one_vs_one(self) -> bool:
        return len(self.own_class) > 0

    def reordered(self, order: Indices) -> Self:
        own_class = self.own_class[order] if self.one_vs_one else self.own_class
        return replace(self, weights=self.weights[order], own_class=own_class)

    def padded(self, count: int) -> Self:
        """Return the same function of this many centres. The further ones weigh nothing."""
        if not (further := count - len(self.weights)):
            return self
        own_class = np.pad(self.own_class, (0, further * self.one_vs_one))
        weights = np.pad(self.weights, [(0, further), (0, 0)])
        return replace(self, weights=weights, own_class=own_class)

    def classify(self, kernel_values: Doubles, backend: Backend) -> Verdict:
        """Return each row's class and margin, from kernel values of labelled rows x rows."""
        if not self.one_vs_one:
            return leaders(self.weights.T @ kernel_values + self.intercepts[:, None], backend)
        terms = kernel_values, self.weights, self.own_class, self.intercepts
        return Verdict(*backend.kernels.vote(*terms, backend.threads))
