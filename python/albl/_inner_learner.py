"""The learner as the library's own layers use it: with a few members that are not public."""

from typing import Any, Self

import numpy as np

from albl import _saving
from albl._data.segment import Segment
from albl._state.learner_state import Resources
from albl.backends.interface import Doubles, Indices
from albl.learner import ActiveLearner


class InnerLearner(ActiveLearner):
    def to_bytes(self) -> bytes:
        return _saving.to_bytes(self._state)

    @classmethod
    def from_bytes(cls, data: bytes, X: Any) -> Self:
        """Resume on rows that are known to be the same, though their features may not be."""
        return cls._around(_saving.from_bytes(data, X, None, None, Resources(), check_pool=False))

    def prepared(self, X: Any) -> Segment:
        """Return new rows in a form that ``predict`` takes again and again, encoded only once."""
        return self._state.engine.pool.new_rows(X)

    def last_chances(self, row: int, among: Indices) -> Doubles:
        """Return each row's chance in the last draw, which took ``row`` from ``among``."""
        policy, chances = self._state.policy, np.full(self._size, np.nan)
        support = policy.questions[row].support if row in policy.questions else len(among)
        chances[among] = 0
        for share, advice in zip(*policy.last_mix, strict=True):
            if advice is None:
                chances[among] += share / support
            else:
                np.add.at(chances, advice.rows, share * advice.probabilities)
        # ALBL also draws labelled rows, and then draws again.
        return np.asarray(chances / chances[among].sum())
