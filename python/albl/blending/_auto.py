"""The default blend: a bandit that trusts the experts whose rows change the model."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from albl.backends.interface import Doubles
from albl.blending._blend import Blend
from albl.blending._experts import Expert, as_experts, as_weights, serves
from albl.blending._policy import BaseBlend, Policy
from albl.blending._record import Past
from albl.strategies import PSDS, Coverage, Doubt, Quire, Random, Uncertain

# PSDS is seldom drawn, so it gets a sample that is quick to set up.
_EXPERTS = (Coverage(), Uncertain(), Quire(), PSDS(sample_size=300), Random(), Doubt())
_PRIOR = (0.5, 1.0, 0.1, 0.1, 0.1, 98.2)
_SHARED_EVENLY = 0.02  # So that an expert who has fallen behind can come back.
_SHARPNESS = 30.0
_NEUTRAL_REWARDS = 2.0  # Each expert starts with these, so that one lucky row does not decide.
_RIVALS = 8  # Rewards shrink as labels come, so each is ranked among this many before and after.
_DISCOUNTS = 0.98 ** np.arange(150)  # Of the rewards that count, the latest first.


@dataclass(frozen=True, init=False)
class Auto(BaseBlend):
    """A ``Blend`` whose reward is how far a label moved the model on the rows around it.

    Its rule trusts an expert as far as its recent rewards rank above their neighbours in time.

    Parameters
    ----------
    experts
        Strategies, or their names; by default coverage, UNCERTAIN, QUIRE, PSDS, RANDOM and doubt.
        For tags and numbers, the default leaves out PSDS.
    prior
        The trust in each expert at the start, in any scale, such as ``[8, 1, 1]``. By default
        the experts that you list are trusted equally; of the default ones, doubt gets most.
    """

    experts: tuple[Expert, ...]
    prior: tuple[float, ...]

    def __init__(
        self, experts: Iterable[Expert | str] | None = None, *, prior: ArrayLike | None = None
    ) -> None:
        if experts is None:
            experts, prior = _EXPERTS, _PRIOR if prior is None else prior
        checked = as_experts(experts)
        object.__setattr__(self, "experts", checked)
        object.__setattr__(self, "prior", as_weights(prior, len(checked), "prior weights"))

    def new_policy(self, budget: int, task: str) -> Policy:
        kept = [serves(expert, task) or self.experts != _EXPERTS for expert in self.experts]
        experts, prior = compress(self.experts, kept), tuple(compress(self.prior, kept))
        return Blend(experts, lambda past, rng: _by_standing(past, prior)).new_policy(budget, task)


@lru_cache(1)  # All draws of a batch have one past.
def _by_standing(past: Past, prior: tuple[float, ...]) -> Doubles:
    latest, count = slice(-1, -1 - len(_DISCOUNTS), -1), past.n_experts
    experts, ranks = past.expert[latest], _ranks(past.reward[latest])
    weights = _DISCOUNTS[: len(experts)]
    totals = np.bincount(experts, weights, count) + _NEUTRAL_REWARDS
    standing = np.bincount(experts, weights * ranks, count) / totals
    trust = np.array(prior) / max(prior) * np.exp(_SHARPNESS * standing)
    return np.asarray((1 - _SHARED_EVENLY) / trust.sum() * trust + _SHARED_EVENLY / count)


def _ranks(rewards: Doubles) -> Doubles:
    """Return each reward's rank among its neighbours in time, from -1/2 to 1/2."""
    others = np.arange(len(rewards)) + np.arange(-_RIVALS, _RIVALS + 1)[:, None]
    exists = (others >= 0) & (others < len(rewards))
    wins = np.sign(rewards - rewards.take(others, mode="clip")) * exists
    return np.asarray(wins.sum(axis=0) / exists.sum(axis=0) / 2)
