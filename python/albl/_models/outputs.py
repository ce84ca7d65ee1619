"""What a user's estimator answers, checked."""

import reprlib
from contextlib import suppress
from typing import Any

import numpy as np

from albl._models.wrapper import name_of
from albl.backends.interface import Array, Doubles, Indices

_ROUNDING = 1e-4
_CLASSES_SHOWN = 8


class WrongOutput(ValueError):
    @classmethod
    def of(cls, fitted: Any, method: str, expected: str, found: str) -> "WrongOutput":
        return cls(f"{name_of(fitted)}.{method} must return {expected}, but it returned {found}")


def classes_of(fitted: Any, usual: Any) -> Array:
    """Return the classes for which its columns stand. Their order is its own affair."""
    return np.asarray(getattr(fitted, "classes_", usual))


def codes_of(fitted: Any, X: Any, classes: Array) -> Indices:
    """Return the position of each row's predicted class among these sorted ones."""
    predicted = _one_for_each_row(fitted, X, "class")
    is_known = np.zeros(len(predicted), bool)
    with suppress(TypeError):  # They cannot even be compared.
        codes = classes.searchsorted(predicted).clip(max=len(classes) - 1)
        is_known = classes[codes] == predicted
    if not is_known.all():
        expected, found = f"one of {_listed(classes)}", predicted[~is_known].tolist()[0]
        raise WrongOutput.of(fitted, "predict", expected, repr(found))
    return np.asarray(codes)


def numbers_of(fitted: Any, X: Any) -> Doubles:
    numbers = _as_numbers(_one_for_each_row(fitted, X, "number"), fitted, "predict")
    if len(wrong := numbers[~np.isfinite(numbers)]):
        raise WrongOutput.of(fitted, "predict", "finite numbers", str(wrong[0]))
    return numbers.astype(np.float64)


def chances_of(fitted: Any, X: Any, classes: Array, has_spare_columns: bool = False) -> Doubles:
    """Return rows x classes. NaN is allowed: the model cannot say."""
    chances = _as_numbers(fitted.predict_proba(X), fitted, "predict_proba")
    _check_columns(chances, X, classes, fitted, "predict_proba", has_spare_columns)
    if len(wrong := chances[(chances < -_ROUNDING) | (chances > 1 + _ROUNDING)]):
        found = f"{wrong[0]:.3g}. If these are a network's logits, it lacks a softmax"
        raise WrongOutput.of(fitted, "predict_proba", "probabilities from 0 to 1", found)
    return chances


def margins_of(fitted: Any, X: Any, classes: Array) -> Doubles:
    """Return the gap between the two highest probabilities, or else decision values."""
    if hasattr(fitted, "predict_proba"):
        scores = chances_of(fitted, X, classes)
    else:
        scores = _as_numbers(fitted.decision_function(X), fitted, "decision_function")
        if len(classes) == 2 and scores.shape == (_count(X),):
            scores = np.column_stack([np.zeros_like(scores), scores])
        _check_columns(scores, X, classes, fitted, "decision_function")
    second, first = np.sort(scores, axis=1)[:, -2:].T
    # A model that cannot say, as naive Bayes on equal rows, is wholly unsure.
    return np.asarray(np.nan_to_num(first - second, nan=0.0, posinf=1e38))


def _one_for_each_row(fitted: Any, X: Any, thing: str) -> Array:
    predicted = np.asarray(fitted.predict(X))
    if predicted.shape not in ((_count(X),), (_count(X), 1)):  # CatBoost gives a column.
        expected = f"one {thing} for each of the {_count(X)} rows"
        raise WrongOutput.of(fitted, "predict", expected, _described(predicted))
    return predicted.ravel()


def _as_numbers(result: Any, fitted: Any, method: str) -> Array:
    with suppress(TypeError, ValueError, RuntimeError):
        if (array := np.asarray(result)).dtype.kind == "f":
            return array
        if array.ndim and array.dtype.kind in "biuO":
            return array.astype(np.float64)
    found = f"values of type {result.dtype}" if hasattr(result, "dtype") else reprlib.repr(result)
    raise WrongOutput.of(fitted, method, "an array of numbers", found)


def _check_columns(
    scores: Array, X: Any, classes: Array, fitted: Any, method: str, may_have_more: bool = False
) -> None:
    shape = _count(X), len(classes)
    has_more = scores.ndim == 2 and len(scores) == shape[0] and scores.shape[1] > shape[1]
    if scores.shape != shape and not (has_more and may_have_more):
        expected = f"the shape {shape}, with a column for each of {_listed(classes)}"
        hint = ". If it has outputs for further classes, declare all of them with classes="
        raise WrongOutput.of(fitted, method, expected, _described(scores) + hint * has_more)


def _count(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def _described(array: Array) -> str:
    return f"the shape {array.shape}" if array.ndim else repr(array.item())


def _listed(classes: Array) -> str:
    shown = ", ".join(map(repr, classes[:_CLASSES_SHOWN].tolist()))
    return f"the classes [{shown}{', ...' * (len(classes) > _CLASSES_SHOWN)}]"
