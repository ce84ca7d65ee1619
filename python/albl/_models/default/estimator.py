"""What the default models share as scikit-learn estimators."""

from collections import defaultdict
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from albl import backends
from albl._data.features import Features, as_matrix, row_keys
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._models.default.layout import layout_of
from albl._models.default.mixture import Mixture
from albl.backends.interface import Array, Indices

_FORMAT = 3
NUMBERS = {"accept_sparse": "csr", "dtype": (np.float64, np.float32)}


class MixtureEstimator(BaseEstimator):  # type: ignore[misc]
    """It pickles as plain arrays, which ``docs/formats.md`` describes."""

    mixture_: Mixture
    backend = "native"  # A pickle need not name one.

    def __init__(self, *, backend: str = "native") -> None:
        self.backend = backend

    @property
    def trust_(self) -> dict[str, float]:
        check_is_fitted(self)
        names, trust = self.mixture_.names, self.mixture_.trust
        return {names[at]: float(trust[at]) for at in np.argsort(-trust, kind="stable")}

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
        self.__dict__.update(state)
        if "mixture_" in state:
            self.mixture_ = Mixture.of(state["mixture_"], self._backend)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def _backend(self) -> backends.Backend:
        """One thread, since scikit-learn runs several estimators side by side."""
        try:
            return backends.load(self.backend, 1)
        except ImportError:  # A model that is handed on needs no compiled module.
            return backends.load("numpy", 1)

    def _rows(self, X: Any) -> Segment:
        check_is_fitted(self)
        return Segment.of(as_matrix(validate_data(self, X, reset=False, **NUMBERS)))


def without_copies(features: Features, codes: Array) -> Indices:
    """Return one of each set of equal rows, or all of it if their labels differ.

    A copy, as in a bootstrap, would give away the label of a row that is held out.
    """
    copies = defaultdict(list)
    for row, key in enumerate(row_keys(features.data)):
        copies[key].append(row)
    kept = (rows if (codes[rows] != codes[rows[0]]).any() else rows[:1] for rows in copies.values())
    return np.sort(np.concatenate(list(kept)))


class TablePipeline(Pipeline):  # type: ignore[misc]
    """A default model, after any encoder. From a table's it learns which features are which."""

    def fit(self, X: Any, y: Any = None, **params: Any) -> "TablePipeline":
        has_layout = len(self) == 2 and not isinstance(self[0], FunctionTransformer)
        if params or not (has_layout and isinstance(self[-1], MixtureEstimator)):
            super().fit(X, y, **params)
            return self
        features = self[0].fit_transform(X)
        self[-1].fit(features, y, _layout=layout_of(self[0]))
        return self

    @available_if(lambda self: hasattr(self[-1], "predict_interval"))  # type: ignore[untyped-decorator]
    def predict_interval(self, X: Any, level: float = 0.9) -> Any:
        return self[-1].predict_interval(self[:-1].transform(X) if len(self) > 1 else X, level)


def for_raw_rows(estimator: MixtureEstimator, pool: Pool) -> Pipeline:
    """Return a learner's model as an estimator of rows like the pool's."""
    estimator.n_features_in_ = pool.width
    if first_step := pool.transformer:
        return TablePipeline(make_pipeline(first_step, estimator).steps)
    names = getattr(pool.raw, "columns", None)
    if names is not None and all(isinstance(name, str) for name in names):
        estimator.feature_names_in_ = np.asarray(names, object)
    return TablePipeline(make_pipeline(estimator).steps)
