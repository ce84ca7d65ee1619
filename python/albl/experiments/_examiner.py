"""Scores a learner's current model on the test set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError

from albl._inner_learner import InnerLearner
from albl.experiments._metrics import Scorer
from albl.experiments._scores import USUAL_SCORES, held_out_scores


class Examiner:
    def __init__(
        self,
        learner: InnerLearner,
        X: Any,
        codes: NDArray[np.int32],
        classes: NDArray[Any],
        scorers: Mapping[str, Scorer],
    ) -> None:
        self._learner, self._scorers = learner, scorers
        self._X, self._codes, self._classes = X, codes, classes
        self._encoded = learner.prepared(X)  # For a table, encoding costs several steps.

    def scores(self) -> dict[str, float]:
        if not self._learner.labels:  # The oracle could tell none of the rows so far.
            return dict.fromkeys([*USUAL_SCORES, *self._scorers], np.nan)
        try:
            predicted = self._learner.predict(self._encoded)
            model = self._learner.model if self._scorers else None
        except NotFittedError:
            first = np.array([next(iter(self._learner.labels.values()))])
            model = DummyClassifier().fit([[0]], first)
            predicted = first.repeat(len(self._codes))
        codes = np.searchsorted(self._classes, predicted)
        usual = held_out_scores(self._codes, codes, len(self._classes))
        truth = self._classes[self._codes]
        return dict(zip(USUAL_SCORES, usual, strict=True)) | {
            name: float(scorer(model, self._X, truth)) for name, scorer in self._scorers.items()
        }
