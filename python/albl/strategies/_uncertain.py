from dataclasses import dataclass

from albl.strategies._advice import Advice
from albl.strategies._view import PoolView


@dataclass(frozen=True)
class Uncertain:
    """Margin sampling: the row nearest the decision boundary (Tong and Koller 2002)."""

    def advise(self, pool: PoolView) -> Advice:
        return Advice(pool.least_certain(1))
