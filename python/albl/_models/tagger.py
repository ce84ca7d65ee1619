"""A wrapper by which any classifier learns tags. Pickled models name it."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.metaestimators import available_if

from albl._data.features import dense
from albl._models.fitting import cloned, fit_quietly
from albl._models.numbered import NumberedLabels
from albl._models.outputs import WrongOutput
from albl._models.wrapper import Wrapper
from albl.backends.interface import Array, Doubles


class Tagger(ClassifierMixin, Wrapper):  # type: ignore[misc]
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
            self.estimator_ = fit_quietly(cloned(self.estimator), X, y[:, self.columns_])
        except (TypeError, ValueError):
            # Wrapped, any estimator can be cloned.
            one_for_each = OneVsRestClassifier(NumberedLabels(self.estimator))
            self.estimator_ = one_for_each.fit(X, y[:, self.columns_])
        return self

    def predict(self, X: Any) -> Array:
        return self._among_all("predict", X, self.usual_)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Doubles:
        return self._among_all("predict_proba", X, self.usual_.astype(np.float64))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Doubles:
        sure = np.where(self.usual_, np.inf, -np.inf)
        return self._among_all("decision_function", X, sure)

    def _among_all(self, method: str, X: Any, usual: Array) -> Array:
        own = getattr(self.estimator_, method)(X)
        if isinstance(own, list):  # A forest gives both chances of each tag.
            own = np.column_stack([chances[:, 1] for chances in own])
        if (own := dense(own)).shape[1:] != self.columns_.shape:
            expected = f"a column for each of the {len(self.columns_)} tags that it was trained on"
            raise WrongOutput.of(self, method, expected, f"the shape {own.shape}")
        result = np.tile(usual, (len(own), 1))
        result[:, self.columns_] = own
        return result
