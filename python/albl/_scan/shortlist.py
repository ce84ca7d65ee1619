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

_KEPT_ROWS = 500
_RUN_ROWS = 256
_FEWEST_PIECES = 8192
_FIRST_RUNS = 8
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
        kept, visited = np.array(notes.get("shortlist", []), np.int64), notes.get("visited", 0)
        among, is_open, take = askable.candidates, askable.mask, self._pool.take
        usual = max(fresh_rows // _RUN_ROWS, 1)
        count = max(_KEPT_ROWS, usual * _RUN_ROWS // 8) + questions
        runs = max(usual * min(questions, _MOST_QUESTIONS_THAT_COUNT), 4 * questions // _RUN_ROWS)
        runs = runs if len(kept) else max(runs, _FIRST_RUNS)
        toured = _tour(self._pool.size if among is None else len(among), visited, runs, self._seed)
        toured = toured if among is None else among[toured]
        kept = np.sort(kept[is_open[kept]])
        fresh = toured[is_open[toured] & ~select.is_among(toured, kept)]
        screened = margins.screen(self.take(kept)), margins.screen(take(fresh))
        rows, (low, high) = np.concatenate([kept, fresh]), np.hstack(screened)
        limit = np.partition(high, count - 1)[count - 1] if len(rows) > count else np.inf
        at = (low <= select.tied_up_to(limit)).nonzero()[0]
        at = at[rows[at].argsort()]
        self._listed = take(rows := rows[at])
        self._listed.inherited = self._inherited
        scores = low[at] if (low == high).all() else margins.scores(self._listed)
        kept = np.sort(select.among_best(rows, scores, count, self._seed))
        notes["visited"], notes["shortlist"] = visited + runs, kept.tolist()
        self._scores = {margins: (kept, scores[rows.searchsorted(kept)])}
        # Another criterion may cost far more, and wins only a few of a batch's draws.
        self._rows = np.concatenate([kept, toured[: usual * _RUN_ROWS]])
        return self

    def lowest(self, criterion: Criterion, available: Mask, count: int) -> Indices:
        """Return up to ``count`` of its available rows, lowest score first."""
        if criterion not in self._scores:
            rows = np.unique(self._rows[available[self._rows]])
            self._scores[criterion] = rows, criterion.scores(self._pool.take(rows))
        rows, scores = self._scores[criterion]
        free = available[rows]
        return select.best(rows[free], scores[free], count, self._seed)[0]

    def take(self, rows: Indices) -> Segment:
        """Return rows of the pool: as a part of the working set, if they all are in it."""
        listed = self._listed.positions
        if len(listed) and select.is_among(rows, listed).all():
            return self._listed.take(listed.searchsorted(rows))
        return self._pool.take(rows)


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
