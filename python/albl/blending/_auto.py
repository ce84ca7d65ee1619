"""The default blend: a bandit that trusts the experts whose rows change the model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from albl._data.features import row_keys
from albl._labels.labeled import common_prefix
from albl._models.base import Model
from albl._scan.select import TIE, is_among
from albl.backends.formulas import pick
from albl.backends.interface import Doubles
from albl.blending._consulting import chance_of, row_from
from albl.blending._experts import Expert, as_experts, as_weights
from albl.blending._policy import Blend, Draw, Policy, Question
from albl.strategies import PSDS, Coverage, Doubt, Quire, Random, Uncertain
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import NEAR_DUPLICATE, Sample, Sampler

# PSDS is seldom drawn, so it gets a sample that is quick to set up.
_EXPERTS = (Coverage(), Uncertain(), Quire(), PSDS(sample_size=300), Random(), Doubt())
_PRIOR = (0.5, 1.0, 0.1, 0.1, 0.1, 98.2)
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
    there is a model, and wherever an expert picks a copy of a labelled row, or a near-duplicate of
    a pending or skipped one.

    Parameters
    ----------
    experts
        Strategies, or their names; by default coverage, UNCERTAIN, QUIRE, PSDS, RANDOM and doubt.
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

    def new_policy(self, budget: int) -> Policy:
        return _Movement(self.experts, self.prior)


class _Movement(Policy):
    """The history holds all of its state."""

    def __init__(self, experts: Sequence[Expert], prior: Sequence[float]) -> None:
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

    def ask(self, view: InnerView, count: int) -> list[int]:
        return super().ask(view.bounded(count), count)

    def _draw(self, view: InnerView) -> int:
        p, support = self.probabilities(), view.available_count
        expert = pick(p, view.rng.random())
        advice = self._advice(expert, view)
        row = row_from(advice, view)
        is_careful = getattr(self.experts[expert], "avoids_duplicates", False)
        is_repeated = view.facts.shared(_Repeats, _Repeats).is_repeat(view, row)
        if is_repeated or (not is_careful and _is_near_duplicate(view, row)):
            return self._draw_by_stand_in(view)
        chance = float(p[expert]) * chance_of(row, advice, support)
        self.questions[row] = Question(row, len(self.draws), (), support)
        self.draws.append(Draw(row, True, self.names[expert], chance, None, p.tolist()))
        self._note_mix(row, np.ones(1), [advice])
        return row

    def _draw_by_stand_in(self, view: InnerView) -> int:
        return self._draw_outside_mix(view, "coverage", Coverage().advise(view))

    def _reward(
        self, answered: Sequence[Question], view: InnerView, before: Model | None
    ) -> Sequence[float]:
        """Give each label the movement of the rows to which it is now the nearest label.

        That splits a batch's effect among its rows, and gives nothing for shifting the intercept.
        """
        if not answered or before is None or view.fitted is None:
            return ()
        sampler, rows = Sampler.of(view.facts), np.array([question.row for question in answered])
        sample = sampler.after(len(view.labeled))
        is_nearest = sample.nearness(rows) >= sample.covered(view.labeled) * (1 - TIE)
        rewards = is_nearest @ _movement(sample, before, view.fitted)
        if (outside := ~is_among(rows, sample.rows)).any():
            themselves = sampler.sample(rows[outside])
            rewards[outside] += _movement(themselves, before, view.fitted)
        # Rounded, so that equal rewards tie in both backends.
        rounded: list[float] = (rewards / len(sample.rows)).round(9).tolist()
        return rounded


class _Repeats:
    """A cache of the labelled rows' hashes."""

    def __init__(self) -> None:
        self._rows, self._keys = np.empty(0, np.int64), set[int]()

    def is_repeat(self, view: InnerView, row: int) -> bool:
        """Whether the row's features are those of a labelled row."""
        known, keys, self._rows = self._rows, self._keys, self._rows[:0]
        if not len(known) or common_prefix(view.labeled, known) < len(known):
            known, keys = known[:0], set()
        *new, own = row_keys(view.facts.features(np.append(view.labeled[len(known) :], row)))
        keys.update(new)
        self._rows, self._keys = view.labeled, keys
        return own in keys


def _is_near_duplicate(view: InnerView, row: int) -> bool:
    """Whether the row is all but the same as a question that is pending or was skipped."""
    sample = Sampler.of(view.facts).sample(np.array([row]))
    return bool(sample.nearest(view.unanswered)[0] > NEAR_DUPLICATE)


def _movement(sample: Sample, before: Model, after: Model) -> Doubles:
    """Return how far each row's margin moved, across the boundary if its class changed."""
    then, now = before.verdict(sample.segment), after.verdict(sample.segment)
    return after.labeled.task.movement(now, before.labeled.task, then)


def _ranks(rewards: Doubles) -> Doubles:
    """Return each reward's rank among its neighbours in time, from -1/2 to 1/2."""
    others = np.arange(len(rewards))[:, None] + np.arange(-_RIVALS, _RIVALS + 1)
    exists = (others >= 0) & (others < len(rewards))
    wins = np.sign(rewards[:, None] - rewards.take(others, mode="clip")) * exists
    return np.asarray(wins.sum(axis=1) / exists.sum(axis=1) / 2)
