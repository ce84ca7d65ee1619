"""The project's learner, kept in step with its log.

The log is the truth. Answers go there without waiting for the learner, which catches up when it
is next needed, and is saved together with the questions that it draws.
"""

from typing import Any

import pandas as pd

from albl._inner_learner import InnerLearner
from albl.labeling.ledger import Entry, Ledger, Origin
from albl.labeling.project import Project
from albl.tables.kinds import typed_frame


class Model:
    """Draws questions and predicts. For one thread at a time."""

    def __init__(self, project: Project) -> None:
        self._project = project
        settings = project.settings
        self._pool: Any = (
            project.store.features()
            if settings.own_features
            else typed_frame(project.cells(), settings.columns)
        )
        self._revision: int | None = None  # Of the saved learner that ours descends from.
        self.learner: InnerLearner

    def update(self) -> Ledger:
        """Bring the learner up to date, and return the ledger that it now reflects."""
        revision, state, _ = self._project.store.learner()
        if revision != self._revision:
            self.learner, self._revision = self._restored(state), revision
        ledger, learner = self._project.ledger(), self.learner
        told, skipped = dict(learner.labels), set(learner.skipped.tolist())
        if withdrawn := sorted(
            (told.keys() - ledger.labels.keys()) | (skipped - {*ledger.skipped})
        ):
            learner.forget(withdrawn)
        if news := {row: label for row, label in ledger.labels.items() if told.get(row) != label}:
            learner.tell(list(news), list(news.values()))
        if skips := [row for row in ledger.skipped if row not in skipped]:
            learner.skip(skips)
        return ledger

    def _restored(self, state: bytes | None) -> InnerLearner:
        if state is None:
            settings = self._project.settings
            return InnerLearner(self._pool, budget=settings.budget, random_state=settings.seed)
        # The rows are in the same file, and a later release may make other features of them.
        return InnerLearner.from_bytes(state, self._pool)

    def draw(self, wanted: int, origin: Origin, *, audit: bool = False) -> None:
        """Draw questions until `wanted` are open, or until the rows run out."""
        while not self._try_draw(wanted, origin, audit):
            pass

    def _try_draw(self, wanted: int, origin: Origin, audit: bool) -> bool:
        # Answers must not wait for a refit, so the file is locked only to save its result.
        revision, entries = self._drawn(wanted, origin, audit)
        if entries:
            state = self.learner.to_bytes()
            with self._project.store.writing() as writer:
                if not writer.save_learner(state, revision, 0):  # Another process drew meanwhile.
                    if origin == "page":
                        return False
                    # A busy page would win every time, so a command draws again under the lock.
                    revision, entries = self._drawn(wanted, origin, audit)
                    writer.save_learner(self.learner.to_bytes(), revision, 0)
                writer.append(entries)
            revision += 1
        self._revision = revision
        return True

    def _drawn(self, wanted: int, origin: Origin, audit: bool) -> tuple[int, list[Entry]]:
        ledger = self.update()
        if audit and not self.can_predict:
            raise ValueError("an audit checks the model: first label rows of two classes")
        revision, self._revision = self._revision, None  # If the save fails, load it afresh.
        assert revision is not None
        waiting = set(ledger.pending_audit if audit else ledger.pending)
        draw, rows = self.learner.audit if audit else self.learner.ask, list[int]()
        while (missing := wanted - len(waiting) - len(rows)) > 0:
            drawn = draw(missing).tolist()
            if not drawn:
                break
            # A row whose answer was undone is open in the log, but free to the learner.
            rows += [row for row in drawn if row not in waiting]
        return revision, [Entry(origin, "audit" if audit else "ask", row) for row in rows]

    @property
    def can_predict(self) -> bool:
        return len(set(self.learner.labels.values())) > 1

    def predict(self, rows: Any = None) -> tuple[list[str], list[float]]:
        """Return labels and margins for new rows, or for the project's own."""
        if not self.can_predict:
            raise ValueError("nothing can be predicted until rows of two classes are labelled")
        if isinstance(rows, pd.DataFrame):  # A pool of complete numbers has no imputer.
            rows = rows.fillna(self._pool.select_dtypes(float).median())
        labels: list[str] = self.learner.predict(rows).tolist()
        return labels, self.learner.margins(rows).tolist()
