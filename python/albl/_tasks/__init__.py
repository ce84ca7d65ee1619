"""What the labels mean. Ridges, scanners, rewards and the C++ see only targets and values.

A task codes labels, and turns codes into a matrix of targets. It turns a model's values, which are
outputs x rows, back into predictions, margins and chances, and it scores predictions.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices, Mask


class Verdict(NamedTuple):
    predictions: Array  # In the task's codes.
    margins: Doubles  # The lower, the more doubtful.


class Task(ABC):
    name: ClassVar[str]
    needs: ClassVar[str]  # What a model needs at the least, in words.
    fewest_names: ClassVar[int]
    names: Array  # The classes or tags that the codes stand for, sorted.

    @classmethod
    @abstractmethod
    def coding(cls, labels: Collection[Any], others: Collection[Any] = ()) -> tuple[Self, Array]:
        """Return the task of these labels and of other names that have none, and the codes."""

    @abstractmethod
    def labels(self, codes: Array) -> Array:
        """Return a label for each row."""

    def key(self, codes: Array) -> bytes:
        """Return what tells these labels from others, whichever further names there are."""
        return self.labels(codes).tobytes()

    @abstractmethod
    def within(self, codes: Array) -> tuple[Self, Array]:
        """Return the task as these labels alone would define it, and their codes in that."""

    @abstractmethod
    def strata(self, codes: Array) -> Indices:
        """Return the groups, of which a sample of the labels must miss none."""

    @abstractmethod
    def targets(self, codes: Array) -> Doubles:
        """Return rows x outputs."""

    def signs(self, codes: Array) -> Doubles:
        """Return targets from -1 to 1."""
        return np.where(self.targets(codes) > 0, 1.0, -1.0)

    def for_suggestions(self, codes: Array) -> Self:
        """Return the task whose ``hints`` suit suggestions like these."""
        return self

    @abstractmethod
    def hints(self, codes: Array) -> Array:
        """Return rows x columns: suggestions as a model's points hold them."""

    @abstractmethod
    def targets_of_hints(self, names: Collection[Any]) -> Doubles:
        """Return columns x outputs: what the column of each of these names says of the targets."""

    def fitted(self, codes: Array, held_out: Callable[[Indices], Doubles]) -> Self:
        """Return the task as one model reads its values, given those of any held-out labels."""
        return self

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
    def objections(self, held_out: Doubles, codes: Array) -> Doubles:
        """Return how far the other labels speak against each label."""


class Naming(Task):
    """A task whose labels are made of names, each of which has a chance."""

    @abstractmethod
    def codes_of(self, names: Collection[Any]) -> Array:
        """Return the codes of rows that each have just one of these names."""

    def targets_of_hints(self, names: Collection[Any]) -> Doubles:
        return self.targets(self.codes_of(names))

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
