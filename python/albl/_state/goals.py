"""What the labels are for: a model, all rows of one class, or the row of the best number."""

from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from albl._data.pool import Pool
from albl._engine import Engine
from albl._labels.labeled import Answer, Label
from albl._labels.sources import Source, suggested_names
from albl._labels.status import RowStatus
from albl._memory import Room
from albl._models.base import Trainer
from albl._models.choice import default_trainer, given_trainer
from albl._models.finder.model import Finder
from albl._state import record
from albl._state.recall import Trail
from albl._state.setup import Setup
from albl._state.stopping import Stopping, StoppingAdvice
from albl.backends import Backend
from albl.blending import Auto, Blend
from albl.strategies import Best, Find, Random

Notes = dict[str, Any]
Guessed = Collection[Label] | None


def goal_of(setup: Setup) -> "Modelling":
    if isinstance(setup.strategy, Best):
        return Optimising(setup, setup.strategy)
    return Seeking(setup, setup.find) if setup.find else Modelling(setup)


class Modelling:
    """A goal picks the encoder, the trainer and the advice on stopping. Its state is in notes."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    @property
    def named_classes(self) -> set[Label]:
        """The classes that are known before any label."""
        return {*(self._setup.classes or ()), *self._setup.encoding.described}

    def encoder(self, frame: pd.DataFrame) -> Any:
        # TF-IDF would make the features sparse, which many a user's estimator does not take.
        keeps_words = isinstance(self._setup.estimator, str | None)
        return self._setup.encoding.encoder(frame, keeps_words)

    def trainer(self, pool: Pool, backend: Backend, room: int) -> tuple[Trainer, Guessed]:
        """Return the trainer and, if it needs no label, the names that it predicts without one."""
        setup, task, estimator = self._setup, self._setup.task, self._setup.estimator
        scans_pool = not isinstance(setup.strategy, Auto | Best | Blend | Random)
        if estimator is not None:
            terms = setup.classes, backend, task, scans_pool, setup.seed
            return given_trainer(estimator, pool, *terms), None
        priors = setup.encoding.descriptions, self.sources
        trainer = default_trainer(pool, backend, Room(room), task, scans_pool, *priors)
        if not self.sources:
            return trainer, setup.encoding.described or None
        return trainer, suggested_names(setup.sources) | self.named_classes

    @property
    def sources(self) -> list[Source]:
        """Sources that have not named a single tag leave nothing to learn."""
        sources = self._setup.sources
        is_silent = self._setup.task == "tags" and not suggested_names(sources)
        return [] if is_silent else list(sources.values())

    def advice(
        self, engine: Engine, status: RowStatus, notes: Notes, declared: Iterable[Label]
    ) -> StoppingAdvice:
        """``declared`` are further classes that should get a label."""
        with engine.working():
            stopping = engine.cache(Stopping, lambda: Stopping(engine))
            return stopping.advice(
                status.open_count + len(status.pending), {*declared, *self.named_classes}
            )

    def check_labels(self, labels: Iterable[Answer]) -> None:
        """Refuse labels that the goal has no use for."""

    def asked_from_all(self, rows: list[int], status: RowStatus, notes: Notes) -> None:
        """Take note of questions that were just chosen from all open rows."""

    def forgetting(self, rows: list[int], status: RowStatus, notes: Notes) -> None:
        """Take note of rows that are about to be forgotten."""


class Optimising(Modelling):
    def __init__(self, setup: Setup, best: Best) -> None:
        super().__init__(setup)
        self._lowest = best.lowest

    def advice(
        self, engine: Engine, status: RowStatus, notes: Notes, declared: Iterable[Label]
    ) -> StoppingAdvice:
        with engine.working():
            return record.advice(engine, status, self._lowest)


class Seeking(Modelling):
    def __init__(self, setup: Setup, find: Find) -> None:
        super().__init__(setup)
        self._find = find

    @property
    def named_classes(self) -> set[Label]:
        return {self._find.label, *super().named_classes}

    def encoder(self, frame: pd.DataFrame) -> Any:
        if self._setup.estimator is not None:
            return super().encoder(frame)
        return self._setup.encoding.finding_encoder(frame)

    def trainer(self, pool: Pool, backend: Backend, room: int) -> tuple[Trainer, Guessed]:
        if self._setup.estimator is not None:
            return super().trainer(pool, backend, room)
        return Finder(
            self._find.label, self._setup.encoding.descriptions, self.sources, pool, backend
        ), None

    def advice(
        self, engine: Engine, status: RowStatus, notes: Notes, declared: Iterable[Label]
    ) -> StoppingAdvice:
        return Trail(notes, status).advice(self._find.label, self._find.recall)

    def check_labels(self, labels: Iterable[Answer]) -> None:
        """The sought label could never come up among those of another type, as 1 among "0"."""
        sought = self._find.label
        for label in labels:
            if isinstance(label, str) != isinstance(sought, str):
                raise ValueError(f"Find seeks {sought!r}, but {label!r} is of another type")

    def asked_from_all(self, rows: list[int], status: RowStatus, notes: Notes) -> None:
        Trail(notes, status).extend(rows)

    def forgetting(self, rows: list[int], status: RowStatus, notes: Notes) -> None:
        Trail(notes, status).reopen(rows)
