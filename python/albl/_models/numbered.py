"""A wrapper for classifiers that take only the labels 0 to k - 1. Pickled models name it."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from albl._models.fitting import cloned, fit_quietly
from albl._models.outputs import codes_of
from albl._models.wrapper import Wrapper
from albl.backends.interface import Indices


class NumberedLabels(ClassifierMixin, Wrapper):  # type: ignore[misc]
    """Train ``estimator`` on the labels' positions in ``classes_``, and predict the labels.

    ``classes`` are further ones for which it has outputs, even while no row has them.
    """

    classes: Any = None  # Older pickles lack it.

    def __init__(self, estimator: Any, classes: Any = None) -> None:
        self.estimator, self.classes = estimator, classes

    def fit(self, X: Any, y: Any) -> Self:
        self.estimator_ = fit_quietly(cloned(self.estimator), X, self._numbered(y))
        return self

    def predict(self, X: Any) -> Any:
        return self.classes_[codes_of(self.estimator_, X, np.arange(len(self.classes_)))]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(X)

    def _numbered(self, y: Any) -> Indices:
        if np.ndim(y) != 1:
            raise ValueError(f"y must have one label for each row, but its shape is {np.shape(y)}")
        self.classes_ = np.unique(y if self.classes is None else np.append(y, self.classes))
        return np.asarray(self.classes_.searchsorted(y), np.int64)
