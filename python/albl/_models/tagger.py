"""A wrapper by which any classifier learns tags. Pickled models name it."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.metaestimators import available_if

from albl._data.features import dense
from albl.backends.interface import Array, Doubles


class Tagger(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Train ``estimator`` on an indicator matrix, or else a copy of it for each tag.

    Many classifiers refuse a tag that all labelled rows have, or none. Such a tag is kept from
    them, and is predicted as it was given.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        y = dense(y).astype(np.int64)
        self.classes_, self.usual_ = np.arange(y.shape[1]), y[0]
        varying = np.flatnonzero(np.ptp(y, axis=0))
        self.columns_ = np.resize(varying, max(len(varying), 2))  # One column would be classes.
        try:
            self.estimator_ = clone(self.estimator).fit(X, y[:, self.columns_])
        except ValueError:
            self.estimator_ = OneVsRestClassifier(self.estimator).fit(X, y[:, self.columns_])
        return self

    def predict(self, X: Any) -> Array:
        return self._among_all(self.estimator_.predict(X), self.usual_)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Doubles:
        return self._among_all(self.estimator_.predict_proba(X), self.usual_.astype(np.float64))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Doubles:
        sure = np.where(self.usual_, np.inf, -np.inf)
        return self._among_all(self.estimator_.decision_function(X), sure)

    def _among_all(self, own: Any, usual: Array) -> Array:
        if isinstance(own, list):  # A forest gives both chances of each tag.
            own = np.column_stack([chances[:, 1] for chances in own])
        result = np.tile(usual, (own.shape[0], 1))
        result[:, self.columns_] = dense(own)
        return result
