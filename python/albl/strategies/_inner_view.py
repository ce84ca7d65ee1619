"""The view that every strategy really gets. Its further members are for the library's own."""

import copy
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from albl._data.features import Matrix
from albl._data.frames import rows_of
from albl._data.segment import Segment
from albl._engine import CriterionOf, Engine
from albl._labels.labeled import Label, Labeled
from albl._labels.status import Askable
from albl._models.base import Model, Trainer
from albl._rbf.kernel import Rbf
from albl._scan.scanner import Criterion
from albl._scan.shortlist import Shortlist
from albl.backends.interface import Array, Doubles, Indices, Mask
from albl.strategies._advice import Advice
from albl.strategies._view import PoolView

T = TypeVar("T")

_MOST_LABELS_IF_BOUNDED = 1000
_LABELS_UNTIL_STUCK = 8


class PoolFacts:
    """What no label or question changes. Unlike a view, it may be kept in a cache."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.size, self.seed, self.backend = engine.pool.size, engine.seed, engine.backend

    @property
    def trainer(self) -> Trainer:
        return self._engine.trainer

    @property
    def metric(self) -> Rbf:
        return self._engine.trainer.metric

    def take(self, rows: Indices) -> Segment:
        """Return rows of the pool, with whatever the shortlist has worked out about them."""
        return self.shortlist.take(rows)

    @property
    def shortlist(self) -> Shortlist:
        return self.shared(Shortlist, lambda: Shortlist(self._engine.pool, self.seed))

    @property
    def matrix(self) -> Matrix:
        """All the features, as they are stored."""
        return self._engine.pool.features.data

    def features(self, rows: Indices) -> Matrix:
        return self._engine.pool.features.take(rows)

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep something that several strategies may use, for as long as the pool stays."""
        return self._engine.cache(key, make)


class InnerView(PoolView):
    """One serves a whole call of ``ask``."""

    def __init__(
        self,
        engine: Engine,
        askable: Askable,
        rng: np.random.Generator,
        notes: dict[str, Any],
        declared_classes: list[Label],
    ) -> None:
        super().__init__(engine, askable, rng)
        self.facts, self.declared_classes = PoolFacts(engine), declared_classes
        # Saved with the learner and undone with a step. Values are JSON's, and are replaced whole.
        self.notes = notes
        self.drawn_from: dict[int, Advice] = {}  # Of the rows that ``in_turn`` returned.
        self._shortlist_questions = 0
        self.most_labels = engine.trainer.most_labels  # For an expert whose cost is cubic in them.
        self.rows_wanted = 1  # Of the batch, this row included.
        self._during_ask: dict[Hashable, Any] = {}

    @staticmethod
    def of(pool: PoolView) -> "InnerView":
        assert isinstance(pool, InnerView)
        return pool

    def for_expert(self, number: int) -> Self:
        """Return the same view, with that expert's ``cache``."""
        view: Self = copy.copy(self)
        view._owner = number
        return view

    def bounded(self, questions: int) -> Self:
        """Return a view whose cost is bounded: by a shortlist, and by thinning many labels."""
        view: Self = copy.copy(self)
        view.most_labels = _MOST_LABELS_IF_BOUNDED
        is_large = self._askable.count > self.facts.trainer.least_shortlisted
        view._shortlist_questions = questions if is_large else 0
        return view

    def __copy__(self) -> Self:
        view = object.__new__(type(self))
        vars(view).update(vars(self))
        return view

    @property
    def available_count(self) -> int:
        return self._askable.count

    @property
    def is_open(self) -> Mask:
        """Whether each row would be available if ``ask`` had no candidates."""
        return self._askable.status.open

    @property
    def open_count(self) -> int:
        return self._askable.status.open_count

    @property
    def unanswered(self) -> Indices:
        """The questions that were skipped, then those that are pending."""
        return np.array([*self._askable.declined, *self._askable.status.pending], np.int64)

    @property
    def known(self) -> Labeled:
        """The labels, as one object that stays the same until they change."""
        return self._engine.labeled

    @property
    def fitted(self) -> Model | None:
        """The model, once two labels differ. Most strategies count on that."""
        return self._engine.model if self.known.varies else None

    @property
    def guide(self) -> Model | None:
        """The model, also if it is frozen, or rests on guesses that lead to several classes."""
        model = self._engine.model
        is_promising = model and model.leans_on_guesses and not self.is_stuck
        return model if is_promising or self.has_frozen_model else self.fitted

    @property
    def has_frozen_model(self) -> bool:
        return not self._engine.trainer.needs_labels

    @property
    def is_stuck(self) -> bool:
        """Whether the labels are no longer few, and are all the same."""
        return not self.known.varies and len(self.known) >= _LABELS_UNTIL_STUCK

    @property
    def own_scores(self) -> Doubles:
        return self._engine.fitted.own_scores

    def given(self, rows: Indices) -> Any:
        """Return these rows of ``X``, without reading all of a pool on disk."""
        pool = self._engine.pool
        return (
            rows_of(self.X, rows) if isinstance(pool.raw, pd.DataFrame) else pool.take(rows).given
        )

    def predictions(self) -> Array:
        """Return every row's code in the model's task."""
        return self._engine.predictions()

    def lowest(self, criterion_of: CriterionOf, count: int = 1) -> Indices:
        """Return the available rows of lowest score. Pass the same callable in every step."""
        return self._lowest(criterion_of, count)

    def lowest_by(self, criterion: Criterion, count: int) -> Indices:
        return self._engine.lowest_by(criterion, self._askable, count)

    def random_row(self) -> int:
        return self._askable.uniform(self._rng)

    def during_ask(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep something for the rest of this batch."""
        if key not in self._during_ask:
            self._during_ask[key] = make()
        kept: T = self._during_ask[key]
        return kept

    def make_pending(self, row: int) -> None:
        self._askable.take(row)

    def in_turn(self, count: int, choose: Callable[[], tuple[int, Advice]]) -> Indices:
        """Return a batch whose rows are chosen one by one, with the earlier ones pending."""
        rows: list[int] = []
        try:
            for _ in range(count):
                row, self.drawn_from[row] = choose()
                self.make_pending(row)
                rows.append(row)
        finally:
            self._askable.give_back(rows)
        return np.array(rows, np.int64)

    def _lowest(self, criterion_of: CriterionOf, count: int) -> Indices:
        if questions := self._shortlist_questions:
            model = self._engine.fitted
            fresh_rows = self.facts.trainer.fresh_rows(len(model.labeled))
            terms = model.margins, self._askable, questions, fresh_rows, self.notes
            shortlist = self.during_ask(Shortlist, lambda: self.facts.shortlist.renew(*terms))
            criterion = self.during_ask(criterion_of, lambda: criterion_of(model))
            if len(rows := shortlist.lowest(criterion, self._askable.mask, count)) == count:
                return rows
        search = partial(self._engine.lowest, criterion_of, self._askable, batch=self.rows_wanted)
        if count > 1 or self.rows_wanted == 1:
            return search(count)
        # Each draw takes one row, so the batch's first search can serve all of its draws.
        ranked = self.during_ask((InnerView, criterion_of), partial(search, self.rows_wanted))
        return ranked[self.available[ranked]][:1]
