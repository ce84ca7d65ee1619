import math
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from albl._checks import as_count
from albl._engine.embedding import DECIMALS, Embedding
from albl._engine.engine import Engine
from albl._engine.estimators import fit_quietly
from albl._engine.labeled import Labeled
from albl.backends.interface import Doubles, Indices, Mask
from albl.backends.threads import blas_threads
from albl.strategies._base import Advice, PoolView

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

    def __post_init__(self) -> None:
        object.__setattr__(self, "sample_size", as_count(self.sample_size, "sample_size", least=2))

    def advise(self, pool: PoolView) -> Advice:
        engine, is_open = pool._engine, pool._askable.ledger.open
        samples = engine.cache(self, lambda: _Samples(engine, self.sample_size))
        rows = samples.current(is_open)
        points = np.flatnonzero(pool.available[rows])
        if len(points) < 2:
            return Advice(engine.least_certain(pool.available))

        embedding, uncertainty = samples.embedded(rows)
        count = max(2, math.ceil(_UNCERTAIN_SHARE * len(points)))
        points = np.sort(points[np.argsort(-uncertainty[points], kind="stable")[:count]])
        near = embedding.neighbours[points]
        nearness = embedding.nearness[points] * is_open[rows[near]]
        density = nearness.sum(axis=1)
        doubt = (nearness * uncertainty[near]).sum(axis=1) + 2 * uncertainty[points]
        pair = engine.backend.kernels.best_pair(embedding.distances, points, density, doubt, _TIE)
        return Advice(rows[points[list(pair)]])


class _Samples:
    """Seeded samples of the pool, and the embedding of the one in use."""

    def __init__(self, engine: Engine, size: int) -> None:
        self._engine = engine
        count = min(engine.pool.size, _MOST_SAMPLES * size)
        order = np.random.default_rng([engine.seed, size]).choice(engine.pool.size, count, False)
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

    def embedded(self, rows: Indices) -> tuple[Embedding, Doubles]:
        """Return the sample's embedding and each of its points' uncertainty."""
        labeled = self._engine.labeled
        if self._embedding is None or self._embedding.rows is not rows:
            self._embedding = self._uncertainty = None
            self._embedding = Embedding(self._engine.metric, rows)
        if self._uncertainty is None or self._uncertainty[0] is not labeled:
            self._uncertainty = labeled, _uncertainty(self._embedding, labeled)
        return self._embedding, self._uncertainty[1]


def _uncertainty(embedding: Embedding, labeled: Labeled) -> Doubles:
    order = labeled.by_row
    with (
        blas_threads(1),  # The solver's many small calls lose more to threads than they gain.
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        model = LogisticRegression(max_iter=1000)  # The default penalty is C = 1.
        fit_quietly(model, embedding.place(labeled.rows[order]), labeled.codes[order])
        second, first = np.sort(model.predict_proba(embedding.points), axis=1)[:, -2:].T
    return np.asarray(((1 - (first - second)) / 2).round(DECIMALS))
