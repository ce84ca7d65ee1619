"""Scores each step: the model on the test set or, under ``Best``, what has been found."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import NotFittedError

from albl._inner_learner import InnerLearner
from albl.backends.interface import Doubles, Indices
from albl.experiments._dataset import Dataset
from albl.experiments._metrics import Scorer
from albl.experiments._scores import (
    BEST_SHARE,
    USUAL_SCORES,
    class_scores,
    number_scores,
    tag_scores,
)
from albl.experiments._tag_matrix import AllTags, indicator_matrix


class Examiner:
    """``X`` holds the data set's ``rows``, which are the test set. This one is for classes."""

    def __init__(
        self,
        learner: InnerLearner,
        data: Dataset,
        X: Any,
        rows: Indices,
        scorers: Mapping[str, Scorer],
    ) -> None:
        self._learner, self._data, self._X, self._scorers = learner, data, X, scorers
        self._truth = self._as_y(data.labels(rows))
        self._encoded = learner.prepared(X)  # For a table, encoding costs several steps.

    def scores(self) -> dict[str, float]:
        usual = USUAL_SCORES[self._data.task]
        try:
            predicted = self._learner.predict(self._encoded)
            model = self._as_model(self._learner.model) if self._scorers else None
        except NotFittedError:
            if not (labels := self._learner.labels):  # The oracle could tell no row so far.
                return dict.fromkeys([*usual, *self._scorers], np.nan)
            first = np.array([next(iter(labels.values()))])
            predicted, model = first.repeat(len(self._truth)), self._always(first)
        return dict(zip(usual, self._usual(self._as_y(predicted)), strict=True)) | {
            name: float(score(model, self._X, self._truth)) for name, score in self._scorers.items()
        }

    def _as_y(self, labels: NDArray[Any]) -> NDArray[Any]:
        """Return labels in the form that scikit-learn's metrics take."""
        return labels

    def _as_model(self, model: Any) -> Any:
        return model

    def _always(self, label: NDArray[Any]) -> Any:
        """Return a model that predicts this one label."""
        return DummyClassifier().fit([[0]], label)

    def _usual(self, predicted: NDArray[Any]) -> list[float]:
        classes = self._data.distinct
        truth, predicted = classes.searchsorted(self._truth), classes.searchsorted(predicted)
        return class_scores(truth, predicted, len(classes))


class _OfTags(Examiner):
    def _as_y(self, labels: NDArray[Any]) -> NDArray[Any]:
        return indicator_matrix(labels, self._data.names)

    def _as_model(self, model: Any) -> Any:
        return AllTags(self._data.names, model, model.classes_)

    def _always(self, label: NDArray[Any]) -> Any:
        return AllTags(self._data.names, None, sorted(label.item()))

    def _usual(self, predicted: NDArray[Any]) -> list[float]:
        return tag_scores(self._truth, predicted)


class _OfNumbers(Examiner):
    def _always(self, label: NDArray[Any]) -> Any:
        return DummyRegressor().fit([[0]], label)

    def _usual(self, predicted: NDArray[Any]) -> list[float]:
        return number_scores(self._truth, predicted, self._data.spread)


EXAMINERS = {"classes": Examiner, "tags": _OfTags, "number": _OfNumbers}


class Finds:
    """Counts how many of the rows of highest ``worth`` the learner has measured."""

    def __init__(self, learner: InnerLearner, worth: Doubles) -> None:
        self._learner, self._worth = learner, worth
        self._count = math.ceil(round(BEST_SHARE * len(worth), 9))
        self._least = np.partition(worth, -self._count)[-self._count]
        # Of the rows that tie for the last places, any will do.
        self._last_places = self._count - np.count_nonzero(worth > self._least)

    def scores(self) -> dict[str, float]:
        worth = self._worth[list(self._learner.labels)]
        found = (worth > self._least).sum() + min((worth == self._least).sum(), self._last_places)
        return {
            "measured": (len(worth) + len(self._learner.skipped)) / len(self._worth),
            "best_found": float(found / self._count),
        }
