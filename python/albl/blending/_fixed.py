"""FIXEDCOMB: a mix that learns nothing."""

from collections.abc import Iterable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from albl.blending._experts import Expert, as_experts, as_weights
from albl.blending._policy import BaseBlend, Policy
from albl.blending._rules import Fixed


@dataclass(frozen=True, init=False)
class FixedComb(BaseBlend):
    """Draws an expert with constant probabilities, then a row from its advice.

    Parameters
    ----------
    experts
        Strategies, or their names.
    weights
        One per expert, in any scale, such as ``[8, 2]``. Equal by default.
    """

    experts: tuple[Expert, ...]
    weights: tuple[float, ...]

    def __init__(self, experts: Iterable[Expert | str], weights: ArrayLike | None = None) -> None:
        checked = as_experts(experts)
        object.__setattr__(self, "experts", checked)
        object.__setattr__(self, "weights", as_weights(weights, len(checked), "weights"))

    def new_policy(self, budget: int, task: str) -> Policy:
        return Policy(self.experts, Fixed(self.weights))
