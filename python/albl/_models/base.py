"""What the rest of the library knows of trainers and models."""

import copy
import sys
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._models.scaling import default_weights
from albl._rbf.kernel import Rbf
from albl._rbf.process import Process
from albl._recent import Recent
from albl._scan.scanner import Margins
from albl._tasks import Verdict
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices, Points

_PRODUCTS_PER_QUESTION, _FEWEST_FRESH_ROWS, _MOST_FRESH_ROWS = 2**27, 768, 2**15


class Model(ABC):
    """A model of one set of labels, which never changes. It predicts in their task's codes."""

    labeled: Labeled
    margins: Margins  # Scores and classifies any rows, here or on a worker.
    leans_on_guesses = False  # If so, it is a fair guide even while the labels are few.
    emphasis: tuple[float, ...] = ()  # On each part of the features, for ``nearness``.
    kernel: Rbf | None = None  # The one whose block ``margins`` sweeps. QUIRE then shares it.

    @property
    def process(self) -> Process | None:
        """Its own, if doubt is a matter of variance and not of a boundary."""
        return None

    def heeded(self, most: int) -> Labeled:
        """Return about this many of its labels, for QUIRE."""
        return self.labeled.thinned(most)

    @abstractmethod
    def _own_predictions(self) -> Array:
        """Return those for its labelled rows."""

    @cached_property
    def own_scores(self) -> Doubles:
        """How right it is about each of its labelled rows, from 0 to 1."""
        return self.labeled.task.scores(self._own_predictions(), self.labeled.codes)

    @abstractmethod
    def probabilities(self, segment: Segment) -> Doubles:
        """Return rows x classes, or raise a TypeError if this kind of model has none."""

    def rough_probabilities(self, segment: Segment) -> tuple[Array, Doubles | float]:
        """Return the classes' chances, and by what share of itself each of a row's may be off."""
        return self.probabilities(segment), 0.0

    def interval(self, segment: Segment, level: float) -> tuple[Doubles, Doubles]:
        raise TypeError("only numbers have intervals; for classes and tags, use predict_proba")

    @abstractmethod
    def _as_estimator(self) -> Any: ...

    @cached_property
    def standalone(self) -> Any:
        """A fitted scikit-learn estimator that takes raw rows. Refitting it harms nothing here."""
        return copy.deepcopy(self._as_estimator())

    def verdict(self, sample: Segment) -> Verdict:
        """Classify a small sample that later models will see too, and so may be cached on."""
        kept: Recent[Verdict] = sample.cache.setdefault(Verdict, Recent[Verdict](2))
        return kept.get(self.margins.token, lambda: self._verdict(sample))

    def _verdict(self, sample: Segment) -> Verdict:
        return Verdict(self.margins.predict(sample), self.margins.scores(sample))

    def leads(self, sample: Segment) -> Doubles:
        """Return the margins, or a better measure of how far each prediction can be trusted."""
        return self.verdict(sample).margins

    def class_scores(self, sample: Segment) -> Doubles | None:
        """Return scores, classes x sample, by which to even out a batch, if it has any."""
        return None

    def objections(self) -> Doubles | None:
        """Return how far the other labels speak against each label, if the model can tell."""
        return None


class Trainer(ABC):
    """All results depend on the pool and the labels alone, so a loaded learner repeats them."""

    needs_blas_threads = False  # Whether the heavy work happens outside the backend's kernels.
    least_shortlisted = 20_000  # Of more available rows, "auto" reads only a shortlist.
    needs_labels = True  # Unless it was trained beforehand.
    most_labels = sys.maxsize  # That an expert whose cost is cubic in them takes into account.
    can_scan = True  # Whether a question can afford to score every row.

    def __init__(self, pool: Pool, backend: Backend) -> None:
        self._pool, self._backend = pool, backend

    @cached_property
    def metric(self) -> Rbf:
        """A kernel that no label changes: PSDS's distances, and QUIRE's if the model has none."""
        return Rbf.for_pool(self._pool, self._pool.standard_weights, self._backend)

    def nearness(self, rows: Indices, emphasis: tuple[float, ...]) -> Points:
        """Return the points by whose distances coverage and doubt say which rows are near."""
        return self._nearness.points(self._pool.features.take(rows))

    @cached_property
    def _nearness(self) -> Rbf:
        return Rbf.for_pool(self._pool, default_weights(self._pool), self._backend)

    def fresh_rows(self, labels: int) -> int:
        """Return how many rows the shortlist screens for a question."""
        rows = _PRODUCTS_PER_QUESTION // ((labels + 20) * (self._pool.features.cells_per_row + 30))
        return min(max(rows, _FEWEST_FRESH_ROWS), _MOST_FRESH_ROWS)

    def trust_in_sources(self, labeled: Labeled, model: Model | None) -> Doubles:
        """Return how far the current labels and their model trust each source of suggestions."""
        raise NotImplementedError

    @abstractmethod
    def train(self, labeled: Labeled, current: Model | None) -> Model | None:
        """Return a model of labels that vary, or None if it needs more labels.

        ``current`` only saves work. The labels may also be earlier ones, or corrected.
        """
