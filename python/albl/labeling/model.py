"""The project's learner, kept in step with its log.

The log is the truth. Answers go there without waiting for the learner, which catches up when it
is next needed, and is saved together with the questions that it draws.
"""

import logging
import time
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from albl._data.pool import Encoded
from albl._inner_learner import InnerLearner
from albl._messages import printable
from albl.labeling import holds, suggestions
from albl.labeling.embedded import embedding_of
from albl.labeling.feature_cache import FeatureCache
from albl.labeling.holds import Holder
from albl.labeling.ledger import Ledger
from albl.labeling.pools import stored_pool
from albl.labeling.project import Project
from albl.labeling.settings import ProjectSettings
from albl.labeling.store import SavedLearner
from albl.labeling.tasks import CLASSES, SHOWN_DIGITS
from albl.strategies import Best, Find

_WORTH_CACHING = 0.5  # Seconds spent on the features.


class ProjectModel:
    """Draws questions and predicts. For one thread at a time. `update` builds it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.pool: Any = ()
        self.learner: InnerLearner
        self._blank: InnerLearner  # It holds the features and suggestions, and no answer.
        self.sources: dict[str, suggestions.Source] = {}
        self._sources_version: Hashable = None
        self._revision: int | None = None  # Of the saved learner that ours descends from.
        self._seen = 0  # The last entry that ours knows of.
        self._is_ahead = False  # Whether ours knows more than the saved one.

    def update(self) -> Ledger:
        """Bring the learner up to date, and return the ledger that it now reflects."""
        # In this order, each knows all that the one before refers to.
        project = self._project
        saved, ledger, size = project.store.learner(), project.ledger(), project.size
        revision, self._revision = self._revision, None  # After a failure, load it afresh.
        if len(self.pool) != size:
            pool = stored_pool(project)
            self._blank = _blank_learner(project, pool)
            self.pool, revision, self._sources_version = pool, None, None
        version = suggestions.version(ledger)
        if lacks_sources := version != self._sources_version:
            self.sources = suggestions.stored_sources(project, ledger, len(self.pool))
            self._suggest(self._blank, ledger)
            self._sources_version = version
        if saved.revision != revision:
            self._restore(saved)
            lacks_sources = False
        self._is_ahead |= self._take_in(ledger, lacks_sources)
        self.learner.declare(ledger.classes)
        self._revision, self._seen = saved.revision, ledger.length
        return ledger

    def _suggest(self, learner: InnerLearner, ledger: Ledger) -> None:
        for name in ledger.sources:
            labels = self.sources[name].labels if name in self.sources else None
            learner.suggest(np.arange(len(self.pool)), labels, source=name)

    def _restore(self, saved: SavedLearner) -> None:
        self._seen, self._is_ahead = saved.seen, False
        try:
            if saved.state is not None:
                self.learner = self._blank.resumed(saved.state)
                return
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            logging.getLogger("albl").warning(
                printable(
                    f"note: the model's saved state is damaged ({error}), so it starts again from "
                    "the labels; the results of audits, an open one included, are lost"
                )
            )
        self.learner, self._seen = self._blank.restarted(), 0

    def _take_in(self, ledger: Ledger, lacks_sources: bool) -> bool:
        """Tell the learner what the log holds and it lacks, and say whether there was anything."""
        learner = self.learner
        for entry in (changes := ledger.class_changes_since(self._seen)):
            if entry.action == "rename":
                learner.rename_if_known(entry.label, entry.detail)
            else:
                learner.drop_description(entry.label)
        if changes or lacks_sources:  # They have today's names, which no renaming may touch.
            self._suggest(learner, ledger)
        cancelled = [e for e in ledger.audit_log if e.action == "cancel" and e.number > self._seen]
        if any(entry.undoes for entry in cancelled):  # Up to format 2, it left no result.
            learner.cancel_audit()
        elif cancelled:  # Before any label, since a late one is no part of the audit.
            learner.end_audit_without([entry.row for entry in cancelled])
        told, skipped = dict(learner.labels), set(learner.skipped.tolist())
        withdrawn = sorted((told.keys() - ledger.labels.keys()) | (skipped - {*ledger.skipped}))
        withdrawn += sorted({*learner.pending.tolist()} - {*ledger.questions, *ledger.answers})
        if withdrawn:
            learner.forget(withdrawn)
        labels = zip(ledger.labels, map(ledger.task.value, ledger.labels.values()), strict=True)
        if news := {row: label for row, label in labels if told.get(row) != label}:
            learner.tell(list(news), list(news.values()))
        if skips := [row for row in ledger.skipped if row not in skipped]:
            learner.skip(skips)
        return bool(changes or cancelled or withdrawn or news or skips)

    def draw(self, wanted: int, holder: Holder, *, audit: bool = False) -> list[int]:
        """Draw until the project's person can get `wanted` questions, and return the new ones.

        An audit is drawn only while none is open.
        """
        rows: list[int] = []
        while not self._try_draw(wanted, holder, audit, rows):
            pass
        return rows

    def _try_draw(self, wanted: int, holder: Holder, audit: bool, new: list[int]) -> bool:
        # Answers must not wait for a refit, so the file is locked only to save its result.
        revision, outdated, rows = self._drawn(wanted, audit)
        kept = rows
        # A page saves all that it learns, so that `albl status` finds the very same learner.
        if rows or outdated or (self._is_ahead and holder.origin == "page"):
            state = self.learner.to_bytes()
            with self._project.writing() as writer:
                if not writer.save_learner(state, revision, self._seen):  # Another process drew.
                    if holder.origin == "page":
                        return False
                    # A busy page would win every time, so a command draws again under the lock.
                    revision, outdated, rows = self._drawn(wanted, audit)
                    writer.save_learner(self.learner.to_bytes(), revision, self._seen)
                ledger = self._project.ledger()
                taken = () if audit else {*ledger.questions, *ledger.answers} - {*outdated}
                kept = [row for row in rows if row not in taken]
                writer.append(holder.entry("withdraw", row) for row in outdated)
                writer.append(
                    holder.entry("audit" if audit else "ask", row, basis=self._seen) for row in kept
                )
            revision, self._is_ahead = revision + 1, False
        self._revision = revision
        new += kept
        return kept == rows

    def _drawn(self, wanted: int, audit: bool) -> tuple[int, list[int], list[int]]:
        """Return the saved learner's revision, the questions to withdraw, and the new ones."""
        ledger = self.update()
        if audit and not self.can_predict:
            raise ValueError(
                f"an audit checks the model, and there is none until {ledger.task.first_model}"
            )
        revision, self._revision = self._revision, None  # If the save fails, load it afresh.
        assert revision is not None
        if audit:
            return revision, [], [] if ledger.pending_audit else self.learner.audit(wanted).tolist()
        if outdated := holds.outdated(self._project, ledger):
            self.learner.forget(outdated)
        missing = wanted - len(holds.available(self._project, ledger))
        taken, rows = ledger.questions.keys() - outdated, list[int]()
        while len(rows) < missing and (drawn := self.learner.ask(missing - len(rows)).tolist()):
            # A row that the learner did not draw, or whose answer was undone, is free to it.
            rows += [row for row in drawn if row not in taken]
        return revision, outdated, rows

    def ranking(self) -> list[int]:
        """Return the rows without a label in Find's order. One find or one source will do."""
        labels, learner = self.update().labels, self.learner.restarted()
        if labels:
            learner.tell(list(labels), list(labels.values()))
        return list(learner.ask(len(self.pool)).tolist())

    @property
    def can_predict(self) -> bool:
        return self.learner.has_model

    def check_can_predict(self) -> None:
        if not self.can_predict:
            raise ValueError(f"nothing can be predicted until {self._project.task.first_model}")

    def prepared(self, rows: Any) -> Any:
        """Return new rows as the methods below take them."""
        self.check_can_predict()
        if isinstance(rows, pd.DataFrame):  # A pool of complete numbers has no imputer.
            rows = rows.fillna(self.medians())
        return self.learner.prepared(rows)

    def medians(self) -> dict[str, float]:
        return dict(self.pool.select_dtypes(float).median().dropna().to_dict())

    def predict(self, rows: Any = None, digits: int = SHOWN_DIGITS) -> list[str]:
        """Return labels for new rows, or for the project's own."""
        return [self._project.task.text(one, digits) for one in self.learner.predict(rows).tolist()]

    def probabilities(self, rows: Any = None) -> pd.DataFrame:
        """Return a column for each class on offer. One that has no label has no chance."""
        chances = pd.DataFrame(self.learner.predict_proba(rows), columns=self.learner.classes_)
        names = dict.fromkeys([*self._project.ledger().classes, *chances])
        return chances.reindex(columns=list(names), fill_value=0.0)

    def guesses(self, rows: Sequence[int]) -> dict[int, tuple[str, float | None]]:
        """Return the label of some of the project's rows if it can, and a class's confidence."""
        if not rows:
            return {}
        self.update()
        if not self.can_predict:
            return {}
        part = self.learner.own_rows(np.array(rows))
        chances = [None] * len(rows)
        if self._project.task is CLASSES:
            chances = self.learner.predict_proba(part).max(axis=1).tolist()
        return dict(zip(rows, zip(self.predict(part), chances, strict=True), strict=True))


def _strategy(settings: ProjectSettings) -> Best | Find | str:
    if settings.best:
        return Best(lowest=settings.best == "low")
    return Find(settings.find, recall=settings.recall) if settings.find else "auto"


def _blank_learner(project: Project, pool: Any) -> InnerLearner:
    settings, cache = project.settings, FeatureCache(project, len(pool))
    embedding: Any = embedding_of(project)
    cached, start = cache.load(), time.monotonic()
    learner = InnerLearner(
        Encoded(pool, *cached) if cached else pool,
        task=settings.task,
        strategy=_strategy(settings),
        budget=settings.budget,
        embed=embedding,
        random_state=settings.seed,
    )
    if not cached and time.monotonic() - start > _WORTH_CACHING and (encoded := learner.encoded()):
        cache.save(encoded)
    return learner
