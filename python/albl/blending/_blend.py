"""A bandit of any rule and reward, which consults only the expert whom it draws."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from albl._data.features import row_keys
from albl._labels.labeled import common_prefix
from albl.backends.formulas import pick
from albl.backends.interface import Doubles
from albl.blending._consulting import chance_of, row_from
from albl.blending._experts import Expert, as_experts, expert_names
from albl.blending._policy import BaseBlend, Policy
from albl.blending._record import Draw, Question
from albl.blending._rewards import RewardSetting, as_reward, new_reward
from albl.blending._rules import FromPast, RuleFunction, as_rule
from albl.strategies import Coverage, _frontier
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import NEAR_DUPLICATE, Sampler


@dataclass(frozen=True, init=False)
class Blend(BaseBlend):
    """A bandit of your own. For each question it draws one expert, and consults that one only.

    ``Coverage`` steps in until there is a model, and wherever an expert picks a copy of a labelled
    row, or a near-duplicate of a pending or skipped one. Beside doubt, it also gets some questions
    to look for classes while any are likely to be missing.

    Parameters
    ----------
    experts
        Strategies, or their names.
    rule
        ``rule(past, rng)`` returns a probability for each expert, and keeps no state. ``past`` has
        ``n_experts``, and three arrays with an entry for each answered draw: the number of the
        ``expert``, the ``probability`` that the rule gave that expert, and the ``reward``.
    reward
        ``"movement"``, how far a label moved the model on the rows around it; the name of one of
        ``ALBL``'s rewards; or a function ``f(pool, row)`` that returns a float, once the row's
        label is in the model.
    """

    experts: tuple[Expert, ...]
    rule: RuleFunction
    reward: RewardSetting

    def __init__(
        self,
        experts: Iterable[Expert | str],
        rule: RuleFunction,
        *,
        reward: RewardSetting = "movement",
    ) -> None:
        object.__setattr__(self, "experts", as_experts(experts))
        object.__setattr__(self, "rule", as_rule(rule))
        object.__setattr__(self, "reward", as_reward(reward))

    def new_policy(self, budget: int, task: str) -> Policy:
        rule = FromPast(self.rule, expert_names(self.experts))
        return _OneExpert(self.experts, rule, new_reward(self.reward, budget, task))


class _OneExpert(Policy):
    """Only the expert who was drawn is consulted."""

    def ask(self, view: InnerView, count: int) -> list[int]:
        return super().ask(view.bounded(count), count)

    def _draw(self, view: InnerView, p: Doubles) -> int:
        support = view.available_count
        if {"coverage", "doubt"} <= {*self.names} and (far := _frontier.advice(view)):
            return self._draw_outside_mix(view, p, "coverage", far)
        expert = pick(p, view.rng.random())
        advice = self._advice(expert, view)
        row = row_from(advice, view)
        is_careful = getattr(self.experts[expert], "avoids_duplicates", False)
        is_repeated = view.facts.shared(_Repeats, _Repeats).is_repeat(view, row)
        if is_repeated or (not is_careful and _is_near_duplicate(view, row)):
            return self._draw_by_stand_in(view, p)
        chance = float(p[expert]) * chance_of(row, advice, support)
        self.questions[row] = Question(row, len(self.draws), (), support)
        self.draws.append(Draw(row, True, self.names[expert], chance, None, p.tolist()))
        self._note_mix(row, np.ones(1), [advice])
        return row

    def _draw_by_stand_in(self, view: InnerView, p: Doubles) -> int:
        return self._draw_outside_mix(view, p, "coverage", Coverage().advise(view))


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
    sample = Sampler.of(view).sample(np.array([row]))
    return bool(sample.nearest(view.unanswered)[0] > NEAR_DUPLICATE)
