"""Any estimator of the user's, trained and called on the rows as they were given."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from albl._data.features import TILE_CELLS
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Label, Labeled
from albl._models import linear, outputs
from albl._models.base import Model, Trainer
from albl._models.estimators import feed_for, fit_if_ready
from albl._models.feeds import Feed
from albl._models.tagger import Tagger
from albl._scan.scanner import Margins
from albl._tasks.classes import Classes
from albl.backends import Backend
from albl.backends.interface import Array, Doubles
from albl.backends.threads import blas_threads

_CELLS_FOR_ONE_THREAD = 2**20
_ROWS_PER_CALL = 2**14


class EstimatorMargins(Margins):
    def __init__(
        self, fitted: Any, feed: Feed, labeled: Labeled, rows_per_call: int = _ROWS_PER_CALL
    ) -> None:
        super().__init__()
        self.fitted, self.feed, self._rows_per_call = fitted, feed, rows_per_call
        self._names, self._no_codes = labeled.classes, labeled.codes[:0]
        self._columns = outputs.classes_of(fitted, labeled.classes)

    def codes(self, X: Any) -> Array:
        return outputs.codes_of(self.fitted, X, self._names)

    def margins(self, X: Any) -> Doubles:
        return outputs.margins_of(self.fitted, X, self._columns)

    def chances(self, X: Any) -> Doubles:
        """Return a column for each of the model's classes, in their order."""
        own = outputs.chances_of(self.fitted, X, self._columns)
        chances = np.zeros((len(own), len(self._names)))
        chances[:, self._names.searchsorted(self._columns)] = own
        return chances

    def probabilities(self, segment: Segment) -> Doubles:
        if not hasattr(self.fitted, "predict_proba"):
            raise TypeError(
                "this estimator gives no probabilities; use the default, estimator=None, "
                "or a classifier that has predict_proba"
            )
        none = np.empty((0, len(self._names)))
        return np.concatenate([none, *self._in_parts(self.chances, segment)])

    def scores(self, segment: Segment) -> Doubles:
        return np.concatenate([np.empty(0), *self._in_parts(self.margins, segment)])

    def predict(self, segment: Segment) -> Array:
        return np.concatenate([self._no_codes, *self._in_parts(self.codes, segment)])

    def _in_parts(self, method: Callable[[Any], Array], segment: Segment) -> list[Array]:
        return [method(self.feed(part)) for part in segment.parts(self._rows_per_call)]


class EstimatorModel(Model):
    def __init__(
        self, own: EstimatorMargins, labeled: Labeled, examples: Any, first_step: Any
    ) -> None:
        self.labeled, self.examples, self._first_step = labeled, examples, first_step
        self.margins = self.own_margins = own

    def _own_predictions(self) -> Array:
        return self.own_margins.codes(self.examples)[self.labeled.by_row.argsort()]

    def probabilities(self, segment: Segment) -> Doubles:
        return self.own_margins.probabilities(segment)

    def _as_estimator(self) -> Any:
        fitted = self.own_margins.fitted
        return make_pipeline(self._first_step, fitted) if self._first_step else fitted


class GivenEstimator(Trainer):
    needs_blas_threads = True
    _margins_type, _model_type = EstimatorMargins, EstimatorModel

    def __init__(
        self, estimator: Any, pool: Pool, classes: list[Label] | None, backend: Backend
    ) -> None:
        super().__init__(pool, backend)
        self._estimator, self._classes = estimator, classes

    @cached_property
    def _feed(self) -> Feed:
        return feed_for(self._estimator, self._pool, self._classes)

    def train(self, labeled: Labeled, current: Model | None) -> Model | None:
        taken = self._pool.take(labeled.rows[labeled.by_row])
        examples = self._feed(taken)
        # A small fit would only wake the threads of SciPy's BLAS, which then spin against NumPy's.
        is_small = len(labeled) * self._pool.features.cells_per_row <= _CELLS_FOR_ONE_THREAD
        with blas_threads(1) if is_small and linear.is_linear(self._estimator) else nullcontext():
            fitted = self._fitted(examples, labeled)
        if fitted is None:
            return None
        if isinstance(labeled.task, Classes):  # It may predict classes that have no label.
            predicted = {*outputs.classes_of(fitted, ()).tolist()} - {*labeled.classes.tolist()}
            labeled = labeled.including([one for one in self._classes or () if one in predicted])
        step = min(_ROWS_PER_CALL, TILE_CELLS // self._pool.features.cells_per_row + 1)
        own = self._margins_type(fitted, self._feed, labeled, step)
        model = self._model_type(own, labeled, examples, self._feed.first_step(self._pool))
        if self._pool.encoder is None:
            model.margins = linear.direct(fitted, own, taken)
        return model

    def _fitted(self, examples: Any, labeled: Labeled) -> Any | None:
        return fit_if_ready(
            self._estimator, examples, labeled, self._pool, self._feed, self._classes
        )


class _TaggerMargins(EstimatorMargins):
    def codes(self, X: Any) -> Array:
        return np.asarray(self.fitted.predict(X), bool)

    def margins(self, X: Any) -> Doubles:
        """Return that of the most doubtful tag."""
        has_chances, fitted = hasattr(self.fitted, "predict_proba"), self.fitted
        leads = 2 * fitted.predict_proba(X) - 1 if has_chances else fitted.decision_function(X)
        return np.asarray(np.nan_to_num(np.abs(leads).min(axis=1), nan=0.0, posinf=1e38))


class GivenTagger(GivenEstimator):
    _margins_type = _TaggerMargins

    def __init__(self, estimator: Any, pool: Pool, backend: Backend) -> None:
        super().__init__(Tagger(estimator), pool, None, backend)

    def _fitted(self, examples: Any, labeled: Labeled) -> Any | None:
        if (fitted := super()._fitted(examples, labeled)) is not None:
            fitted.classes_ = labeled.classes
        return fitted
