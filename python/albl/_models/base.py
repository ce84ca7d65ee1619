"""What the rest of the library knows of trainers and models."""

import copy
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._rbf.gram import Gram
from albl._rbf.kernel import Rbf
from albl._scan.scanner import Margins
from albl.backends.interface import Doubles, Indices, Mask


class Verdict(NamedTuple):
    classes: Indices
    margins: Doubles


class Model(ABC):
    """A classifier of one set of labels. It never changes, and of the pool holds only their rows.

    Classes are given as positions in ``labeled.classes``.
    """

    labeled: Labeled
    margins: Margins  # Scores and classifies any rows, here or on a worker.
    correct: Mask | None  # Whether it has each of its labelled rows right, if it knows.
    leans_on_descriptions = False  # If so, it is a fair guide even while the labels are few.
    gram: Gram | None = None  # Of the kernel that ``margins`` sweeps. QUIRE then shares it.

    @abstractmethod
    def probabilities(self, segment: Segment) -> Doubles:
        """Return rows x classes, or raise a TypeError if this kind of model has none."""

    @abstractmethod
    def _as_estimator(self) -> Any: ...

    @cached_property
    def standalone(self) -> Any:
        """A fitted scikit-learn estimator that takes raw rows. Refitting it harms nothing here."""
        return copy.deepcopy(self._as_estimator())

    def verdict(self, sample: Segment) -> Verdict:
        """Classify a small sample that later models will see too, and so may be cached on."""
        return Verdict(self.margins.classes(sample), self.margins.scores(sample))

    def class_scores(self, sample: Segment) -> Doubles | None:
        """Return scores, classes x sample, that tell doubt better than the margins do, if any."""
        return None

    def objections(self) -> Doubles | None:
        """Return how far the other labels speak against each label, if the model can tell."""
        return None


class Trainer(Protocol):
    """All results depend on the pool and the labels alone, so a loaded learner repeats them."""

    @property
    def metric(self) -> Rbf:
        """A kernel that no label changes: PSDS's distances, and QUIRE's if the model has none."""

    @property
    def nearness_weights(self) -> Doubles:
        """The RBF weights, up to a factor, by which coverage says which rows are near."""

    @property
    def needs_blas_threads(self) -> bool:
        """Whether the heavy work happens outside the backend's kernels."""

    def train(self, labeled: Labeled, current: Model | None) -> Model | None:
        """Return a model of two or more classes, or None if it needs more labels.

        ``current`` only saves work. The labels may also be earlier ones, or corrected.
        """
