"""SVMs that train on the Gram matrix, and so take the native path."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight

from albl._data.examples import Examples
from albl._data.features import TILE_CELLS, slices
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._models import libsvm
from albl._models.base import Model, Trainer
from albl._models.feeds import Feed
from albl._models.fitting import clone_for, fit_quietly
from albl._models.given_estimator import EstimatorMargins
from albl._rbf.centres import Centres
from albl._rbf.decision import DecisionFunction
from albl._rbf.gram import Gram
from albl._rbf.kernel import Rbf
from albl._rbf.ridges import Ridges
from albl._scan.rbf_margins import RbfMargins
from albl._tasks import Verdict
from albl._tasks.classes import class_scores, lead
from albl.backends import Backend
from albl.backends.interface import Array, Doubles

_RIDGE = 0.3
_MOST_LABELS_FOR_RIDGE = 500  # Its cost is cubic, and by then the SVM is the better judge.


class SvmModel(Model):
    """An SVM, evaluated in float64 from the features."""

    kernel: Rbf
    margins: RbfMargins

    def __init__(
        self,
        labeled: Labeled,
        caches: tuple[Gram, Ridges],
        margins: RbfMargins,
        fit_estimator: Callable[[], Any],
    ) -> None:
        self.labeled, self.caches, self.margins = labeled, caches, margins
        self.kernel, self._fit_estimator = margins.centres.kernel, fit_estimator

    def _own_predictions(self) -> Array:
        gram, decision = self.caches[0].matrix(self.margins.centres), self.margins.decision
        step = max(1, TILE_CELLS // 4 // (len(gram) + 3 * len(decision.intercepts)))
        parts = (gram[:, part] for part in slices(len(gram), step))
        return np.concatenate([decision.classify(one, self.kernel.backend)[0] for one in parts])

    def probabilities(self, segment: Segment) -> Doubles:
        return EstimatorMargins(self._fitted, Feed(), self.labeled).probabilities(segment)

    def _verdict(self, sample: Segment) -> Verdict:
        values = self.margins.centres.values_on(sample)
        return self.margins.decision.classify(values, self.kernel.backend)

    def leads(self, sample: Segment) -> Doubles:
        scores, (classes, margins) = self.class_scores(sample), self.verdict(sample)
        return margins if scores is None else lead(scores, classes)

    def class_scores(self, sample: Segment) -> Doubles | None:
        """Return a second opinion: kernel ridge regression without an intercept.

        On few labels an SVM's intercept favours the commonest class, and its margin is large just
        where that makes it wrong.
        """
        if len(self.labeled) > _MOST_LABELS_FOR_RIDGE:
            return None
        return class_scores(self._coefficients.T @ self.margins.centres.values_on(sample))

    @cached_property
    def _coefficients(self) -> Doubles:
        fit = self.caches[1].fit(self.labeled.rows, self.labeled.targets)
        return np.asarray(fit.coefficients[0])

    @cached_property
    def _fitted(self) -> Any:
        return self._fit_estimator()

    def _as_estimator(self) -> Any:
        return self._fitted


class SvmTrainer(Trainer):
    def __init__(self, pool: Pool, weights: Doubles, backend: Backend) -> None:
        super().__init__(pool, backend)
        self.metric = self._nearness = Rbf.for_pool(pool, weights, backend)

    def train(self, labeled: Labeled, current: Model | None) -> Model:
        weights, take = self.kernel_weights(labeled), self._pool.features.take
        if isinstance(current, SvmModel) and np.array_equal(weights, current.kernel.weights):
            kernel, caches = current.kernel, current.caches
        else:
            kernel = self.metric.with_weights(weights)
            caches = Gram(kernel), Ridges.of(kernel, _RIDGE, take)
        examples = Examples.of(self._pool, labeled.rows)
        centres = Centres(kernel, labeled.rows, examples.numbers)
        margins = RbfMargins(centres, self._fit(labeled, caches[0].matrix(centres)))
        return SvmModel(labeled, caches, margins, self._estimator_maker(labeled, examples))

    def kernel_weights(self, labeled: Labeled) -> Doubles:
        """Return the RBF weights for these labels. A change rebuilds the block."""
        return self.metric.weights

    @abstractmethod
    def _fit(self, labeled: Labeled, gram: Doubles) -> DecisionFunction:
        """Train on the Gram matrix, which is in the order of ``labeled.rows``."""

    @abstractmethod
    def _estimator_maker(self, labeled: Labeled, examples: Examples) -> Callable[[], Any]:
        """Return how to fit the same classifier as a scikit-learn estimator of raw rows."""


def is_rbf_svc(estimator: Any) -> bool:
    # A subclass may predict in its own way, and so does break_ties.
    return type(estimator) is SVC and estimator.kernel == "rbf" and not estimator.break_ties


class GivenSvc(SvmTrainer):
    """The user's RBF ``SVC``, with its gamma resolved once, on the pool."""

    def __init__(self, svc: SVC, pool: Pool, backend: Backend) -> None:
        gamma = svc.gamma
        if gamma == "auto":
            gamma = 1 / pool.width
        elif gamma == "scale":
            mean, variance = pool.moments
            spread = variance.mean() + mean.var()
            gamma = 1 / (pool.width * spread) if spread > 1e-200 else 1.0
        super().__init__(pool, np.full(pool.width, float(gamma)), backend)
        self._svc = clone(svc).set_params(gamma=float(gamma))

    def _fit(self, labeled: Labeled, gram: Doubles) -> DecisionFunction:
        order, classes, weights = labeled.by_row, labeled.classes, np.ones(len(labeled.classes))
        if self._svc.class_weight is not None:
            given = clone_for(self._svc, classes).class_weight
            weights = compute_class_weight(given, classes=classes, y=labeled.labels)
        gram = gram.take(order, axis=0).take(order, axis=1)
        return libsvm.solve(self._svc, gram, labeled.codes[order], weights).reordered(
            order.argsort()
        )

    def _estimator_maker(self, labeled: Labeled, examples: Examples) -> Callable[[], Any]:
        return partial(_fitted_svc, self._svc, labeled, examples)


def _fitted_svc(svc: SVC, labeled: Labeled, examples: Examples) -> Any:
    order = labeled.by_row
    fitted = fit_quietly(
        clone_for(svc, labeled.classes), examples.inputs(order), labeled.labels[order]
    )
    return examples.for_raw_rows(fitted)
