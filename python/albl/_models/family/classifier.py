"""The default model as a scikit-learn estimator."""

from collections import defaultdict
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from albl import backends
from albl._data.features import Features, as_matrix
from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._models.family.embedded import geometry_of
from albl._models.family.fitting import chosen_members, fitted, has_too_many, projected
from albl._models.family.kernels import Kernels
from albl._models.family.layout import Layout, layout_of
from albl._models.family.mixture import Mixture
from albl._models.family.projection import Projection, centres_among
from albl._models.family.ridges import Ridges
from albl._rbf.decision import leaders
from albl.backends.interface import Array, Doubles, Indices

_NUMBERS = {"accept_sparse": "csr", "dtype": (np.float64, np.float32)}


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A family of kernel ridge regressions, each trusted as far as it predicts held-out labels.

    It has no settings, and the features need no scaling or clipping. It runs on NumPy alone.

    Attributes
    ----------
    classes_
        The classes, sorted.
    trust_
        Each member's share in the scores, by its name, highest first.
    """

    classes_: Array
    mixture_: Mixture

    def fit(self, X: Any, y: Any, *, _layout: Layout | None = None) -> Self:
        X, y = validate_data(self, X, y, **_NUMBERS)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("a classifier needs labels of two classes, and y has one class")
        whole, backend = Segment.of(as_matrix(X)), backends.load("numpy", 1)
        rows = _without_copies(whole.features, codes)
        labeled, geometry = Labeled(rows, codes[rows], classes), geometry_of(whole, _layout)
        kernels, self.classes_ = Kernels(chosen_members(geometry, labeled, backend)), classes
        if has_too_many(labeled):
            projection = Projection(kernels, *centres_among(labeled, len(y)), geometry.rows)
            self.mixture_ = projected(geometry, projection, labeled)
        else:
            self.mixture_ = fitted(geometry, Ridges(kernels, backend), labeled)[0]
        return self

    @property
    def trust_(self) -> dict[str, float]:
        check_is_fitted(self)
        members, trust = self.mixture_.kernels.members, self.mixture_.trust
        return {members[at].name: float(trust[at]) for at in np.argsort(-trust, kind="stable")}

    def decision_function(self, X: Any) -> Doubles:
        """Return a score for each row and class; for two classes, the lead of the second."""
        values = self._values(X)
        return np.asarray(values[0] if len(values) == 1 else values.T)

    def predict(self, X: Any) -> Array:
        codes = leaders(self._values(X))[0]
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> Doubles:
        values = self._values(X)
        return self.mixture_.probabilities(values)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _values(self, X: Any) -> Doubles:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_NUMBERS)
        return self.mixture_.values_of(Features(as_matrix(X)))


def _without_copies(features: Features, codes: Indices) -> Indices:
    """Return one of each set of equal rows, or all of it if their labels differ.

    A copy, as in a bootstrap, would give away the label of a row that is held out.
    """
    copies = defaultdict(list)
    for row in range(features.size):
        line = features.tile(slice(row, row + 1))
        arrays = (line.indices, line.data) if features.is_sparse else (line,)
        copies[b"".join(array.tobytes() for array in arrays)].append(row)
    kept = (rows if np.ptp(codes[rows]) else rows[:1] for rows in copies.values())
    return np.sort(np.concatenate(list(kept)))


class TablePipeline(Pipeline):  # type: ignore[misc]
    """A table's encoder and a ``Classifier``, which learns from it which features are which."""

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        if params or len(self) != 2 or not isinstance(self[-1], Classifier):
            super().fit(X, y, **params)
            return self
        features = self[0].fit_transform(X)
        self[-1].fit(features, y, _layout=layout_of(self[0]))
        return self


def estimator_of(
    mixture: Mixture, classes: Array, width: int, names: pd.Index | None, encoder: Any
) -> Pipeline:
    """Return a learner's mixture as a fitted estimator of raw rows."""
    classifier = Classifier()
    classifier.classes_, classifier.mixture_, classifier.n_features_in_ = classes, mixture, width
    if names is not None and all(isinstance(name, str) for name in names):
        classifier.feature_names_in_ = np.asarray(names, object)
    if encoder is None:
        return make_pipeline(classifier)
    return TablePipeline(make_pipeline(encoder, classifier).steps)
