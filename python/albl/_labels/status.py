"""Which rows are labelled, pending, skipped or open to a question."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from albl._labels.labeled import Answer, from_json
from albl.backends.interface import Indices, Mask

_GUESSES = 32


class RowStatus:
    def __init__(self, size: int) -> None:
        # Dictionaries keep the order in which rows came.
        self.labels: dict[int, Answer] = {}
        self.pending: dict[int, None] = {}
        self.skipped: dict[int, None] = {}
        self.confirmed: dict[int, None] = {}  # Told their present label more than once.
        self.open = np.ones(size, bool)

    def ask(self, row: int) -> None:
        self.pending[row] = None
        self.open[row] = False

    def tell(self, labels: Mapping[int, Answer]) -> None:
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
        self.labels = dict(zip(state["rows"], map(from_json, state["labels"]), strict=True))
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
        self.mask, self.count, self.candidates = status.open, status.open_count, candidates
        if candidates is not None:
            self.candidates = np.unique(candidates[status.open[candidates]])
            self.mask, self.count = np.zeros(len(status.open), bool), len(self.candidates)
            self.mask[self.candidates] = True

    def take(self, row: int) -> None:
        self.status.ask(row)
        self.mask[row] = False
        self.count -= 1

    def give_back(self, rows: list[int]) -> None:
        self.status.forget(rows)
        self.mask[rows] = True
        self.count += len(rows)

    def within(self, span: slice) -> Callable[[], Mask]:
        """Return how to get a stretch of the mask. Pickled, it does not grow with the pool."""
        return _Stretch(self, span)

    def uniform(self, rng: np.random.Generator) -> int:
        """Return one of the rows at random, without a pass over the pool while many are left."""
        among = self.candidates
        guesses = rng.integers(len(self.mask if among is None else among), size=_GUESSES)
        guesses = guesses if among is None else among[guesses]
        hits = guesses[self.mask[guesses]]
        return int(hits[0] if len(hits) else rng.choice(np.flatnonzero(self.mask)))


class _Stretch:
    def __init__(self, askable: Askable, span: slice) -> None:
        self._askable, self._span = askable, span

    def __call__(self) -> Mask:
        return self._askable.mask[self._span]

    def __reduce__(self) -> tuple[Any, ...]:
        askable, start, stop = self._askable, self._span.start, self._span.stop
        status, usual = askable.status, askable.candidates is None
        if askable.candidates is None:
            rows = np.array([*status.labels, *status.pending, *status.skipped], np.int64)
        else:
            rows = askable.candidates[askable.mask[askable.candidates]]
        return partial, (
            _mask_but_for,
            stop - start,
            usual,
            rows[(start <= rows) & (rows < stop)] - start,
        )


def _mask_but_for(size: int, usual: bool, exceptions: Indices) -> Mask:
    mask = np.full(size, usual)
    mask[exceptions] = not usual
    return mask
