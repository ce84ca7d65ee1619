"""Tags as scikit-learn's metrics take them: 0 or 1 in a column for each tag of the data set."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

_SURE = 1e30  # A decision value; the metrics refuse infinity.


def indicator_matrix(labels: Collection[frozenset[Any]], tags: Sequence[Any]) -> NDArray[np.int64]:
    column_of = {tag: column for column, tag in enumerate(tags)}
    rows = np.repeat(np.arange(len(labels)), list(map(len, labels)))
    matrix = np.zeros((len(labels), len(tags)), np.int64)
    matrix[rows, [column_of[tag] for label in labels for tag in label]] = 1
    return matrix


class AllTags(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A ``model`` of the ``known`` tags, with a column for each of all ``tags``.

    The others are never predicted. Without a model, the known ones always are.
    """

    def __init__(self, tags: Sequence[Any], model: Any, known: Sequence[Any]) -> None:
        self.tags, self.model, self.known = tags, model, known
        self.classes_ = np.array(tags)

    def predict(self, X: Any) -> NDArray[Any]:
        return self._widened("predict", X, absent=0).astype(np.int64)

    @available_if(lambda self: self.model is None or hasattr(self.model, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[Any]:
        return self._widened("predict_proba", X, absent=0)

    @available_if(lambda self: hasattr(self.model, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> NDArray[Any]:
        return self._widened("decision_function", X, absent=-_SURE).clip(-_SURE, _SURE)

    def _widened(self, method: str, X: Any, absent: float) -> NDArray[np.float64]:
        values = np.full((X.shape[0], len(self.tags)), absent, np.float64)
        columns = self.classes_.searchsorted(np.array(self.known, self.classes_.dtype))
        values[:, columns] = 1 if self.model is None else getattr(self.model, method)(X)
        return values
