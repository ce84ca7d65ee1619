"""Checking and fitting the user's scikit-learn estimator."""

import logging
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Label, Labeled
from albl._models.feeds import Feed, feeds_for
from albl._models.numbered import NumberedLabels
from albl._models.tagger import Tagger
from albl._tasks.classes import Classes
from albl.backends.interface import Array, Doubles

_TRIAL_ROWS = 200
ROWS_PER_CALL = 2**14
_AS_GIVEN = Feed()


def checked_clone(estimator: Any, pool: Pool, seed: int, task: str) -> Any:
    """Return a clone whose unset seeds are set, so that a run can be repeated and resumed."""
    if isinstance(estimator, type):
        raise TypeError(f"estimator must be an instance: write {estimator.__name__}()")
    name = type(estimator).__name__
    kind, is_kind = (
        ("regressor", is_regressor) if task == "number" else ("classifier", is_classifier)
    )
    if not (isinstance(estimator, BaseEstimator) and is_kind(estimator)):
        is_other = (
            task != "number" and isinstance(estimator, BaseEstimator) and is_regressor(estimator)
        )
        hint = "; for numbers, pass task='number'" * is_other
        raise TypeError(f"estimator must be a scikit-learn {kind}, and {name} is not one{hint}")
    has_scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if not (has_scores or task == "number"):
        raise TypeError(f"estimator {name} has neither predict_proba nor decision_function")
    own = clone(estimator)
    for key, value in own.get_params().items():
        parameter = key.rpartition("__")[2]
        if parameter == "random_state" and value is None:
            own.set_params(**{key: seed % 2**32})
        elif parameter == "decision_function_shape" and value == "ovo":
            own.set_params(**{key: "ovr"})  # A margin needs a value per class.
    # scikit-learn checks parameters only in fit, with an error that is of both these types.
    # Any other failure may come from the made-up labels.
    tried = Tagger(own) if task == "tags" else own
    error = _trial(tried, pool, feeds_for(pool)[0], _made_up(tried, None), rows=10)
    if isinstance(error, ValueError) and isinstance(error, TypeError):
        raise ValueError(f"estimator is invalid: {error}") from error
    return own


def fit_quietly(estimator: Any, X: Any, y: Array) -> Any:
    """Fit without scikit-learn's warning of many classes with few labels: every run starts so."""
    if 2 * len(np.unique(y)) <= len(y):
        return estimator.fit(X, y)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes is greater than 50%")
        return estimator.fit(X, y)


def clone_for(estimator: Any, labels: Array) -> Any:
    """Return a clone without the weights of classes that have not appeared yet."""
    own = clone(estimator)
    for key, value in own.get_params().items():
        if key.rpartition("__")[2] == "class_weight" and isinstance(value, dict):
            present = set(labels.tolist())
            own.set_params(**{key: {c: weight for c, weight in value.items() if c in present}})
    return own


def feed_for(estimator: Any, pool: Pool, declared: list[Label] | None) -> Feed:
    """Return the first shape of the pool's rows on which the estimator can be trained."""
    feeds = feeds_for(pool)
    if len(feeds) == 1:
        return feeds[0]
    # A table's few gaps decide whether an estimator can take it.
    gaps = pool.raw.isna().to_numpy().argmax(axis=0)
    classes = _made_up(estimator, declared)
    for feed in feeds:
        if _trial(estimator, pool, feed, classes, _TRIAL_ROWS, np.unique(gaps)) is None:
            if feed.is_encoded and feed != feeds[0]:
                name = type(estimator).__name__
                logging.getLogger("albl").info("%s gets the library's features of the table", name)
            return feed
    return feeds[0]


