"""Checking and fitting the user's scikit-learn estimator."""

import logging
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator

from albl._data.pool import Pool
from albl._labels.labeled import Label, Labeled
from albl._models import outputs
from albl._models.feeds import Feed, feeds_for
from albl._models.fitting import clone_for, cloned, fit_quietly
from albl._models.neural import is_network
from albl._models.numbered import NumberedLabels
from albl._models.outputs import WrongOutput
from albl._models.tagger import Tagger
from albl._models.wrapper import name_of
from albl._tasks.classes import Classes
from albl.backends.interface import Array

_TRIAL_ROWS = 200
_ROWS_TRIED = 5


def checked_clone(estimator: Any, pool: Pool, seed: int, task: str) -> Any:
    """Return a clone whose unset seeds are set, so that a run can be repeated and resumed."""
    _check_kind(estimator, task)
    own = cloned(estimator)
    for key, value in own.get_params().items():
        parameter = key.rpartition("__")[2]
        if parameter == "random_state" and value is None:
            own.set_params(**{key: seed % 2**32})
        elif parameter == "decision_function_shape" and value == "ovo":
            own.set_params(**{key: "ovr"})  # A margin needs a value per class.
    if is_network(own):
        return own
    # scikit-learn checks parameters only in fit, with an error that is of both these types.
    # Any other failure may come from the made-up labels.
    tried = Tagger(own) if task == "tags" else own
    error = _trial(tried, pool, feeds_for(pool)[0], _made_up(tried, None), rows=10)
    if isinstance(error, ValueError) and isinstance(error, TypeError):
        raise ValueError(f"estimator is invalid: {error}") from error
    return own


def _check_kind(estimator: Any, task: str) -> None:
    if isinstance(estimator, type):
        raise TypeError(f"estimator must be an instance: write {estimator.__name__}()")
    name = type(estimator).__name__
    kind, is_kind = (
        ("regressor", is_regressor) if task == "number" else ("classifier", is_classifier)
    )
    # CatBoost's are estimators without being a BaseEstimator.
    is_estimator = hasattr(estimator, "__sklearn_tags__") and hasattr(estimator, "get_params")
    if not (is_estimator and is_kind(estimator)):
        is_other = task != "number" and is_estimator and is_regressor(estimator)
        hint = "; for numbers, pass task='number'" * is_other
        raise TypeError(f"estimator must be a scikit-learn {kind}, and {name} is not one{hint}")
    has_scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if not (has_scores or task == "number"):
        raise TypeError(f"estimator {name} has neither predict_proba nor decision_function")
    if task == "tags" and isinstance(estimator, FrozenEstimator):
        raise TypeError("a FrozenEstimator cannot serve task='tags': its columns name no tags")


def feed_for(estimator: Any, pool: Pool, declared: list[Label] | None) -> Feed:
    """Return the first shape of the pool's rows on which the estimator can be trained."""
    feeds = feeds_for(pool)
    if len(feeds) == 1:
        return feeds[0]
    # A table's few gaps decide whether an estimator can take it.
    gaps = () if pool.row_shape else np.unique(pool.raw.isna().to_numpy().argmax(axis=0))
    classes, taken = _made_up(estimator, declared), []
    for feed in feeds:
        if (error := _trial(estimator, pool, feed, classes, _TRIAL_ROWS, gaps)) is None:
            if feed.is_encoded and feed != feeds[0]:
                rows = "flat rows" if pool.row_shape else "the library's features of the table"
                logging.getLogger("albl").info("%s gets %s", name_of(estimator), rows)
            return feed
        if isinstance(error, WrongOutput):
            taken.append(feed)
    return [*taken, *feeds][0]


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
        return _fit_and_try(estimator, examples, y[labeled.by_row], declared or [])
    except (ValueError, IndexError) as error:
        classes = _made_up(estimator, declared or labeled.classes.tolist())
        counts = np.bincount(
            labeled.task.strata(labeled.codes), minlength=len(classes) * has_classes
        )
        is_early = counts.min() < _TRIAL_ROWS // 2
        if is_early and _trial(estimator, pool, feed, classes, _TRIAL_ROWS, labeled.rows) is None:
            return None
        if isinstance(error, WrongOutput):
            raise
        hint = (
            ". It takes neither the table nor the library's features, which are sparse for text; "
            "give a Pipeline that encodes it, or estimator=None"
        )
        raise ValueError(
            f"estimator {name_of(estimator)} cannot be trained on the labelled rows: "
            f"{str(error).rstrip('.')}{hint if pool.encoder else ''}"
        ) from error


