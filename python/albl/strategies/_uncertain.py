from dataclasses import dataclass

from albl.strategies._base import Advice, PoolView


@dataclass(frozen=True)
class Uncertain:
    """Margin sampling: the row nearest the decision boundary (Tong and Koller 2002)."""

    def advise(self, pool: PoolView) -> Advice:
        return Advice(pool._engine.least_certain(pool.available))
