"""Algorithm 1 of Hsu and Lin 2015: EXP4.P over the experts, with one of three rewards."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import entr

from albl._models.base import Model
from albl.backends.formulas import exp4p_probabilities
from albl.backends.interface import LOG_FIELDS, Bandit, Doubles
from albl.blending._experts import Expert, as_experts
from albl.blending._policy import Blend, Draw, Policy, Question
from albl.strategies import PSDS, Quire, Random, Uncertain
from albl.strategies._inner_view import InnerView

_DELTA = 0.1
_MOST_REDRAWS = 1000
_REWARDS = ("iw-acc", "train", "cem")


@dataclass(frozen=True, init=False)
class ALBL(Blend):
    """Active Learning by Learning, as published (Hsu and Lin, AAAI 2015).

    Parameters
    ----------
    experts
        Strategies, or their names; by default RANDOM, UNCERTAIN, PSDS and QUIRE. ``Random`` is
        added if it is missing, because the importance weights need it.
    reward
        ``"iw-acc"``, the importance-weighted accuracy; ``"train"``, the training accuracy
        (ALBL-TRAIN); or ``"cem"``, the entropy of the predicted labels (COMB).
    p_min
        The least probability of each of the K experts, which is also twice the learning rate.
        At most 1 / K; by default ``sqrt(ln K / (K * budget))``.
    delta
        EXP4.P's chance of missing its bound on the regret. A smaller one explores more.
    """

    experts: tuple[Expert, ...]
    reward: str
    p_min: float | None = None
    delta: float = _DELTA

    def __init__(
        self,
        experts: Iterable[Expert | str] | None = None,
        *,
        reward: str = "iw-acc",
        p_min: float | None = None,
        delta: float = _DELTA,
    ) -> None:
        if reward not in _REWARDS:
            raise ValueError(f"unknown reward {reward!r}; choose from {', '.join(_REWARDS)}")
        papers = (Random(), Uncertain(), PSDS(), Quire())
        checked = as_experts(papers if experts is None else experts)
        object.__setattr__(
            self, "experts", checked if Random() in checked else (*checked, Random())
        )
        object.__setattr__(self, "reward", reward)
        count = len(self.experts)
        if not (p_min is None or (isinstance(p_min, Real) and 0 < p_min <= 1 / count)):
            raise ValueError(
                f"p_min must be above 0 and at most 1/{count}, as there are {count} experts with "
                f"Random, not {p_min!r}"
            )
        if not (isinstance(delta, Real) and 0 < delta < 1):
            raise ValueError(f"delta must be between 0 and 1, not {delta!r}")
        object.__setattr__(self, "p_min", p_min and float(p_min))
        object.__setattr__(self, "delta", float(delta))

    def new_policy(self, budget: int) -> Policy:
        return _Exp4p(self, budget)


class _Exp4p(Policy):
    remembered = ("log_weights", "labels_drawn")

    def __init__(self, settings: ALBL, budget: int) -> None:
        super().__init__(experts := settings.experts)
        count = len(experts)
        # The paper's RANDOM, which also draws labelled rows.
        self._is_random = np.array([Random() == expert for expert in experts])
        self._reward_name, self._budget = settings.reward, budget
        papers_p_min = min(1 / count, math.sqrt(math.log(count) / (count * budget)))
        self._p_min = settings.p_min or papers_p_min
        self._confidence = math.sqrt(math.log(count / settings.delta) / (count * budget))
        self.log_weights: list[float] = [0.0] * count
        self.labels_drawn = 0
        self._importance: dict[int, float] = {}  # Of a labelled row: W / n, summed over its draws.

    def probabilities(self) -> Doubles:
        return exp4p_probabilities(np.array(self.log_weights), self._p_min)

    def _draw(self, view: InnerView) -> int:
        support = len(view.labeled) + view.available_count
        uniforms = view.rng.random((_MOST_REDRAWS, 2))
        log_weights = np.array(self.log_weights)
        log = np.empty((_MOST_REDRAWS, LOG_FIELDS + len(log_weights)))
        gain = 1 / self._horizon if self._reward_name == "iw-acc" else 0.0
        bandit = Bandit(self._p_min, self._confidence, self._current_reward(view), gain)
        redraws = view.facts.backend.kernels.redraw(
            bandit, self._is_random, view.own_scores > 0, support, uniforms, log_weights, log
        )
        self.log_weights = log_weights.tolist()
        for expert, place, q, reward, *p in log[:redraws].tolist():
            row = int(view.labeled[int(place)])
            self._add_importance(row, q, support)
            self.draws.append(Draw(row, False, self.names[int(expert)], q, reward, p))
        if redraws == _MOST_REDRAWS:
            return self._draw_by_stand_in(view)
        return self._draw_from_mix(view, uniforms[redraws, 0], support)

    def withdraw(self, rows: Iterable[int]) -> None:
        for row in rows:
            super().withdraw([row])
            self._importance.pop(row, None)

    def _reward(
        self, answered: Sequence[Question], view: InnerView, before: Model | None
    ) -> Sequence[float]:
        rewards = []
        for question in answered:
            draw = self.draws[question.line]
            q = float(np.dot(draw.p, question.advice))
            self.labels_drawn += 1
            self._add_importance(question.row, q, question.support)
            rewards.append(self._current_reward(view))
            gains = rewards[-1] * np.array(question.advice) / q + self._confidence / np.array(
                draw.p
            )
            self.log_weights = (self.log_weights + self._p_min / 2 * gains).tolist()
        return rewards

    @property
    def _horizon(self) -> int:
        return max(self._budget, self.labels_drawn)

    def _add_importance(self, row: int, q: float, support: int) -> None:
        self._importance[row] = self._importance.get(row, 0.0) + 1 / (q * support)

    def _current_reward(self, view: InnerView) -> float:
        if view.fitted is None:
            return 0.0
        if self._reward_name == "train":
            return float(view.own_scores.mean())
        if self._reward_name == "cem":
            return _prediction_entropy(view)
        right = view.labeled[view.own_scores > 0].tolist()
        return math.fsum(self._importance.get(row, 0.0) for row in right) / self._horizon

    def state(self) -> dict[str, Any]:
        return {**super().state(), "importance": list(self._importance.items())}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._importance = dict(state["importance"])


def _prediction_entropy(view: InnerView) -> float:
    """CEM: how evenly the model spreads the unlabelled rows over the classes, from 0 to 1."""
    counts = np.bincount(np.delete(view.predictions(), view.labeled))
    return float(entr(counts / max(counts.sum(), 1)).sum() / math.log(len(view.known.classes)))
