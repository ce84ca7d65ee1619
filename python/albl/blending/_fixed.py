"""Mixes that learn nothing: FIXEDCOMB, and a strategy by itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from albl.backends.interface import Doubles
from albl.blending._experts import as_experts, as_weights
from albl.blending._policy import Blend, Draw, Policy
from albl.strategies import PSDS, Advice, PoolView, Strategy


@dataclass(frozen=True, init=False)
class FixedComb(Blend):
    """Draws an expert with constant probabilities, then a row from its advice.

    Parameters
    ----------
    experts
        Strategies, or their names.
    weights
        One per expert, in any scale, such as ``[8, 2]``. Equal by default.
    """

    experts: tuple[Strategy, ...]
    weights: tuple[float, ...]

    def __init__(self, experts: Iterable[Strategy | str], weights: ArrayLike | None = None) -> None:
        checked = as_experts(experts)
        object.__setattr__(self, "experts", checked)
        object.__setattr__(self, "weights", as_weights(weights, len(checked), "weights"))

    def _start(self, budget: int) -> Policy:
        return _Fixed(self.experts, self.weights)


def start_alone(strategy: Strategy) -> Policy:
    return (_BothOfPair if isinstance(strategy, PSDS) else _Fixed)([strategy], [1.0])


class _Fixed(Policy):
    def __init__(self, experts: Sequence[Strategy], weights: Sequence[float]) -> None:
        super().__init__(experts)
        self._p: Doubles = np.array(weights) / sum(weights)

    def probabilities(self) -> Doubles:
        return self._p


class _BothOfPair(_Fixed):
    """PSDS by itself asks for both rows of a pair in turn."""

    remembered = ("partner",)
    partner: int | None = None

    def draw(self, pool: PoolView) -> int:
        row, self.partner = self.partner, None
        if row is not None and pool.available[row]:
            self.draws.append(Draw(row, True, self.names[0], 1.0, None, [1.0]))
            self.last_mix = self._p, [Advice(row)]
            return row
        row = super().draw(pool)
        if (pair := self.last_mix[1][0]) is not None:
            self.partner = next((other for other in pair.rows.tolist() if other != row), None)
        return row
