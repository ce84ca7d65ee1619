"""A direct path for scikit-learn's linear classifiers: one product with the pool."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from albl._data.features import CELLS_IN_CACHE, Features
from albl._data.segment import Segment
from albl._scan.columns import SINGLE_EPS
from albl._scan.scanner import Margins, Scanner
from albl.backends.interface import Array, Doubles, Singles

# Exactly these: a subclass may predict in its own way.
_LINEAR = (
    LinearDiscriminantAnalysis,
    LinearSVC,
    LogisticRegression,
    Perceptron,
    RidgeClassifier,
    SGDClassifier,
)
_TILE_ROWS = 2**15


class LinearMargins(Margins):
    """The gap between the two highest values, or with ``has_softmax`` between their chances."""

    def __init__(
        self, weights: Doubles, intercepts: Doubles, has_softmax: bool, own: Margins
    ) -> None:
        super().__init__()
        self._weights, self._intercepts = weights, intercepts
        self._has_softmax, self._own = has_softmax, own

    def predict(self, segment: Segment) -> Array:
        return self._own.predict(segment)

    def scores(self, segment: Segment) -> Doubles:
        features, scores = segment.features, np.empty(segment.size)
        for part in features.parts(_TILE_ROWS):
            values = self._values(features, part, np.float64)
            gaps = _gaps(values)
            if self._has_softmax:
                totals = np.exp(values - values.max(axis=0)).sum(axis=0)
                gaps = -np.expm1(-gaps) / (totals if len(values) > 1 else 1 + np.exp(-gaps))
            scores[part] = gaps
        return scores

    def bounds(self, scanner: Scanner) -> Singles:
        return scanner.cache(
            LinearMargins,
            lambda: (self.token, self._bounds(scanner)),
            lambda kept: kept[0] == self.token,
        )[1]

    def _bounds(self, scanner: Scanner) -> Singles:
        features = scanner.segment.features
        largest = scanner.cache(_largest_values, lambda: _largest_values(features), lambda _: True)
        size = (np.abs(self._weights) @ largest + np.abs(self._intercepts)).max()
        dtype = features.dtype if size < 1e30 else np.float64
        error = 2 * (4 + features.cells_per_row**0.5) * float(np.finfo(dtype).eps) * float(size)
        others, bounds = max(len(self._weights) - 1, 1), np.empty(features.size, np.float32)
        for part in features.parts(_TILE_ROWS):
            gaps = np.clip(_gaps(self._values(features, part, dtype)) - error, 0, 1e30)
            if self._has_softmax:  # At worst, every other class is level with the second.
                gaps = np.tanh(gaps / 2)
                gaps = 2 * gaps / (1 + others + (1 - others) * gaps) if others > 1 else gaps
            bounds[part] = gaps * (1 - 16 * others * SINGLE_EPS)
        return bounds

    def _values(self, features: Features, part: slice, dtype: Any) -> Array:
        """Return decision functions x rows."""
        values = self._weights.astype(dtype) @ features.tile(part, dtype).T
        return np.asarray(values + self._intercepts.astype(dtype)[:, None])


def is_linear(estimator: Any) -> bool:
    *before, last = _steps(estimator)
    return type(last) in _LINEAR and all(type(step) is StandardScaler for step in before)


def _steps(estimator: Any) -> list[Any]:
    return [step for _, step in estimator.steps] if type(estimator) is Pipeline else [estimator]


def direct(fitted: Any, own: Margins, examples: Segment) -> Margins:
    """Return the direct path to the estimator's own margins if there is one, and else those."""
    if not is_linear(fitted):
        return own
    *before, last = _steps(fitted)
    coefficients = last.coef_.toarray() if sparse.issparse(last.coef_) else last.coef_
    weights = np.atleast_2d(coefficients).astype(np.float64)
    intercepts = np.zeros(len(weights)) + last.intercept_
    for scaler in reversed(before):
        weights = weights / scaler.scale_ if scaler.with_std else weights
        intercepts = intercepts - weights @ scaler.mean_ if scaler.with_mean else intercepts
    margins = LinearMargins(weights, intercepts, hasattr(last, "predict_proba"), own)
    # Some settings give other probabilities than a softmax does.
    agrees = np.allclose(margins.scores(examples), own.scores(examples), rtol=1e-4, atol=1e-5)
    return margins if agrees else own


def _gaps(values: Array) -> Array:
    if len(values) == 1:
        return np.asarray(np.abs(values[0]))
    first, second = values[0], np.full_like(values[0], -np.inf)
    for other in values[1:]:
        first, second = np.maximum(first, other), np.maximum(second, np.minimum(first, other))
    return np.asarray(first - second)


def _largest_values(features: Features) -> Doubles:
    if features.is_sparse:
        return np.asarray(abs(features.data).max(axis=0).toarray()).ravel()
    largest = np.zeros(features.width)
    for part in features.parts(cells=CELLS_IN_CACHE):
        largest = np.maximum(largest, np.abs(features.tile(part, features.dtype)).max(axis=0))
    return largest
