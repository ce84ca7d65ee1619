"""A stand-in for a large pool, so that a question costs the same however many rows there are.

It holds the least certain rows seen so far, and each call of ``ask`` adds the next runs of a
seeded tour of the pool. Runs of neighbouring rows are what a disk or a worker reads quickly.
"""

import math
from typing import Any

import numpy as np

from albl._data.pool import Pool
from albl._labels.status import Askable
from albl._scan import select
from albl._scan.scanner import Criterion
from albl.backends.interface import Doubles, Indices

LEAST_POOL = 20_000
_KEPT_ROWS = 500
_RUN_ROWS = 256
_FEWEST_RUNS, _MOST_RUNS = 4, 32
_PRODUCTS_PER_QUESTION = 2**27
_MOST_QUESTIONS_THAT_COUNT = 10
_GOLDEN = (math.sqrt(5) - 1) / 2


class Shortlist:
    """Serves one call of ``ask``. What it carries over is in the learner's saved ``notes``."""

    def __init__(
        self,
        pool: Pool,
        margins: Criterion,
        askable: Askable,
        questions: int,
        seed: int,
        notes: dict[str, Any],
    ) -> None:
        self._askable, self._seed = askable, seed
        kept, visited = np.array(notes.get("shortlist", []), np.int64), notes.get("visited", 0)
        among = askable.candidates
        size = pool.size if among is None else len(among)
        runs = _runs_for(pool, len(askable.status.labels), questions)
        fresh = _tour(size, visited, runs, seed)
        rows = np.union1d(kept, fresh if among is None else among[fresh])
        self._rows = rows[askable.mask[rows]]
        self._segment = pool.take(self._rows)
        self._scores: dict[Criterion, Doubles] = {}
        notes["visited"] = visited + runs
        notes["shortlist"] = self.lowest(margins, _KEPT_ROWS + questions).tolist()

    def lowest(self, criterion: Criterion, count: int) -> Indices:
        """Return up to ``count`` of its available rows, lowest score first."""
        if criterion not in self._scores:
            self._scores[criterion] = criterion.scores(self._segment)
        free = self._askable.mask[self._rows]
        return select.best(self._rows[free], self._scores[criterion][free], count, self._seed)[0]


def _runs_for(pool: Pool, labels: int, questions: int) -> int:
    """Return as many runs as a fixed number of a kernel model's products pays for."""
    per_run = _RUN_ROWS * labels * (pool.features.cells_per_row + 30)
    runs = min(max(_PRODUCTS_PER_QUESTION // max(per_run, 1), _FEWEST_RUNS), _MOST_RUNS)
    return max(runs * min(questions, _MOST_QUESTIONS_THAT_COUNT), 4 * questions // _RUN_ROWS)


def _tour(size: int, visited: int, count: int, seed: int) -> Indices:
    """Return the rows of the next runs. Any stretch of the tour is spread evenly over the pool."""
    runs = math.ceil(size / _RUN_ROWS)
    stride = next(s for s in range(round(runs * _GOLDEN), 2 * runs + 1) if math.gcd(s, runs) == 1)
    first = int(np.random.default_rng([seed, 2]).integers(runs))
    chosen = [(first + stride * (visited + step)) % runs for step in range(min(count, runs))]
    rows = (np.array(chosen)[:, None] * _RUN_ROWS + np.arange(_RUN_ROWS)).ravel()
    return np.asarray(rows[rows < size])
