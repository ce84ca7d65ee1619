"""An albl learner behind scikit-activeml's ``query``."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from skactiveml.base import SingleAnnotatorPoolQueryStrategy
from skactiveml.utils import is_labeled

from albl._inner_learner import InnerLearner


class SkactivemlStrategy(SingleAnnotatorPoolQueryStrategy):  # type: ignore[misc]
    """Any albl strategy or blend, as a pool strategy of scikit-activeml.

    It keeps a learner between calls of ``query``, and finds new, corrected and withdrawn labels
    by comparing ``y``. Another ``X``, or ``set_params``, starts a new learner.

    Parameters
    ----------
    strategy, budget, estimator, random_state
        As for ``ActiveLearner``. Without a strategy, the learner's default.
    missing_label
        What stands in ``y`` for an unlabelled row.

    Attributes
    ----------
    learner_ : ActiveLearner
        The learner, as of the latest ``query``. Read its ``history``, but tell it nothing.
    """

    _question: tuple[int, bytes] | None

    def __init__(
        self,
        strategy: Any = None,
        *,
        budget: int = 100,
        estimator: Any = None,
        missing_label: Any = np.nan,
        random_state: Any = None,
    ) -> None:
        super().__init__(missing_label=missing_label, random_state=random_state)
        self.strategy = strategy
        self.budget = budget
        self.estimator = estimator

    def set_params(self, **params: Any) -> Any:
        self.__dict__.pop("learner_", None)
        return super().set_params(**params)

    def query(
        self,
        X: Any,
        y: Any,
        candidates: Any = None,
        batch_size: int = 1,
        return_utilities: bool = False,
    ) -> Any:
        """Return the rows to label next and, if asked, their utilities.

        ``candidates`` holds positions of unlabelled rows in ``X``. Line ``i`` of the utilities is
        the probability that each candidate had of being the ``i``-th row, and NaN elsewhere.
        """
        X, y, candidates, batch_size, return_utilities = self._validate_data(
            X, y, candidates, batch_size, return_utilities, check_X_dict={}
        )
        _, among = self._transform_candidates(
            candidates, X, y, enforce_mapping=True, allow_only_unlabeled=True
        )
        self._start_if_changed(X)
        self._catch_up(y)
        # scikit-activeml's strategies give the same answer to the same question.
        question = (batch_size, among.tobytes())
        if question != self._question:
            self._question = None
            self.learner_.forget(self.learner_.pending)
            self._answer = self.learner_.ask_with_chances(batch_size, among)
            self._question = question
        rows, utilities = self._answer
        return (rows.copy(), utilities.copy()) if return_utilities else rows.copy()

    def _start_if_changed(self, X: NDArray[Any]) -> None:
        if hasattr(self, "learner_") and np.array_equal(X, self._X):
            return
        pool = X.copy()  # The caller may write to theirs.
        self.learner_ = InnerLearner(
            pool,
            budget=self.budget,
            estimator=self.estimator,
            random_state=self.random_state_,
            **({} if self.strategy is None else {"strategy": self.strategy}),
        )
        self._X: NDArray[Any] = pool
        self._question = None

    def _catch_up(self, y: NDArray[Any]) -> None:
        """Make the learner's labels those of ``y``."""
        rows = np.flatnonzero(is_labeled(y, self.missing_label_))
        now, before = dict(zip(rows.tolist(), y[rows].tolist(), strict=True)), self.learner_.labels
        withdrawn = [row for row in before if row not in now]
        told = {row: label for row, label in now.items() if before.get(row) != label}
        if withdrawn or told:
            self._question = None
        if withdrawn:
            self.learner_.forget(withdrawn)
        if told:
            self.learner_.tell(list(told), list(told.values()))
