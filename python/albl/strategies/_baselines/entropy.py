from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import entr

from albl.backends.interface import Indices
from albl.strategies._baselines.common import highest, in_parts
from albl.strategies._view import PoolView


@dataclass(frozen=True)
class Entropy:
    """The rows whose class probabilities have the highest entropy (Settles 2009)."""

    tasks: ClassVar[tuple[str, ...]] = ("classes",)

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        rows = np.flatnonzero(pool.available)
        entropies = [entr(pool.probabilities(part)).sum(axis=1) for part in in_parts(rows)]
        return rows[highest(np.concatenate(entropies), n, pool.rng)]