def _made_up(estimator: Any, classes: list[Label] | None) -> Array:
    """Return labels that a trial can repeat."""
    if isinstance(estimator, Tagger):
        return np.array([[1, 0], [0, 1], [1, 1]])
    return np.arange(1.0, 8.0) if is_regressor(estimator) else np.array(classes or [0, 1])


def _fit_and_try(estimator: Any, X: Any, y: Array, declared: list[Label]) -> Any:
    first = X.iloc[:_ROWS_TRIED] if isinstance(X, pd.Series) else X[:_ROWS_TRIED]
    with np.errstate(all="ignore"):  # One label per class gives many a variance of 0 / 0.
        if isinstance(estimator, Tagger):
            (fitted := cloned(estimator).fit(X, y)).predict(first)
        elif is_regressor(estimator):
            outputs.numbers_of(fitted := fit_quietly(cloned(estimator), X, y), first)
        else:
            fitted = _fit_classifier(estimator, X, y, declared, first)
    return fitted


def _fit_classifier(estimator: Any, X: Any, y: Array, declared: list[Label], first: Any) -> Any:
    """Return it fitted in the first way that suits it."""
    present, errors = np.unique(y), list[Exception]()
    lacking = None
    for candidate in _ways_to_label(estimator, present, declared, errors):
        try:
            fitted = fit_quietly(candidate, X, y)
            own = _try_classifier(fitted, first, present, declared)
        except Exception as error:
            errors.append(error)
        else:
            if {*present.tolist()} <= {*own.tolist()}:
                return fitted
            lacking = fitted  # CatBoost, for one, takes "1" and "01" for one class.
    if lacking is not None:
        return lacking
    raise next((error for error in errors if isinstance(error, WrongOutput)), errors[-1])


def _ways_to_label(
    estimator: Any, present: Array, declared: list[Label], errors: list[Exception]
) -> Iterator[Any]:
    """Yield clones to try in turn, given the ``errors`` of the earlier ones."""
    yield clone_for(estimator, present)
    if isinstance(estimator, NumberedLabels):
        return
    # XGBoost, for one, takes only the labels 0 to k - 1.
    if present.dtype.kind != "i" or present.tolist() != list(range(len(present))):
        yield NumberedLabels(clone_for(estimator, present))
    # It may have an output for each class, whichever it has seen.
    if len(declared) > len(present) and any(isinstance(one, WrongOutput) for one in errors):
        yield NumberedLabels(cloned(estimator), declared)


def _try_classifier(fitted: Any, first: Any, present: Array, declared: list[Label]) -> Array:
    """Check its answers for a few rows, and return its classes."""
    own = outputs.classes_of(fitted, present)
    if unknown := {*own.tolist()}.difference(present.tolist(), declared):
        raise ValueError(
            f"it keeps a class that no row has, {min(unknown)!r}, so it does not learn"
        )
    outputs.margins_of(fitted, first, own)
    outputs.codes_of(fitted, first, np.sort(own))
    return own


def _trial(
    estimator: Any, pool: Pool, feed: Feed, classes: Any, rows: int, including: Any = ()
) -> Exception | None:
    """Fit on made-up labels, and return what went wrong."""
    spread = np.linspace(0, pool.size - 1, max(rows, 10 * len(classes)))  # Rows may repeat.
    sample = np.concatenate([spread, including]).astype(np.int64)
    try:
        with warnings.catch_warnings(action="ignore"):
            y = classes[np.arange(len(sample)) % len(classes)]
            _fit_and_try(estimator, feed(pool.take(sample)), y, [])
    except Exception as error:
        return error
    return None
