"""Which rows are labelled, pending, skipped or open to a question."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from albl._labels.labeled import Label
from albl.backends.interface import Indices

_GUESSES = 32


class RowStatus:
    def __init__(self, size: int) -> None:
        # Dictionaries keep the order in which rows came.
        self.labels: dict[int, Label] = {}
        self.pending: dict[int, None] = {}
        self.skipped: dict[int, None] = {}
        self.confirmed: dict[int, None] = {}  # Told their present label more than once.
        self.open = np.ones(size, bool)

    def ask(self, row: int) -> None:
        self.pending[row] = None
        self.open[row] = False

    def tell(self, labels: Mapping[int, Label]) -> None:
        for row, label in labels.items():
            self.pending.pop(row, None)
            self.skipped.pop(row, None)
            if self.labels.get(row) == label:
                self.confirmed[row] = None
            else:
                self.confirmed.pop(row, None)
            self.labels[row] = label
            self.open[row] = False

    def skip(self, rows: Iterable[int]) -> None:
        for row in rows:
            self.forget([row])
            self.skipped[row] = None
            self.open[row] = False

    def forget(self, rows: Iterable[int]) -> None:
        for row in rows:
            self.labels.pop(row, None)
            self.confirmed.pop(row, None)
            self.pending.pop(row, None)
            self.skipped.pop(row, None)
            self.open[row] = True

    def resize(self, size: int) -> None:
        self.open = np.ones(size, bool)
        self.open[[*self.labels, *self.pending, *self.skipped]] = False

    @property
    def open_count(self) -> int:
        return len(self.open) - len(self.labels) - len(self.pending) - len(self.skipped)

    def state(self) -> dict[str, Any]:
        return {
            "rows": list(self.labels),
            "labels": list(self.labels.values()),
            "pending": list(self.pending),
            "skipped": list(self.skipped),
            "confirmed": list(self.confirmed),
        }

    def restore(self, state: Mapping[str, Any], size: int) -> None:
        self.labels = dict(zip(state["rows"], state["labels"], strict=True))
        self.pending = dict.fromkeys(state["pending"])
        self.skipped = dict.fromkeys(state["skipped"])
        self.confirmed = dict.fromkeys(state.get("confirmed", ()))
        self.resize(size)


class Askable:
    """The rows from which one call of ``ask`` draws: the open ones among its candidates."""

    def __init__(self, status: RowStatus, candidates: Indices | None, asked: Iterable[int]) -> None:
        self.status = status
        # Questions that were skipped. Other skipped rows were just set aside, as for a test.
        self.declined = sorted(status.skipped.keys() & asked) if status.skipped else []
        self.mask, self.count, self._candidates = status.open, status.open_count, candidates
        if candidates is not None:
            self._candidates = np.unique(candidates[status.open[candidates]])
            self.mask, self.count = np.zeros(len(status.open), bool), len(self._candidates)
            self.mask[self._candidates] = True

    def take(self, row: int) -> None:
        self.status.ask(row)
        self.mask[row] = False
        self.count -= 1

    def give_back(self, rows: list[int]) -> None:
        self.status.forget(rows)
        self.mask[rows] = True
        self.count += len(rows)

    def uniform(self, rng: np.random.Generator) -> int:
        """Return one of the rows at random, without a pass over the pool while many are left."""
        among = self._candidates
        guesses = rng.integers(len(self.mask if among is None else among), size=_GUESSES)
        guesses = guesses if among is None else among[guesses]
        hits = guesses[self.mask[guesses]]
        return int(hits[0] if len(hits) else rng.choice(np.flatnonzero(self.mask)))
