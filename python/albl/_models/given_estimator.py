"""Any classifier of the user's, trained and called on the rows as they were given."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from albl._data.features import TILE_CELLS
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Label, Labeled
from albl._models import linear
from albl._models.base import Model, Trainer
from albl._models.estimators import (
    ROWS_PER_CALL,
    feed_for,
    fit_if_ready,
    margins_of,
    probabilities_of,
)
from albl._models.feeds import Feed
from albl._scan.scanner import Margins
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices


class EstimatorMargins(Margins):
    def __init__(self, fitted: Any, feed: Feed, classes: Array, rows_per_call: int) -> None:
        super().__init__()
        self._fitted, self._feed = fitted, feed
        self._classes, self._rows_per_call = classes, rows_per_call

    def scores(self, segment: Segment) -> Doubles:
        return self._in_parts(lambda X: margins_of(self._fitted, X), segment)

    def classes(self, segment: Segment) -> Indices:
        codes = self._in_parts(
            lambda X: self._classes.searchsorted(self._fitted.predict(X)), segment
        )
        return codes.astype(np.int64)

    def _in_parts(self, method: Callable[[Any], Array], segment: Segment) -> Doubles:
        results = (method(self._feed(part)) for part in segment.parts(self._rows_per_call))
        return np.concatenate([np.empty(0), *results])


class EstimatorModel(Model):
    def __init__(
        self,
        fitted: Any,
        labeled: Labeled,
        examples: Any,
        margins: Margins,
        feed: Feed,
        first_step: Any,
    ) -> None:
        self.labeled, self.margins = labeled, margins
        self._fitted, self._examples = fitted, examples
        self._feed, self._first_step = feed, first_step

    def _own_predictions(self) -> Array:
        predicted = self._fitted.predict(self._examples)[self.labeled.by_row.argsort()]
        return np.asarray(self.labeled.classes.searchsorted(predicted))

    def probabilities(self, segment: Segment) -> Doubles:
        return probabilities_of(self._fitted, segment, self._feed)

    def _as_estimator(self) -> Any:
        return make_pipeline(self._first_step, self._fitted) if self._first_step else self._fitted


class GivenEstimator(Trainer):
    needs_blas_threads = True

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
        fitted = fit_if_ready(
            self._estimator, examples, labeled, self._pool, self._feed, self._classes
        )
        if fitted is None:
            return None
        step = min(ROWS_PER_CALL, TILE_CELLS // self._pool.features.cells_per_row + 1)
        margins: Margins = EstimatorMargins(fitted, self._feed, labeled.classes, step)
        if self._pool.encoder is None:
            margins = linear.direct(fitted, margins, taken)
        first_step = self._feed.first_step(self._pool)
        return EstimatorModel(fitted, labeled, examples, margins, self._feed, first_step)
