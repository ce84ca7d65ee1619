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
_FEWEST_RUNS, _MOST_RUNS = 3, 128
_PRODUCTS_PER_QUESTION = 2**27
_MOST_QUESTIONS_THAT_COUNT = 8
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
        self._pool, self._askable, self._seed = pool, askable, seed
        kept, visited = np.array(notes.get("shortlist", []), np.int64), notes.get("visited", 0)
        among = askable.candidates
        size = pool.size if among is None else len(among)
        usual = _runs_for(pool, len(askable.status.labels))
        runs = max(usual * min(questions, _MOST_QUESTIONS_THAT_COUNT), 4 * questions // _RUN_ROWS)
        fresh = _tour(size, visited, runs, seed)
        fresh = fresh if among is None else among[fresh]
        self._scores: dict[Criterion, tuple[Indices, Doubles]] = {}
        self._rows = np.union1d(kept, fresh)
        kept = self.lowest(margins, max(_KEPT_ROWS, usual * _RUN_ROWS // 8) + questions)
        notes["visited"], notes["shortlist"] = visited + runs, kept.tolist()
        # Another criterion may cost far more, and wins only a few of a batch's draws.
        self._rows = np.union1d(kept, fresh[: usual * _RUN_ROWS])

    def lowest(self, criterion: Criterion, count: int) -> Indices:
        """Return up to ``count`` of its available rows, lowest score first."""
        if criterion not in self._scores:
            rows = self._rows[self._askable.mask[self._rows]]
            self._scores[criterion] = rows, criterion.scores(self._pool.take(rows))
        rows, scores = self._scores[criterion]
        free = self._askable.mask[rows]
        return select.best(rows[free], scores[free], count, self._seed)[0]


def _runs_for(pool: Pool, labels: int) -> int:
    """Return as many runs as a fixed number of a kernel model's products pays for."""
    per_run = _RUN_ROWS * (labels + 20) * (pool.features.cells_per_row + 30)
    return min(max(_PRODUCTS_PER_QUESTION // per_run, _FEWEST_RUNS), _MOST_RUNS)


def _tour(size: int, visited: int, count: int, seed: int) -> Indices:
    """Return the rows of the next runs. Any stretch of the tour is spread evenly over the pool."""
    runs = math.ceil(size / _RUN_ROWS)
    stride = next(s for s in range(round(runs * _GOLDEN), 2 * runs + 1) if math.gcd(s, runs) == 1)
    first = int(np.random.default_rng([seed, 2]).integers(runs))
    chosen = [(first + stride * (visited + step)) % runs for step in range(min(count, runs))]
    rows = (np.array(chosen)[:, None] * _RUN_ROWS + np.arange(_RUN_ROWS)).ravel()
    return np.asarray(rows[rows < size])
