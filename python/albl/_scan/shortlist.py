"""A stand-in for a large pool, so that a question costs the same however many rows there are.

It holds the least certain rows seen so far, and each call of ``ask`` adds the next runs of a
seeded tour of the pool. Runs of neighbouring rows are what a disk or a worker reads quickly.
"""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.status import Askable
from albl._scan import select
from albl._scan.scanner import Criterion, Margins
from albl.backends.interface import Doubles, Indices

_KEPT_ROWS = 500
_RUN_ROWS = 256
_FIRST_RUNS = 8
_MOST_QUESTIONS_THAT_COUNT = 8
_GOLDEN = (math.sqrt(5) - 1) / 2


class Shortlist:
    """Serves one call of ``ask``. What it carries over is in the learner's saved ``notes``."""

    def __init__(
        self, pool: Pool, askable: Askable, seed: int, inherited: dict[Hashable, Any]
    ) -> None:
        self._pool, self._askable, self._seed, self._inherited = pool, askable, seed, inherited
        self._scores: dict[Criterion, tuple[Indices, Doubles]] = {}
        self._rows = np.empty(0, np.int64)
        self._listed = pool.take(self._rows)

    def renew(
        self, margins: Margins, questions: int, fresh_rows: int, notes: dict[str, Any]
    ) -> None:
        """Screen ``fresh_rows`` for each question, and score exactly those that may stay."""
        kept, visited = np.array(notes.get("shortlist", []), np.int64), notes.get("visited", 0)
        among, is_open = self._askable.candidates, self._askable.mask
        usual = max(fresh_rows // _RUN_ROWS, 1)
        count = max(_KEPT_ROWS, usual * _RUN_ROWS // 8) + questions
        runs = max(usual * min(questions, _MOST_QUESTIONS_THAT_COUNT), 4 * questions // _RUN_ROWS)
        runs = runs if len(kept) else max(runs, _FIRST_RUNS)
        toured = _tour(self._pool.size if among is None else len(among), visited, runs, self._seed)
        toured = toured if among is None else among[toured]
        kept = np.sort(kept[is_open[kept]])
        fresh = np.setdiff1d(toured[is_open[toured]], kept, assume_unique=True)
        screened = margins.screen(self._working_set(kept)), margins.screen(self._pool.take(fresh))
        rows, (low, high) = np.concatenate([kept, fresh]), np.hstack(screened)
        limit = np.partition(high, count - 1)[count - 1] if len(rows) > count else np.inf
        at = np.flatnonzero(low <= select.tied_up_to(limit))
        at = at[rows[at].argsort()]
        self._listed = self._working_set(rows[at])
        is_exact = np.array_equal(low, high)
        self._scores[margins] = rows[at], low[at] if is_exact else margins.scores(self._listed)
        kept = self.lowest(margins, count)
        notes["visited"], notes["shortlist"] = visited + runs, kept.tolist()
        # Another criterion may cost far more, and wins only a few of a batch's draws.
        self._rows = np.concatenate([kept, toured[: usual * _RUN_ROWS]])

    def lowest(self, criterion: Criterion, count: int) -> Indices:
        """Return up to ``count`` of its available rows, lowest score first."""
        if criterion not in self._scores:
            rows = np.unique(self._rows[self._askable.mask[self._rows]])
            self._scores[criterion] = rows, criterion.scores(self._pool.take(rows))
        rows, scores = self._scores[criterion]
        free = self._askable.mask[rows]
        return select.best(rows[free], scores[free], count, self._seed)[0]

    def take(self, rows: Indices) -> Segment | None:
        """Return the rows as a part of those that were scored, if they all were."""
        listed = self._listed.positions
        at = listed.searchsorted(rows)
        is_listed = len(listed) and np.array_equal(listed.take(at, mode="clip"), rows)
        return self._listed.take(at) if is_listed else None

    def _working_set(self, rows: Indices) -> Segment:
        segment = self._pool.take(rows)
        segment.inherited = self._inherited
        return segment


def _tour(size: int, visited: int, count: int, seed: int) -> Indices:
    """Return the rows of the next runs. Any stretch of the tour is spread evenly over the pool."""
    runs = math.ceil(size / _RUN_ROWS)
    stride = next(s for s in range(round(runs * _GOLDEN), 2 * runs + 1) if math.gcd(s, runs) == 1)
    first = int(np.random.default_rng([seed, 2]).integers(runs))
    chosen = [(first + stride * (visited + step)) % runs for step in range(min(count, runs))]
    rows = (np.array(chosen)[:, None] * _RUN_ROWS + np.arange(_RUN_ROWS)).ravel()
    return np.asarray(rows[rows < size])
