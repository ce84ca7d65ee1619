"""Copying and fitting an estimator, in spite of the habits of its library."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from albl.backends.interface import Array


def cloned(estimator: Any) -> Any:
    """Return a clone, also of CatBoost, which ``clone`` refuses for copying its own settings."""
    try:
        return clone(estimator, safe=False)
    except RuntimeError:
        if isinstance(estimator, list | tuple):  # A pipeline's steps.
            return type(estimator)(map(cloned, estimator))
        settings = {key: cloned(value) for key, value in estimator.get_params(deep=False).items()}
        own = type(estimator)(**settings)
        if isinstance(own, BaseEstimator) and any(
            getattr(own, key) is not value for key, value in settings.items()
        ):
            raise  # Each clone would change the settings further.
        return own


def clone_for(estimator: Any, labels: Array) -> Any:
    """Return a clone without the weights of classes that have not appeared yet."""
    own = cloned(estimator)
    for key, value in own.get_params().items():
        if key.rpartition("__")[2] in ("class_weight", "class_weights") and isinstance(value, dict):
            present = set(labels.tolist())
            own.set_params(**{key: {c: weight for c, weight in value.items() if c in present}})
    return own


def fit_quietly(estimator: Any, X: Any, y: Array) -> Any:
    """Fit without scikit-learn's warning of many classes with few labels: every run starts so.

    CatBoost's refusal of the rows becomes a ValueError, like that of other estimators.
    """
    try:
        if 2 * len(np.unique(y)) <= len(y):
            return estimator.fit(X, y)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
            return estimator.fit(X, y)
    except Exception as error:
        if type(error).__name__ == "CatBoostError":
            raise ValueError(str(error)) from error
        raise
