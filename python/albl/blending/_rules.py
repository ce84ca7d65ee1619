"""From rewards to each expert's probability. A rule knows the history, and nothing of models."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from albl.backends.formulas import exp4p_probabilities
from albl.backends.interface import Doubles
from albl.blending._record import Draw, Question

_SHARED_EVENLY = 0.02  # So that an expert who has fallen behind can come back.
_SHARPNESS = 30.0
_NEUTRAL_REWARDS = 2.0  # Each expert starts with these, so that one lucky row does not decide.
_RIVALS = 8  # Rewards shrink as labels come, so each is ranked among this many before and after.
_DISCOUNTS = 0.98 ** np.arange(150)  # Of the rewards that count, the latest first.


class Rule(ABC):
    @abstractmethod
    def probabilities(self, draws: Sequence[Draw]) -> Doubles: ...

    def update(self, draw: Draw, question: Question, reward: float) -> None:  # noqa: B027
        """Take note of a reward, unless the history is all that the rule needs."""

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: Mapping[str, Any]) -> None:  # noqa: B027
        """Go back to a state."""


class Fixed(Rule):
    def __init__(self, weights: Sequence[float]) -> None:
        self._p: Doubles = np.array(weights) / sum(weights)

    def probabilities(self, draws: Sequence[Draw]) -> Doubles:
        return self._p


class Standing(Rule):
    """An expert stands as high as its recent rewards rank among their neighbours in time."""

    def __init__(self, names: Sequence[str], prior: Sequence[float]) -> None:
        self._numbers, self._prior = {name: at for at, name in enumerate(names)}, np.array(prior)

    def probabilities(self, draws: Sequence[Draw]) -> Doubles:
        rewarded = (draw for draw in reversed(draws) if draw.reward is not None)
        latest, count = list(islice(rewarded, len(_DISCOUNTS))), len(self._prior)
        experts = np.array([self._numbers[draw.expert] for draw in latest], np.int64)
        ranks = _ranks(np.array([draw.reward for draw in latest], np.float64))
        weights = _DISCOUNTS[: len(latest)]
        totals = np.bincount(experts, weights, count) + _NEUTRAL_REWARDS
        standing = np.bincount(experts, weights * ranks, count) / totals
        trust = self._prior / self._prior.max() * np.exp(_SHARPNESS * standing)
        return np.asarray((1 - _SHARED_EVENLY) / trust.sum() * trust + _SHARED_EVENLY / count)


def _ranks(rewards: Doubles) -> Doubles:
    """Return each reward's rank among its neighbours in time, from -1/2 to 1/2."""
    others = np.arange(len(rewards)) + np.arange(-_RIVALS, _RIVALS + 1)[:, None]
    exists = (others >= 0) & (others < len(rewards))
    wins = np.sign(rewards - rewards.take(others, mode="clip")) * exists
    return np.asarray(wins.sum(axis=0) / exists.sum(axis=0) / 2)


class Exp4p(Rule):
    def __init__(self, experts: int, budget: int, p_min: float | None, delta: float) -> None:
        self.p_min = p_min or min(1 / experts, math.sqrt(math.log(experts) / (experts * budget)))
        self.confidence = math.sqrt(math.log(experts / delta) / (experts * budget))
        self.log_weights = np.zeros(experts)

    def probabilities(self, draws: Sequence[Draw]) -> Doubles:
        return exp4p_probabilities(self.log_weights, self.p_min)

    def update(self, draw: Draw, question: Question, reward: float) -> None:
        p, advice = np.array(draw.p), np.array(question.advice)
        gains = reward * advice / float(p @ advice) + self.confidence / p
        self.log_weights += self.p_min / 2 * gains

    def state(self) -> dict[str, Any]:
        return {"log_weights": self.log_weights.tolist()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.log_weights = np.array(state["log_weights"], np.float64)
