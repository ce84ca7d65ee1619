from dataclasses import dataclass

from albl.strategies._advice import Advice, Uniform
from albl.strategies._view import PoolView


@dataclass(frozen=True)
class Random:
    """Every row is equally likely. Within ``ALBL`` that includes the labelled ones."""

    def advise(self, pool: PoolView) -> Advice:
        return Uniform(pool.available)
