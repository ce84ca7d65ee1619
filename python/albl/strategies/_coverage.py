from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from albl._scan import select
from albl.backends.interface import Doubles
from albl.strategies._advice import Advice
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import NEAR_DUPLICATE, Sample, Sampler
from albl.strategies._shortlist import LEAST_DOUBT, Weighing, extra_rows
from albl.strategies._view import PoolView


@dataclass(frozen=True)
class Coverage:
    """The row that best stands for doubtful rows that have no label near them.

    It needs no model, so it can ask the first questions, and pending rows count as covered, so
    batches are diverse. After the idea of Uncertainty Herding.
    """

    needs_model: ClassVar[bool] = False
    avoids_duplicates: ClassVar[bool] = True

    def advise(self, pool: PoolView) -> Advice:
        view = InnerView.of(pool)
        sample = Sampler.of(view).after(len(view.labeled) + len(view.pending))
        # A long batch moves on to further samples, and then needs only the latest.
        latest: dict[Sample, _Choices] = view.during_ask(self, dict)
        if sample not in latest:
            latest.clear()
            latest[sample] = _Choices(view, sample)
        return Advice(latest[sample].best(view))


class _Choices:
    """The rows that one call of ``ask`` chooses from, which are also the rows to be covered."""

    def __init__(self, pool: InnerView, sample: Sample) -> None:
        self._parts = [sample]
        self._blocks = [[sample.within]]  # Nearness of each part to each part.
        if len(rows := extra_rows(pool, sample)):
            extra = Sampler.of(pool).sample(rows)
            across = sample.nearness(rows)
            self._parts = [sample, extra]
            self._blocks = [[sample.within, across.T.copy()], [across, extra.within]]
        self._rows = np.concatenate([part.rows for part in self._parts])
        self._weighing = Weighing(pool.guide, [part.segment for part in self._parts])
        self._to_labeled = np.concatenate([p.covered(pool.labeled) for p in self._parts])
        self._to_unanswered = np.concatenate([p.nearest(pool.unanswered) for p in self._parts])
        self._pending_seen = len(pool.pending)

    def best(self, pool: InnerView) -> int:
        pending = pool.pending.tolist()
        for row in pending[self._pending_seen :]:
            self._to_unanswered = np.maximum(self._to_unanswered, self._nearness_of(row))
            self._pending_seen += 1
        allowed = pool.available[self._rows]
        if (distinct := allowed & (self._to_unanswered <= NEAR_DUPLICATE)).any():
            allowed = distinct
        covered = np.maximum(self._to_labeled, self._to_unanswered)
        if _seeks_outlier(pool):
            scores = -np.log(covered[allowed] + 1e-200)
        else:
            is_pending = np.isin(self._rows, pending)
            doubt, balance = self._weighing.doubt(is_pending), self._weighing.balance(is_pending)
            scores = (doubt * balance * self._gains(pool, covered, doubt))[allowed]
        tied = scores >= scores.max() - select.TIE * (abs(scores.max()) + LEAST_DOUBT)
        return select.first_in_order(self._rows[allowed][tied], pool.facts.seed)

    def _gains(self, pool: InnerView, covered: Doubles, weights: Doubles) -> Doubles:
        backend, cuts = pool.facts.backend, [len(self._parts[0].rows)]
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


def _seeks_outlier(pool: InnerView) -> bool:
    """When typical rows have all had one class, every other question goes to the farthest row."""
    return pool.is_stuck and pool.open_count % 2 == 0
