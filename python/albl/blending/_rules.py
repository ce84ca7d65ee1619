"""From rewards to each expert's probability. A rule knows the history, and nothing of models."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from albl._functions import check_function, name_of
from albl.backends.formulas import exp4p_probabilities
from albl.backends.interface import Doubles
from albl.blending._record import Draw, Past, Question
from albl.strategies._inner_view import InnerView

RuleFunction: TypeAlias = Callable[[Past, np.random.Generator], ArrayLike]


class Rule(ABC):
    @abstractmethod
    def probabilities(self, draws: Sequence[Draw], view: InnerView) -> Doubles: ...

    def update(self, draw: Draw, question: Question, reward: float) -> None:  # noqa: B027
        """Take note of a reward, unless the history is all that the rule needs."""

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: Mapping[str, Any]) -> None:  # noqa: B027
        """Go back to a state."""


class Fixed(Rule):
    def __init__(self, weights: Sequence[float]) -> None:
        self._p: Doubles = np.array(weights) / sum(weights)

    def probabilities(self, draws: Sequence[Draw], view: InnerView) -> Doubles:
        return self._p


class FromPast(Rule):
    """A function of the rewarded draws. As it has no state, none is saved or undone."""

    def __init__(self, function: RuleFunction, names: Sequence[str]) -> None:
        self._function, self._names = function, names

    def probabilities(self, draws: Sequence[Draw], view: InnerView) -> Doubles:
        past = view.during_ask(Past, lambda: Past.of(draws, self._names))
        result = self._function(past, view.rng)
        try:
            p = np.array(result, np.float64)
        except (TypeError, ValueError) as error:
            raise TypeError(self._fault("probabilities", result)) from error
        if p.shape != (past.n_experts,):
            raise ValueError(self._fault("probabilities", result))
        if not p.min() >= 0:
            raise ValueError(self._fault("probabilities that are neither negative nor NaN", result))
        if abs(p.sum() - 1) > 1e-4:
            raise ValueError(self._fault("probabilities that sum to 1", result))
        return p

    def _fault(self, expected: str, result: object) -> str:
        return (
            f"the rule {name_of(self._function)} must return {expected}, one for each of the "
            f"{len(self._names)} experts, and not {result!r}"
        )


def as_rule(rule: RuleFunction) -> RuleFunction:
    check_function(rule, "rule", "past", "rng")
    return rule


class Exp4p(Rule):
    def __init__(self, experts: int, budget: int, p_min: float | None, delta: float) -> None:
        self.p_min = p_min or min(1 / experts, math.sqrt(math.log(experts) / (experts * budget)))
        self.confidence = math.sqrt(math.log(experts / delta) / (experts * budget))
        self.log_weights = np.zeros(experts)

    def probabilities(self, draws: Sequence[Draw], view: InnerView) -> Doubles:
        return exp4p_probabilities(self.log_weights, self.p_min)

    def update(self, draw: Draw, question: Question, reward: float) -> None:
        p, advice = np.array(draw.p), np.array(question.advice)
        gains = reward * advice / float(p @ advice) + self.confidence / p
        self.log_weights += self.p_min / 2 * gains

    def state(self) -> dict[str, Any]:
        return {"log_weights": self.log_weights.tolist()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.log_weights = np.array(state["log_weights"], np.float64)
