"""SVMs that train on the Gram matrix, and so take the native path."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn import config_context
from sklearn.base import clone
from sklearn.svm import SVC

from albl._data.examples import Examples
from albl._data.features import TILE_CELLS, slices
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._models.base import Model, Verdict
from albl._models.estimators import clone_for, fit_quietly, probabilities_of
from albl._models.gram_svc import ON_GRAM, GramSvc
from albl._rbf.centres import Centres
from albl._rbf.decision import DecisionFunction
from albl._rbf.gram import Gram
from albl._rbf.kernel import Rbf
from albl._scan.rbf_margins import RbfMargins
from albl.backends import Backend
from albl.backends.interface import Doubles, Mask

_RIDGE = 0.3
_MOST_LABELS_FOR_RIDGE = 500  # Its cost is cubic, and by then the SVM is the better judge.


class SvmModel(Model):
    """An SVM, evaluated in float64 from the features."""

    gram: Gram
    margins: RbfMargins

    def __init__(
        self, labeled: Labeled, gram: Gram, margins: RbfMargins, fit_estimator: Callable[[], Any]
    ) -> None:
        self.labeled, self.gram, self.margins = labeled, gram, margins
        self._fit_estimator = fit_estimator

    @cached_property
    def correct(self) -> Mask:  # type: ignore[override]
        gram, decision = self.gram.matrix(self.margins.centres), self.margins.decision
        step = max(1, TILE_CELLS // 4 // (len(gram) + 3 * len(decision.intercepts)))
        classes = [decision.classify(gram[:, part])[0] for part in slices(len(gram), step)]
        return np.equal(np.concatenate(classes), self.labeled.codes)

    def probabilities(self, segment: Segment) -> Doubles:
        return probabilities_of(self._fitted, segment)

    def verdict(self, sample: Segment) -> Verdict:
        return Verdict(*self.margins.decision.classify(self.margins.centres.values_on(sample)))

    def class_scores(self, sample: Segment) -> Doubles | None:
        """Return a second opinion: kernel ridge regression without an intercept.

        On few labels an SVM's intercept favours the commonest class, and its margin is large just
        where that makes it wrong.
        """
        if len(self.labeled) > _MOST_LABELS_FOR_RIDGE:
            return None
        return self._ridge_weights.T @ self.margins.centres.values_on(sample)

    @cached_property
    def _ridge_weights(self) -> Doubles:
        count = len(self.labeled.classes)
        targets = (self.labeled.codes[:, None] == np.arange(count)) - 1 / count
        gram = self.gram.matrix(self.margins.centres) + _RIDGE * np.eye(len(targets))
        factor = cho_factor(gram, check_finite=False)
        return np.asarray(cho_solve(factor, targets, check_finite=False))

    @cached_property
    def _fitted(self) -> Any:
        return self._fit_estimator()

    def _as_estimator(self) -> Any:
        return self._fitted


class SvmTrainer(ABC):
    needs_blas_threads = False

    def __init__(self, pool: Pool, weights: Doubles, backend: Backend) -> None:
        self._pool = pool
        self.metric, self.nearness_weights = Rbf.for_pool(pool, weights, backend), weights

    def train(self, labeled: Labeled, current: Model | None) -> Model:
        weights, gram = self.kernel_weights(labeled), current.gram if current else None
        if gram is None or not np.array_equal(weights, gram.kernel.weights):
            gram = Gram(self.metric.with_weights(weights))
        examples = Examples.of(self._pool, labeled.rows)
        centres = Centres(gram.kernel, labeled.rows, examples.numbers)
        margins = RbfMargins(centres, self._fit(labeled, gram.matrix(centres)))
        return SvmModel(labeled, gram, margins, self._estimator_maker(labeled, examples))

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
        self._on_gram = GramSvc(**self._svc.get_params() | ON_GRAM)
        if svc.get_params().get("probability") is True:
            self._on_gram.set_params(probability=SVC().probability)

    def _fit(self, labeled: Labeled, gram: Doubles) -> DecisionFunction:
        order, svc = labeled.by_row, self._on_gram
        if isinstance(svc.class_weight, dict):
            svc = clone_for(svc, labeled.classes)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svc.fit(gram.take(order, axis=0).take(order, axis=1), labeled.labels[order])
        return DecisionFunction.of_svc(svc, labeled.codes[order]).reordered(np.argsort(order))

    def _estimator_maker(self, labeled: Labeled, examples: Examples) -> Callable[[], Any]:
        return partial(_fitted_svc, self._svc, labeled, examples)


def _fitted_svc(svc: SVC, labeled: Labeled, examples: Examples) -> Any:
    order = labeled.by_row
    fitted = fit_quietly(
        clone_for(svc, labeled.classes), examples.inputs(order), labeled.labels[order]
    )
    return examples.for_raw_rows(fitted)
