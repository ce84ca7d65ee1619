from dataclasses import dataclass

import numpy as np

from albl.strategies._base import Advice, PoolView


@dataclass(frozen=True)
class Random:
    """Every row is equally likely. Within ``ALBL`` that includes the labelled ones."""

    def advise(self, pool: PoolView) -> Advice:
        # Blends know this answer and do not ask for it, which keeps a draw free of the pool's size.
        return Advice(np.flatnonzero(pool.available))
