"""What the labels mean. Ridges, scanners, rewards and the C++ see only targets and values.

A task codes labels, and turns codes into a matrix of targets. It turns a model's values, which are
outputs x rows, back into predictions, margins and chances, and it scores predictions.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices, Mask


class Verdict(NamedTuple):
    predictions: Array  # In the task's codes.
    margins: Doubles  # The lower, the more doubtful.


class Task(ABC):
    names: Array  # What the codes stand for, sorted.

    @abstractmethod
    def within(self, codes: Array) -> tuple[Self, Array]:
        """Return the task as these labels alone would define it, and their codes in that."""

    @abstractmethod
    def strata(self, codes: Array) -> Indices:
        """Return the groups, of which a sample of the labels must miss none."""

    @abstractmethod
    def targets(self, codes: Array) -> Doubles:
        """Return rows x outputs."""

    @abstractmethod
    def verdict(self, values: Doubles, backend: Backend) -> Verdict:
        """A margin moves by at most twice as much as the values do."""

    @abstractmethod
    def scores(self, predictions: Array, codes: Array) -> Doubles:
        """Return how right each prediction is, from 0 to 1."""

    @abstractmethod
    def movement(self, now: Verdict, earlier: Self, then: Verdict) -> Doubles:
        """Return how far each row's verdict has moved since an earlier model's."""

    @abstractmethod
    def calibration(
        self, held_out: Doubles, codes: Array, is_random: Mask, of_pool: Doubles
    ) -> Doubles:
        """Fit what ``probabilities`` needs, to each labelled row's values when it is held out.

        Only the random ones among those are like the pool, of which ``of_pool`` is a sample.
        """

    @abstractmethod
    def probabilities(self, values: Doubles, calibration: Doubles) -> Doubles:
        """Return rows x names."""

    @abstractmethod
    def objections(self, held_out: Doubles, codes: Array) -> Doubles:
        """Return how far the other labels speak against each label."""
