"""The default blend: a bandit that trusts the experts whose rows change the model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from albl._engine.engine import Engine
from albl._engine.models import Model
from albl._engine.sample import Sample, Samples
from albl._engine.select import TIE
from albl.backends.interface import Doubles
from albl.backends.twin.exp4p import pick
from albl.blending._experts import as_experts, as_weights
from albl.blending._policy import Blend, Draw, Policy, Question
from albl.strategies import PSDS, Coverage, PoolView, Quire, Random, Strategy, Uncertain
from albl.strategies._coverage import is_near_duplicate

# PSDS is seldom drawn, so it gets a sample that is quick to set up.
_EXPERTS = (Coverage(), Uncertain(), Quire(), PSDS(sample_size=300), Random())
_PRIOR = (96.0, 3.0, 0.3, 0.3, 0.4)
_SHARED_EVENLY = 0.02  # So that an expert who has fallen behind can come back.
_SHARPNESS = 30.0
_NEUTRAL_REWARDS = 2.0  # Each expert starts with these, so that one lucky row does not decide.
_RIVALS = 8  # Rewards shrink as labels come, so each is ranked among this many before and after.
_DISCOUNT = 0.98
_REWARDS_KEPT = 150


@dataclass(frozen=True, init=False)
class Auto(Blend):
    """A bandit whose reward is how far a label moved the model on the rows around it.

    For each question it draws one expert and consults that one only. ``Coverage`` steps in until
    there is a model, and wherever an expert picks a near-duplicate of a pending or skipped row.

    Parameters
    ----------
    experts
        Strategies, or their names; by default coverage, UNCERTAIN, QUIRE, PSDS and RANDOM.
    prior
        The trust in each expert at the start, in any scale, such as ``[8, 1, 1]``. By default
        the experts that you list are trusted equally; of the default ones, coverage gets most.
    """

    experts: tuple[Strategy, ...]
    prior: tuple[float, ...]

    def __init__(
        self, experts: Iterable[Strategy | str] | None = None, *, prior: ArrayLike | None = None
    ) -> None:
        if experts is None:
            experts, prior = _EXPERTS, _PRIOR if prior is None else prior
        checked = as_experts(experts)
        object.__setattr__(self, "experts", checked)
        object.__setattr__(self, "prior", as_weights(prior, len(checked), "prior weights"))

    def _start(self, budget: int) -> Policy:
        return _Movement(self.experts, self.prior)


class _Movement(Policy):
    """The history holds all of its state."""

    def __init__(self, experts: Sequence[Strategy], prior: Sequence[float]) -> None:
        super().__init__(experts)
        with np.errstate(divide="ignore"):
            self._log_prior = np.log(prior)

    def probabilities(self) -> Doubles:
        rewarded = (draw for draw in reversed(self.draws) if draw.reward is not None)
        latest, count = list(islice(rewarded, _REWARDS_KEPT)), len(self.experts)
        experts = np.array([self.names.index(draw.expert) for draw in latest], np.int64)
        ranks = _ranks(np.array([draw.reward for draw in latest], np.float64))
        weights = _DISCOUNT ** np.arange(len(latest))
        standing = np.bincount(experts, weights * ranks, count) / (
            np.bincount(experts, weights, count) + _NEUTRAL_REWARDS
        )
        trust = softmax(self._log_prior + _SHARPNESS * standing)
        return np.asarray((1 - _SHARED_EVENLY) * trust + _SHARED_EVENLY / count)

    def draw(self, pool: PoolView) -> int:
        if pool._engine.model is None:
            return self._draw_by_coverage(pool)
        p, support = self.probabilities(), pool._askable.count
        expert = pick(p, pool.rng.random())
        advice = self._advice(expert, pool)
        row = self._row_from(advice, pool)
        if type(self.experts[expert]) is not Coverage and is_near_duplicate(pool, row):
            return self._draw_by_coverage(pool)
        chance = float(p[expert]) * self._share(advice, row, support)
        self.questions[row] = Question(row, len(self.draws), (), support)
        self.draws.append(Draw(row, True, self.names[expert], chance, None, p.tolist()))
        self.last_mix = np.ones(1), [advice]
        return row

    def _reward(
        self, answered: Sequence[Question], engine: Engine, before: Model | None
    ) -> Sequence[float]:
        """Give each label the movement of the rows to which it is now the nearest label.

        That splits a batch's effect among its rows, and gives nothing for shifting the intercept.
        """
        if not answered or before is None or engine.model is None:
            return ()
        samples, rows = Samples.of(engine), np.array([question.row for question in answered])
        sample = samples.after(len(engine.labeled))
        is_nearest = sample.nearness(rows) >= sample.covered(engine.labeled.rows) * (1 - TIE)
        rewards = is_nearest @ _movement(sample, before, engine.model)
        if (outside := ~np.isin(rows, sample.rows)).any():
            themselves = Sample(samples.nearness, rows[outside])
            rewards[outside] += _movement(themselves, before, engine.model)
        # Rounded, so that equal rewards tie in both backends.
        rounded: list[float] = (rewards / len(sample.rows)).round(9).tolist()
        return rounded


def _movement(sample: Sample, before: Model, after: Model) -> Doubles:
    """Return how far each row's margin moved, across the boundary if its class changed."""
    then, now = sample.verdict(before), sample.verdict(after)
    same = before.labeled.classes[then.classes] == after.labeled.classes[now.classes]
    start = np.where(same, 1, -1) * np.minimum(then.margins, 1)
    return np.asarray(np.abs(np.minimum(now.margins, 1) - start))


def _ranks(rewards: Doubles) -> Doubles:
    """Return each reward's rank among its neighbours in time, from -1/2 to 1/2."""
    others = np.arange(len(rewards))[:, None] + np.arange(-_RIVALS, _RIVALS + 1)
    exists = (others >= 0) & (others < len(rewards))
    wins = np.sign(rewards[:, None] - rewards.take(others, mode="clip")) * exists
    return np.asarray(wins.sum(axis=1) / exists.sum(axis=1) / 2)
