"""A stand-in for a large pool, so that a question costs the same however many rows there are.

It holds the least certain rows seen so far, and each call of ``ask`` adds the next runs of a
seeded tour of the pool. Neighbouring rows are what a disk or a worker reads quickly, but they are
often alike, so in a smaller pool a run comes in many pieces.
"""

import math
from collections.abc import Hashable
from functools import lru_cache
from typing import Any, Self

import numpy as np

from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.status import Askable
from albl._scan import select
from albl._scan.scanner import Criterion, Margins
from albl.backends.interface import Doubles, Indices, Mask

_KEPT_ROWS, _MOST_MISSING = 400, 100
_RUN_ROWS = 256
_FEWEST_PIECES = 8192
_FEWEST_RUNS, _FIRST_RUNS = 3, 8  # Fewer are put off, since each screening has a fixed cost.
_MOST_QUESTIONS_THAT_COUNT = 16
_GOLDEN = (math.sqrt(5) - 1) / 2


class Shortlist:
    """Its state is in the learner's saved ``notes``. The rest is a cache."""

    def __init__(self, pool: Pool, seed: int) -> None:
        self._pool, self._seed = pool, seed
        self._scores: dict[Criterion, tuple[Indices, Doubles]] = {}
        self._rows = np.empty(0, np.int64)
        self._inherited: dict[Hashable, Any] = {}
        self._listed = pool.take(self._rows)  # A working set, in the order of the rows.

    def renew(
        self,
        margins: Margins,
        askable: Askable,
        questions: int,
        fresh_rows: int,
        notes: dict[str, Any],
    ) -> Self:
        """Screen ``fresh_rows`` for each question, and score exactly those that may stay."""
        kept = np.array(notes.get("shortlist", []), np.int64)
        kept = np.sort(kept[askable.mask[kept]])
        due = fresh_rows * min(questions, _MOST_QUESTIONS_THAT_COUNT)
        due = notes.get("due", 0) + max(due, 4 * questions)
        count, toured = max(_KEPT_ROWS, fresh_rows // 8) + questions, kept[:0]
        if len(kept) < count - _MOST_MISSING:
            due = max(due, _FIRST_RUNS * _RUN_ROWS)
        runs = due // _RUN_ROWS if due >= _FEWEST_RUNS * _RUN_ROWS else 0
        if runs:
            among, visited = askable.candidates, notes.get("visited", 0)
            size = self._pool.size if among is None else len(among)
            toured = _tour(size, visited, runs, self._seed)
            toured = toured if among is None else among[toured]
            fresh = toured[askable.mask[toured] & ~select.is_among(toured, kept)]
            kept, scores = self._best_of(margins, kept, fresh, count)
            notes["visited"], notes["shortlist"] = visited + runs, kept.tolist()
        else:
            scores = margins.scores(self.take(kept, as_working_set=True))
        notes["due"], self._scores = due - runs * _RUN_ROWS, {margins: (kept, scores)}
        # Another criterion may cost far more, and wins only a few of a batch's draws.
        self._rows = np.concatenate([kept, toured[:fresh_rows]])
        return self

    def _best_of(
        self, margins: Margins, kept: Indices, fresh: Indices, count: int
    ) -> tuple[Indices, Doubles]:
        screened = margins.screen(self.take(kept)), margins.screen(self._pool.take(fresh))
        rows, (low, high) = np.concatenate([kept, fresh]), np.hstack(screened)
        limit = np.partition(high, count - 1)[count - 1] if len(rows) > count else np.inf
        at = (low <= select.tied_up_to(limit)).nonzero()[0]
        at = at[rows[at].argsort()]
        listed = self.take(rows := rows[at], as_working_set=True)
        scores = low[at] if (low == high).all() else margins.scores(listed)
        kept = np.sort(select.among_best(rows, scores, count, self._seed))
        return kept, scores[rows.searchsorted(kept)]

    def lowest(self, criterion: Criterion, available: Mask, count: int) -> Indices:
        """Return up to ``count`` of its available rows, lowest score first."""
        if criterion not in self._scores:
            rows = np.unique(self._rows[available[self._rows]])
            self._scores[criterion] = rows, criterion.scores(self._pool.take(rows))
        rows, scores = self._scores[criterion]
        free = available[rows]
        return select.best(rows[free], scores[free], count, self._seed)[0]

    def take(self, rows: Indices, *, as_working_set: bool = False) -> Segment:
        """Return rows of the pool: as a part of the working set, if they all are in it."""
        listed = self._listed.positions
        if len(listed) and select.is_among(rows, listed).all():
            return self._listed.take(listed.searchsorted(rows))
        segment = self._pool.take(rows)
        if as_working_set:
            self._listed, segment.inherited = segment, self._inherited
        return segment


def _tour(size: int, visited: int, count: int, seed: int) -> Indices:
    """Return the rows of the next runs. Any stretch of the tour is spread evenly over the pool."""
    length = min(2 ** (size // _FEWEST_PIECES).bit_length(), _RUN_ROWS)
    pieces, per_run = math.ceil(size / length), _RUN_ROWS // length
    first, stride = _start_and_stride(pieces, seed)
    first = (first + stride * visited * per_run) % pieces
    chosen = (first + stride * np.arange(min(count * per_run, pieces))) % pieces
    rows = (chosen[:, None] * length + np.arange(length)).ravel()
    return np.asarray(rows[rows < size])


@lru_cache(8)
def _start_and_stride(runs: int, seed: int) -> tuple[int, int]:
    stride = next(s for s in range(round(runs * _GOLDEN), 2 * runs + 1) if math.gcd(s, runs) == 1)
    return int(np.random.default_rng([seed, 2]).integers(runs)), stride
