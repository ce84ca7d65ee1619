"""The default model as a scikit-learn estimator."""

from collections import defaultdict
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from albl import backends
from albl._data.features import Features, as_matrix, row_keys
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._memory import Room
from albl._models.default.family import Family
from albl._models.default.layout import Layout, layout_of
from albl._models.default.mixture import Mixture
from albl._models.default.parts import geometry_of
from albl._models.default.plan import Plan
from albl._tasks.classes import Classes
from albl.backends.interface import Array, Doubles, Indices

_FORMAT = 3
NUMPY = backends.load("numpy", 1)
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
    sharpness_: Doubles

    def fit(self, X: Any, y: Any, *, _layout: Layout | None = None) -> Self:
        X, y = validate_data(self, X, y, **_NUMBERS)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("a classifier needs labels of two classes, and y has one class")
        whole, task = Segment.of(as_matrix(X)), Classes(classes)
        rows = _without_copies(whole.features, codes)
        labeled, plan = Labeled(rows, task, codes[rows]), Plan(whole.features)
        family = Family(whole, geometry_of(plan, _layout, NUMPY), Room(0))
        trained = family.train(labeled, len(labeled))
        self.classes_, self.mixture_ = classes, trained.mixture
        self.sharpness_ = trained.calibration(
            labeled, self.mixture_.values_of(family.sample.features)
        )
        return self

    @property
    def trust_(self) -> dict[str, float]:
        check_is_fitted(self)
        names, trust = self.mixture_.names, self.mixture_.trust
        return {names[at]: float(trust[at]) for at in np.argsort(-trust, kind="stable")}

    def decision_function(self, X: Any) -> Doubles:
        """Return a score for each row and class; for two classes, the lead of the second."""
        values = self._values(X)
        return np.asarray(values[0] if len(values) == 1 else values.T)

    def predict(self, X: Any) -> Array:
        values = self._values(X)
        return self.classes_[Classes(self.classes_).verdict(values, NUMPY).predictions]

    def predict_proba(self, X: Any) -> Doubles:
        values = self._values(X)
        return Classes(self.classes_).probabilities(values, self.sharpness_)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self), format=_FORMAT)
        return state | {"mixture_": self.mixture_.state()} if "mixture_" in state else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (version := state.pop("format")) > _FORMAT:
            raise ValueError(
                f"the model was pickled in format version {version}, and this release reads "
                f"versions up to {_FORMAT}; upgrade albl"
            )
        if "mixture_" in state:
            state["mixture_"] = Mixture.of(state["mixture_"], NUMPY)
        self.__dict__.update(state)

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
    for row, key in enumerate(row_keys(features.data)):
        copies[key].append(row)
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


def estimator_of(mixture: Mixture, sharpness: Doubles, classes: Array, pool: Pool) -> Pipeline:
    """Return a learner's mixture as a fitted estimator of raw rows."""
    classifier = Classifier()
    classifier.mixture_, classifier.sharpness_ = Mixture.of(mixture.state(), NUMPY), sharpness
    classifier.classes_, classifier.n_features_in_ = classes, pool.width
    if pool.encoder:
        return TablePipeline(make_pipeline(pool.encoder, classifier).steps)
    names = getattr(pool.raw, "columns", None)
    if names is not None and all(isinstance(name, str) for name in names):
        classifier.feature_names_in_ = np.asarray(names, object)
    return make_pipeline(classifier)
