from dataclasses import dataclass

import numpy as np

from albl._engine import select
from albl._engine.doubt import LEAST_DOUBT, Doubt
from albl._engine.sample import Sample, Samples
from albl.backends.interface import Doubles, Indices
from albl.strategies._base import Advice, PoolView

_EXTRA_ROWS = 250  # More than QUESTIONS_PER_SAMPLE, so that a shortlist cannot run out.
_NEAR_DUPLICATE = 0.95
_LABELS_BEFORE_OUTLIERS = 8


@dataclass(frozen=True)
class Coverage:
    """The row that best stands for doubtful rows that have no label near them.

    It needs no model, so it can ask the first questions, and pending rows count as covered, so
    batches are diverse. After the idea of Uncertainty Herding.
    """

    def advise(self, pool: PoolView) -> Advice:
        engine = pool._engine
        sample = Samples.of(engine).after(len(engine.labeled) + len(pool._askable.ledger.pending))
        latest: list[_Shortlist] = engine.cache(self, list)
        if not (latest and latest[0].serves(pool, sample)):
            latest[:] = [_Shortlist(pool, sample)]
        return Advice(latest[0].best(pool))


def is_near_duplicate(pool: PoolView, row: int) -> bool:
    """Whether the row is all but the same as a question that is pending or was skipped."""
    sample = Sample(Samples.of(pool._engine).nearness, np.array([row]))
    return bool(sample.nearest(_unanswered(pool))[0] > _NEAR_DUPLICATE)


class _Shortlist:
    """The rows that one call of ``ask`` chooses from, which are also the rows to be covered."""

    def __init__(self, pool: PoolView, sample: Sample) -> None:
        engine, self._askable = pool._engine, pool._askable
        self._parts = [sample]
        self._blocks = [[sample.within]]  # Nearness of each part to each part.
        if len(rows := _extra_rows(pool, sample)):
            extra = Sample(Samples.of(engine).nearness, rows)
            across = sample.nearness(rows)
            self._parts = [sample, extra]
            self._blocks = [[sample.within, across.T.copy()], [across, extra.within]]
        self._rows = np.concatenate([part.rows for part in self._parts])
        self._doubt = Doubt(engine.model, self._parts)
        self._to_labeled = np.concatenate([p.covered(engine.labeled.rows) for p in self._parts])
        self._to_unanswered = np.concatenate([p.nearest(_unanswered(pool)) for p in self._parts])
        self._pending_seen = len(self._askable.ledger.pending)

    def serves(self, pool: PoolView, sample: Sample) -> bool:
        return pool._askable is self._askable and sample is self._parts[0]

    def best(self, pool: PoolView) -> int:
        pending = list(self._askable.ledger.pending)
        for row in pending[self._pending_seen :]:
            self._to_unanswered = np.maximum(self._to_unanswered, self._nearness_of(row))
            self._pending_seen += 1
        allowed = pool.available[self._rows]
        if (distinct := allowed & (self._to_unanswered <= _NEAR_DUPLICATE)).any():
            allowed = distinct
        covered = np.maximum(self._to_labeled, self._to_unanswered)
        if _seeks_outlier(pool):
            scores = -np.log(covered[allowed] + 1e-200)
        else:
            as_reference, as_candidate = self._doubt.weights(np.isin(self._rows, pending))
            scores = (as_candidate * self._gains(pool, covered, as_reference))[allowed]
        tied = scores >= scores.max() - select.TIE * (abs(scores.max()) + LEAST_DOUBT)
        return select.first_in_order(self._rows[allowed][tied], pool._engine.seed)

    def _gains(self, pool: PoolView, covered: Doubles, weights: Doubles) -> Doubles:
        backend, cuts = pool._engine.backend, [len(self._parts[0].rows)]
        cover, doubt = np.split(covered, cuts), np.split(weights, cuts)
        gains = [
            [
                backend.kernels.coverage_gains(block, cover[k], doubt[k], backend.threads)
                for k, block in enumerate(blocks)
            ]
            for blocks in self._blocks
        ]
        return np.concatenate([np.sum(parts, axis=0) for parts in gains])

    def _nearness_of(self, row: int) -> Doubles:
        for part, blocks in zip(self._parts, self._blocks, strict=True):
            if len(at := np.flatnonzero(part.rows == row)):
                return np.concatenate([block[at[0]] for block in blocks])
        return np.concatenate([part.nearest(np.array([row])) for part in self._parts])


def _unanswered(pool: PoolView) -> Indices:
    return np.array([*pool._askable.declined, *pool._askable.ledger.pending], np.int64)


def _seeks_outlier(pool: PoolView) -> bool:
    """When typical rows have all had one class, every other question goes to the farthest row."""
    labeled = pool._engine.labeled
    is_stuck = len(labeled.classes) == 1 and len(labeled) >= _LABELS_BEFORE_OUTLIERS
    return is_stuck and pool._askable.ledger.open_count % 2 == 0


def _extra_rows(pool: PoolView, sample: Sample) -> Indices:
    """Return available rows from outside the sample: the least certain, once there is a model."""
    engine = pool._engine
    inside = np.count_nonzero(pool.available[sample.rows])
    if inside == pool._askable.count or (engine.model is None and inside >= _EXTRA_ROWS):
        return sample.rows[:0]
    if engine.model is None:
        rows = np.flatnonzero(pool.available)
        rows = pool.rng.choice(rows, min(len(rows), _EXTRA_ROWS), replace=False)
    else:
        rows = engine.least_certain_rows(pool.available, _EXTRA_ROWS)
    return np.setdiff1d(rows, sample.rows)
