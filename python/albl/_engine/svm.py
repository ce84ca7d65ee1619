"""SVMs that train on the Gram matrix, and so take the native path."""

from typing import Any, Protocol

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from albl._engine.estimators import clone_for, fit_quietly
from albl._engine.labeled import Labeled
from albl._engine.machine import Machine
from albl._engine.pool import Pool
from albl.backends.interface import Doubles


class Trainer(Protocol):
    """All results depend on the pool and the labels alone, so a loaded learner repeats them."""

    metric: Doubles  # RBF weights that need no labels: what "near" means for PSDS.

    def kernel_weights(self, labeled: Labeled) -> Doubles:
        """Return the RBF weights for these labels. A change rebuilds the block."""

    def train(self, labeled: Labeled, gram: Doubles) -> Machine:
        """Train on the Gram matrix, whose lines are in the order of ``labeled.rows``."""

    def standalone(self, labeled: Labeled) -> Any:
        """Return the same classifier as a fitted scikit-learn estimator that takes raw rows."""


def is_rbf_svc(estimator: Any) -> bool:
    # A subclass may predict in its own way, and so does break_ties.
    return type(estimator) is SVC and estimator.kernel == "rbf" and not estimator.break_ties


def fit_on_features(estimator: Any, pool: Pool, labeled: Labeled) -> Any:
    """Fit on the pool's numeric features, and return an estimator that takes raw rows."""
    rows, labels = labeled.rows[labeled.by_row], labeled.labels[labeled.by_row]
    if pool.encoder is None:
        return fit_quietly(estimator, pool.as_given(rows), labels)
    return make_pipeline(pool.encoder, fit_quietly(estimator, pool.features.take(rows), labels))


class GivenSvc:
    """The user's RBF ``SVC``, with its gamma resolved once, on the pool."""

    def __init__(self, svc: SVC, pool: Pool) -> None:
        gamma = svc.gamma
        if gamma == "auto":
            gamma = 1 / pool.width
        elif gamma == "scale":
            mean, variance = pool.moments
            spread = variance.mean() + mean.var()
            gamma = 1 / (pool.width * spread) if spread > 1e-200 else 1.0
        self._pool = pool
        self._svc = clone(svc).set_params(gamma=float(gamma))
        self._on_gram = clone(self._svc).set_params(kernel="precomputed")
        if svc.get_params().get("probability") is True:
            self._on_gram.set_params(probability=SVC().probability)
        self.metric = np.full(pool.width, float(gamma))

    def kernel_weights(self, labeled: Labeled) -> Doubles:
        return self.metric

    def train(self, labeled: Labeled, gram: Doubles) -> Machine:
        order, svc = labeled.by_row, self._on_gram
        if isinstance(svc.class_weight, dict):
            svc = clone_for(svc, labeled.classes)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            fit_quietly(svc, gram.take(order, axis=0).take(order, axis=1), labeled.labels[order])
        return Machine.of_svc(svc, labeled.codes[order]).select(np.argsort(order))

    def standalone(self, labeled: Labeled) -> Any:
        return fit_on_features(clone_for(self._svc, labeled.classes), self._pool, labeled)
