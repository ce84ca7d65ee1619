import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from albl._checks import as_count
from albl._labels.labeled import Labeled
from albl.backends.formulas import pick
from albl.backends.interface import Doubles, Indices, Mask
from albl.strategies._advice import Advice
from albl.strategies._inner_view import InnerView, PoolFacts
from albl.strategies._psds.embedding import DECIMALS, Embedding
from albl.strategies._view import PoolView

_UNCERTAIN_SHARE = 0.3
_MOST_SAMPLES = 64
_TIE = 1e-6


@dataclass(frozen=True)
class PSDS:
    """Paired sampling in a density-sensitive embedding (Donmez and Carbonell 2008).

    It advises two uncertain rows that lie in dense regions, far apart. The score of a pair is a
    reconstruction; see the method page of the manual.

    Parameters
    ----------
    sample_size
        A larger pool is represented by a random sample of this many rows. Set-up time grows
        with its cube.
    """

    sample_size: int = 2000

    tasks: ClassVar[tuple[str, ...]] = ("classes",)
    needs_labels: ClassVar[bool] = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "sample_size", as_count(self.sample_size, "sample_size", least=2))

    def advise(self, pool: PoolView) -> Advice:
        view = InnerView.of(pool)
        if self not in pool.cache:
            pool.cache[self] = _Embedder(view.facts, self.sample_size)
        samples, is_open = pool.cache[self], view.is_open
        rows = samples.current(is_open)
        points = np.flatnonzero(pool.available[rows])
        if len(points) < 2:
            return Advice(pool.least_certain(1))

        embedding, uncertainty = samples.embedded(rows, view.known, view.most_labels)
        count = max(2, math.ceil(_UNCERTAIN_SHARE * len(points)))
        points = points[_highest(uncertainty[points], count)]
        near = embedding.neighbours.take(points, axis=0)
        nearness = embedding.nearness.take(points, axis=0) * is_open[rows].take(near)
        density = np.einsum("ij->i", nearness)
        doubt = np.einsum("ij,ij->i", nearness, uncertainty.take(near)) + 2 * uncertainty[points]
        kernels = view.facts.backend.kernels
        pair = kernels.best_pair(embedding.distances, points, density, doubt, _TIE)
        return Advice(rows[points[list(pair)]])

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        """By itself, PSDS asks for both rows of a pair, even if a label comes between them."""
        view = InnerView.of(pool)
        return view.in_turn(n, lambda: self._next_of_pair(view))

    def _next_of_pair(self, view: InnerView) -> tuple[int, Advice]:
        row = view.notes.pop("partner", None)
        if row is not None and view.available[row]:
            return row, Advice(row)
        pair = self.advise(view)
        _, uniform = view.rng.random(2)  # As in a blend, whose first number picks the expert.
        rows = pair.rows.tolist()
        row = rows.pop(pick(pair.probabilities, uniform))
        if rows:
            view.notes["partner"] = rows[0]
        return row, pair


def _highest(values: Doubles, count: int) -> Mask:
    """Of equal values, the earlier ones count as higher."""
    least = np.partition(values, -count)[-count]
    is_in = values > least
    is_in[(values == least).nonzero()[0][: count - np.count_nonzero(is_in)]] = True
    return np.asarray(is_in)


class _Embedder:
    """Seeded samples of the pool, and the embedding of the one in use."""

    def __init__(self, facts: PoolFacts, size: int) -> None:
        self._facts = facts
        count = min(facts.size, _MOST_SAMPLES * size)
        order = np.random.default_rng([facts.seed, size]).choice(facts.size, count, False)
        starts = (max(0, min(begin, count - size)) for begin in range(0, count, size))
        self._samples = [order[begin : begin + size] for begin in starts]
        self._embedding: Embedding | None = None
        self._uncertainty: tuple[Labeled, Doubles] | None = None

    def current(self, is_open: Mask) -> Indices:
        """Return the first sample that has not run low. Only the open rows decide, not the past."""
        for share in (0.25, 0.0):
            for rows in self._samples:
                if np.count_nonzero(is_open[rows]) > max(1, share * len(rows)):
                    return rows
        return self._samples[0]

    def embedded(
        self, rows: Indices, labeled: Labeled, most_labels: int
    ) -> tuple[Embedding, Doubles]:
        """Return the sample's embedding and each of its points' uncertainty."""
        if self._embedding is None or self._embedding.rows is not rows:
            self._embedding = self._uncertainty = None
            self._embedding = Embedding(self._facts, rows)
        if self._uncertainty is None or self._uncertainty[0] is not labeled:
            self._uncertainty = (
                labeled,
                _uncertainty(self._embedding, labeled.thinned(most_labels), self._facts),
            )
        return self._embedding, self._uncertainty[1]


def _uncertainty(embedding: Embedding, labeled: Labeled, facts: PoolFacts) -> Doubles:
    order = labeled.by_row
    examples, codes = embedding.place(labeled.rows[order]), labeled.codes[order]
    gaps = facts.backend.kernels.logistic_gaps(examples, codes, embedding.points)
    return np.asarray(((1 - gaps) / 2).round(DECIMALS))
