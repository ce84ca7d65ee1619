"""The learner as the library's own layers use it: with a few members that are not public."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from albl import _saving
from albl._data.segment import Segment
from albl._state.learner_state import LearnerState
from albl._state.setup import Resources
from albl.backends.interface import Doubles, Indices
from albl.learner import ActiveLearner, saved_encoding


class InnerLearner(ActiveLearner):
    def to_bytes(self) -> bytes:
        """Return the state, for one who keeps it together with its rows and its suggestions."""
        return _saving.to_bytes(self._state, is_whole=False)

    def resumed(self, data: bytes) -> Self:
        """Return a saved learner on this one's pool, which begins with the rows that it had.

        It gets this one's suggestions.
        """
        pool, sources = self._state.pool, self._state.setup.sources
        return self._around(
            _saving.from_bytes(
                data,
                pool,
                None,
                None,
                Resources(),
                saved_encoding,
                check_pool=False,
                sources=sources,
            )
        )

    def restarted(self) -> Self:
        """Return a learner with this one's pool, setup and suggestions, and no labels."""
        state = self._state
        return self._around(LearnerState(state.pool, state.setup, state.resources))

    def encoded(self) -> tuple[Any, Any] | None:
        """Return a table's fitted encoder and its features, from which to make an ``Encoded``."""
        pool = self._state.pool
        return (pool.encoder, pool.features.data) if pool.encoder else None

    @property
    def has_model(self) -> bool:
        return self._state.engine.model is not None

    def rename_if_known(self, old: str, new: str) -> None:
        self._state.rename({old: new})

    def drop_description(self, label: str) -> None:
        self._state.drop_description(label)

    def end_audit_without(self, rows: list[int]) -> None:
        """Put an audit's unanswered rows back as they were. Its other rows give its result."""
        self._state.end_audit_without(rows)

    def declare(self, classes: Iterable[str]) -> None:
        """Name the classes that should get a label. Others may too, and this is not saved."""
        self._state.declared = list(classes)

    def own_rows(self, rows: Indices) -> Segment:
        """Return rows of the pool in a form that ``predict`` takes."""
        return self._state.pool.take(rows)

    def prepared(self, X: Any) -> Segment:
        """Return new rows in a form that ``predict`` takes again and again, encoded only once."""
        return self._state.pool.new_rows(X)

    def ask_with_chances(self, count: int, among: Indices) -> tuple[Indices, Doubles]:
        """Return a batch, and for each of its draws the chance that each candidate had."""
        policy = self._state.policy
        policy.mixes = {}
        try:
            rows = self.ask(count, candidates=among)
        finally:
            mixes, policy.mixes = policy.mixes, None
        lines = np.full((len(rows), self._size), np.nan)
        for row, chances in zip(rows.tolist(), lines, strict=True):
            support = policy.questions[row].support if row in policy.questions else len(among)
            chances[among] = 0
            for share, advice in zip(*mixes[row], strict=True):
                if advice is None:
                    chances[among] += share / support
                else:
                    np.add.at(chances, advice.rows, share * advice.probabilities)
            chances /= chances[among].sum()  # ALBL also draws labelled rows, and then draws again.
            among = among[among != row]
        return rows, lines
