from dataclasses import dataclass
from numbers import Real

from albl.strategies._base import Advice, PoolView


@dataclass(frozen=True)
class Quire:
    """The row that is both informative and representative (Huang, Jin and Zhou 2010).

    Parameters
    ----------
    regularization
        The paper's lambda.
    """

    regularization: float = 1.0

    def __post_init__(self) -> None:
        value: object = self.regularization
        if not (isinstance(value, Real) and 1e-6 <= float(value) <= 1e6):
            raise ValueError(f"regularization must be a number from 1e-6 to 1e6, not {value!r}")
        object.__setattr__(self, "regularization", float(value))

    def advise(self, pool: PoolView) -> Advice:
        return Advice(pool._engine.best_for_quire(pool.available, self.regularization))
