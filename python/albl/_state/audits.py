"""Audits: rows drawn uniformly, and scored against predictions that were frozen beforehand."""

import datetime
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from albl._labels.labeled import Answer, Label, from_json, names_in, renamed
from albl._labels.status import RowStatus
from albl._state.accuracy import MEASURES, Accuracy, by_class, by_confidence
from albl._state.frozen import Frozen
from albl._state.shares import Chances, shares
from albl.backends.interface import Indices


@dataclass
class _Audit:
    covered: int  # The size of the pool when it began.
    labels: int  # The number of labels then.
    date: str
    # For the shares: the labels' counts when the rows in ``chances`` were drawn, the number of rows
    # that could be drawn, and the model's mean chances on those.
    given: Chances = ()
    unlabelled: int = 0
    expected: Chances = ()
    chances: dict[int, Chances] = field(default_factory=dict)
    predictions: dict[int, Answer] = field(default_factory=dict)
    confidences: dict[int, float] = field(default_factory=dict)
    before: dict[int, str] = field(default_factory=dict)  # "pending" or "skipped", if it was.


_BY_ROW = ("predictions", "confidences", "chances", "before")


class Audits:
    """An audit is open while one of its rows is pending."""

    def __init__(self, status: RowStatus, task: str) -> None:
        self._status, self._task = status, task
        self._audits: list[_Audit] = []

    def draw(
        self, count: int, rng: np.random.Generator, asked: Iterable[int]
    ) -> tuple[Indices, int]:
        """Draw among the rows that would be predicted and are in no open audit, and count those.

        Pending and skipped questions are the hard ones, so an audit without them would flatter.
        A row that was skipped without being asked was set aside, as for a test, and stays so.
        """
        set_aside = self._status.skipped.keys() - {*asked, *self.rows}
        left_out = np.array(sorted({*self._status.labels, *self._waiting(), *set_aside}), np.int64)
        others = len(self._status.open) - len(left_out)
        # Places among the other rows, which may be too many to list.
        places = rng.choice(others, min(count, others), replace=False)
        return places + (left_out - np.arange(len(left_out))).searchsorted(places, "right"), others

    def add(self, rows: list[int], unlabelled: int, frozen: Frozen) -> None:
        """Start an audit, or extend the open one, and make its rows pending."""
        status = self._status
        self.drop(rows)
        size, last = len(status.open), self._audits[-1] if self._audits else None
        # Draws from pools of two sizes would not be one uniform sample.
        if not (last and self._is_open(last) and last.covered == size):
            last = _Audit(size, len(status.labels), datetime.date.today().isoformat())
            self._audits.append(last)
        self._freeze_chances(last, rows, unlabelled, frozen)
        last.predictions.update(zip(rows, frozen.predictions, strict=True))
        last.confidences.update(zip(rows, frozen.confidences, strict=False))
        for row in rows:
            if not status.open[row]:
                last.before[row] = "pending" if row in status.pending else "skipped"
            status.forget([row])
            status.ask(row)

    def _freeze_chances(
        self, audit: _Audit, rows: list[int], unlabelled: int, frozen: Frozen
    ) -> None:
        """If other labels came between two draws, their rows are unlike. The larger one counts."""
        if unlabelled + len(audit.chances) != audit.unlabelled:
            if len(rows) < len(audit.chances):
                return
            given = self._status.labels.values() if self._task != "number" else ()
            audit.given = list(Counter(given).items())
            audit.unlabelled = unlabelled + len(self._waiting())
            audit.expected, audit.chances = (), {}
        share = len(rows) / max(len(rows) + len(audit.chances), 1)
        parts = (audit.expected, 1 - share), (frozen.expected, share)
        audit.expected = [[label, p * weight] for part, weight in parts for label, p in part]
        audit.chances.update(zip(rows, frozen.chances, strict=True))

    def cancel(self) -> None:
        """Drop what is open, and put its unanswered rows back as they were."""
        self.put_back(self._waiting(), keeps_result=False)

    def put_back(self, rows: Iterable[int], *, keeps_result: bool = True) -> None:
        """Take unanswered rows out of their audits, and leave them as they were before."""
        status = self._status
        waiting = status.pending.keys() & rows
        for audit in [audit for audit in self._audits if waiting & audit.predictions.keys()]:
            for row in [row for row in audit.predictions if row in waiting]:
                del audit.predictions[row]
                if row not in audit.before:
                    status.forget([row])
                elif audit.before[row] == "skipped":
                    status.skip([row])
            if not keeps_result:
                self._audits.remove(audit)

    def drop(self, rows: Collection[int]) -> None:
        """Take rows out of their audits: whatever answer they get is to another question."""
        for audit in self._audits:
            for row in rows:
                audit.predictions.pop(row, None)

    @property
    def rows(self) -> set[int]:
        return {row for audit in self._audits for row in audit.predictions}

    @property
    def classes(self) -> set[Label]:
        return names_in(label for audit in self._audits for label in audit.predictions.values())

    def rename(self, names: Mapping[Label, Label]) -> None:
        def moved(chances: Chances) -> Chances:
            return [[renamed(old, names), chance] for old, chance in chances]

        for audit in self._audits:
            audit.given, audit.expected = moved(audit.given), moved(audit.expected)
            audit.chances = {row: moved(chances) for row, chances in audit.chances.items()}
            audit.predictions = {row: renamed(old, names) for row, old in audit.predictions.items()}

    def accuracy(self) -> Accuracy | None:
        finished = (audit for audit in reversed(self._audits) if not self._is_open(audit))
        results = list(filter(None, map(self._result, finished)))
        return replace(results[0], earlier=tuple(results[1:])) if results else None

    def _result(self, audit: _Audit) -> Accuracy | None:
        labels = self._status.labels
        rows = tuple(row for row in audit.predictions if row in labels)
        if not rows:
            return None
        given, predicted = [labels[row] for row in rows], [audit.predictions[row] for row in rows]
        hits = [label == guess for label, guess in zip(given, predicted, strict=True)]
        confidences = [audit.confidences[row] for row in rows if row in audit.confidences]
        of_pool = shares(
            names_in([*labels.values(), *predicted]),
            audit.given,
            audit.unlabelled,
            audit.expected,
            [(labels[row], audit.chances[row]) for row in rows if row in audit.chances],
        )
        measure, estimated = MEASURES[self._task]
        return Accuracy(
            *estimated(given, predicted),
            measure=measure,
            n=len(hits),
            covered=audit.covered,
            added=len(self._status.open) - audit.covered,
            labels=audit.labels,
            labels_since=max(0, len(labels) - audit.labels - len(rows)),
            date=audit.date,
            rows=rows,
            by_confidence=by_confidence(confidences, hits) if len(confidences) == len(rows) else (),
            by_class=by_class(given, predicted, of_pool),
        )

    def _waiting(self) -> list[int]:
        pending = self._status.pending
        return [row for audit in self._audits for row in audit.predictions if row in pending]

    def _is_open(self, audit: _Audit) -> bool:
        return not self._status.pending.keys().isdisjoint(audit.predictions)

    def state(self) -> list[Any]:
        return [
            vars(audit) | {name: list(getattr(audit, name).items()) for name in _BY_ROW}
            for audit in self._audits
        ]

    def restore(self, state: list[Any]) -> None:
        self._audits = [
            _Audit(**audit | {name: dict(audit[name]) for name in _BY_ROW}) for audit in state
        ]
        for audit in self._audits:
            audit.predictions = {row: from_json(one) for row, one in audit.predictions.items()}
            audit.given = [[from_json(label), count] for label, count in audit.given]
