"""Trains the model and answers questions about the whole pool.

Only ``labeled`` and ``model`` are state. Everything else is a cache that compares its rows with
theirs when it is used, so an interrupted or undone step needs no repair.
"""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from sklearn.exceptions import NotFittedError

from albl._engine import memory, select
from albl._engine.default_svm import DefaultSvm
from albl._engine.estimators import checked_clone, fit_if_ready
from albl._engine.gram import Gram
from albl._engine.labeled import Label, Labeled
from albl._engine.models import KernelModel, Model, OtherModel
from albl._engine.pool import Pool
from albl._engine.rbf import Rbf
from albl._engine.svm import GivenSvc, Trainer, is_rbf_svc
from albl._engine.sweeper import BYTES_PER_ROW, Sweeper
from albl.backends import Backend
from albl.backends.interface import UNSURE, Doubles, Indices, Mask, Singles
from albl.backends.threads import blas_threads

T = TypeVar("T")


class Engine:
    def __init__(
        self,
        pool: Pool,
        estimator: Any,
        classes: list[Label] | None,
        backend: Backend,
        memory_limit: int,
        seed: int,
    ) -> None:
        memory.require(
            BYTES_PER_ROW * pool.size, f"a pool of {pool.size:,} rows", "pass a sample of it"
        )
        self.pool, self.classes, self.backend, self.seed = pool, classes, backend, seed
        self.labeled = Labeled.of({})
        self.model: Model | None = None
        self._memory_limit = memory_limit - pool.copied_bytes
        self.estimator = None if estimator is None else checked_clone(estimator, pool, seed)
        self._trainer: Trainer | None = None
        if estimator is None:
            self._trainer = DefaultSvm(pool)
        elif is_rbf_svc(estimator):
            self._trainer = GivenSvc(self.estimator, pool)
        self._sweeper: Sweeper | None = None
        self._caches: dict[Hashable, Any] = {}

    @property
    def has_kernel(self) -> bool:
        return self._trainer is not None

    def working(self) -> AbstractContextManager[Any]:
        """Limit BLAS for one step. Its idle threads spin, and would starve the native ones."""
        is_native = self._trainer is not None and self.backend.name == "native"
        return blas_threads(1 if is_native else self.backend.threads)

    @cached_property
    def metric(self) -> Rbf:
        """The kernel that says which rows are near each other. No label changes it."""
        weights = self._trainer.metric if self._trainer else self.pool.standard_weights
        return Rbf(self.pool, weights, self.backend)

    def cache(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep a strategy's cache here, since one strategy object may serve many learners."""
        if key not in self._caches:
            self._caches[key] = make()
        cached: T = self._caches[key]
        return cached

    def train(self, labeled: Labeled) -> Model | None:
        """Return a model of any labels, or None if they are too few. The state stays as it is."""
        if len(labeled.classes) < 2:
            return None
        if self._trainer is None:
            fitted = fit_if_ready(self.estimator, self.pool, labeled, self.classes)
            return None if fitted is None else OtherModel(fitted, self.pool, labeled)
        weights = self._trainer.kernel_weights(labeled)
        gram = self.model.gram if isinstance(self.model, KernelModel) else None
        if gram is None or not np.array_equal(weights, gram.kernel.weights):
            gram = Gram(Rbf(self.pool, weights, self.backend))
        return KernelModel(self._trainer, gram, labeled)

    def learn(self, labeled: Labeled) -> None:
        self.labeled, self.model = labeled, self.train(labeled)

    @property
    def fitted(self) -> Model:
        if self.model is not None:
            return self.model
        known = len(self.labeled.classes)
        raise NotFittedError(
            f"there is no model yet: it needs labels of two classes, and has {known}"
            if known < 2
            else f"there is no model yet: {type(self.estimator).__name__} needs more labels"
        )

    def predictions(self, rows: Indices | None = None) -> Indices:
        """Return the classes of many rows, or of the pool, from the sweep that queries share."""
        model = self.fitted
        if not isinstance(model, KernelModel):
            return model.predict(np.arange(self.pool.size) if rows is None else rows)
        swept = self._current_sweeper().svm(model).predicted
        classes = (swept if rows is None else swept[rows]).astype(np.int64)
        unsure = np.flatnonzero(classes == UNSURE)
        classes[unsure] = model.predict(unsure if rows is None else rows[unsure])
        return classes

    def least_certain(self, available: Mask) -> int:
        return int(self.least_certain_rows(available, 1)[0])

    def least_certain_rows(self, available: Mask, count: int) -> Indices:
        kernels = self.backend.kernels
        return select.lowest(kernels, *self._margin_bounds(), available, self.seed, count)

    def best_for_quire(self, available: Mask, regularization: float) -> int:
        state = self._current_sweeper().quire(self.fitted, regularization)
        (row,) = select.lowest(
            self.backend.kernels, state.bounds, state.exact, available, self.seed
        )
        return int(row)

    def _margin_bounds(self) -> tuple[Singles, Callable[[Indices], Doubles]]:
        """Return a lower bound on every margin, and a function for exact ones."""
        model = self.fitted
        if isinstance(model, KernelModel):
            return self._current_sweeper().svm(model).bounds, model.margins
        margins = model.pool_margins
        return select.bounds_below(margins), lambda rows: margins[rows]

    def _current_sweeper(self) -> Sweeper:
        own = self.model.gram if isinstance(self.model, KernelModel) else None
        if self._sweeper is None or own not in (None, self._sweeper.gram):
            self._sweeper = None  # Free the old block first.
            self._sweeper = Sweeper(own or Gram(self.metric), self._memory_limit)
        return self._sweeper