def fit_if_ready(
    estimator: Any,
    examples: Any,
    labeled: Labeled,
    pool: Pool,
    feed: Feed,
    declared: list[Label] | None,
) -> Any | None:
    """Return a fitted clone, or None if the estimator needs more labels, as 5-NN does with two."""
    has_classes = isinstance(labeled.task, Classes)
    y = labeled.labels if has_classes else labeled.codes
    try:
        return _fit_and_try(estimator, examples, y[labeled.by_row])
    except (ValueError, IndexError) as error:
        classes = _made_up(estimator, declared or labeled.classes.tolist())
        counts = np.bincount(
            labeled.task.strata(labeled.codes), minlength=len(classes) * has_classes
        )
        is_early = counts.min() < _TRIAL_ROWS // 2
        if is_early and _trial(estimator, pool, feed, classes, _TRIAL_ROWS, labeled.rows) is None:
            return None
        hint = (
            ". It takes neither the table nor the library's features, which are sparse for text; "
            "give a Pipeline that encodes it, or estimator=None"
        )
        raise ValueError(
            f"estimator {type(estimator).__name__} cannot be trained on the labelled rows: "
            f"{str(error).rstrip('.')}{hint if pool.encoder else ''}"
        ) from error


def margins_of(fitted: Any, X: Any) -> Doubles:
    """Return the gap between the two highest probabilities, or else decision values."""
    has_probabilities = hasattr(fitted, "predict_proba")
    scores = np.asarray(
        fitted.predict_proba(X) if has_probabilities else fitted.decision_function(X)
    )
    if scores.ndim == 1:
        gaps = np.abs(scores)
    else:
        second, first = np.sort(scores, axis=1)[:, -2:].T
        gaps = first - second
    # A model that cannot say, as naive Bayes on equal rows, is wholly unsure.
    return np.asarray(np.nan_to_num(gaps, nan=0.0, posinf=1e38))


def probabilities_of(fitted: Any, segment: Segment, feed: Feed = _AS_GIVEN) -> Doubles:
    if not hasattr(fitted, "predict_proba"):
        raise TypeError(
            "this estimator gives no probabilities; use the default, estimator=None, "
            "or a classifier that has predict_proba"
        )
    parts = (fitted.predict_proba(feed(part)) for part in segment.parts(ROWS_PER_CALL))
    return np.concatenate([np.empty((0, len(fitted.classes_))), *parts])


def _made_up(estimator: Any, classes: list[Label] | None) -> Array:
    """Return labels that a trial can repeat."""
    if isinstance(estimator, Tagger):
        return np.array([[1, 0], [0, 1], [1, 1]])
    return np.arange(1.0, 8.0) if is_regressor(estimator) else np.array(classes or [0, 1])


def _fit_and_try(estimator: Any, X: Any, y: Array) -> Any:
    first = X.iloc[:1] if isinstance(X, pd.Series) else X[:1]
    if isinstance(estimator, Tagger) or is_regressor(estimator):
        with np.errstate(all="ignore"):
            (fitted := clone(estimator).fit(X, y)).predict(first)
        return fitted
    with np.errstate(all="ignore"):  # One label per class gives many a variance of 0 / 0.
        try:
            fitted = fit_quietly(clone_for(estimator, y), X, y)
        except ValueError:  # XGBoost, for one, takes only the labels 0 to k - 1.
            fitted = fit_quietly(NumberedLabels(clone_for(estimator, y)), X, y)
        fitted.predict(first)
        margins_of(fitted, first)
    if unknown := set(np.asarray(getattr(fitted, "classes_", ())).tolist()).difference(y.tolist()):
        raise ValueError(
            f"it keeps a class that no row has, {min(unknown)!r}, so it does not learn"
        )
    return fitted


def _trial(
    estimator: Any, pool: Pool, feed: Feed, classes: Any, rows: int, including: Any = ()
) -> Exception | None:
    """Fit on made-up labels, and return what went wrong."""
    spread = np.linspace(0, pool.size - 1, max(rows, 10 * len(classes)))  # Rows may repeat.
    sample = np.concatenate([spread, including]).astype(np.int64)
    try:
        with warnings.catch_warnings(action="ignore"):
            y = classes[np.arange(len(sample)) % len(classes)]
            _fit_and_try(estimator, feed(pool.take(sample)), y)
    except Exception as error:
        return error
    return None
