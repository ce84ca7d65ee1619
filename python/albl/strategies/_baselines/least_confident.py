from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from albl.backends.interface import Indices
from albl.strategies._baselines.common import highest, in_parts
from albl.strategies._view import PoolView


@dataclass(frozen=True)
class LeastConfident:
    """The rows whose likeliest class is least likely (Lewis and Gale 1994)."""

    tasks: ClassVar[tuple[str, ...]] = ("classes",)

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        rows = np.flatnonzero(pool.available)
        doubts = [1 - pool.probabilities(part).max(axis=1) for part in in_parts(rows)]
        return rows[highest(np.concatenate(doubts), n, pool.rng)]
