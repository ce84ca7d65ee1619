"""Algorithm 1 of Hsu and Lin 2015: EXP4.P over the experts."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from albl.backends.formulas import pick
from albl.backends.interface import LOG_FIELDS, Bandit, Doubles, Mask
from albl.blending._experts import Expert, as_experts, serves
from albl.blending._policy import BaseBlend, Policy
from albl.blending._record import Draw, Question
from albl.blending._rewards import PapersReward, RewardSetting, as_reward, new_reward
from albl.blending._rules import Exp4p
from albl.strategies import PSDS, Quire, Random, Uncertain
from albl.strategies._inner_view import InnerView

_PAPERS = (Random(), Uncertain(), PSDS(), Quire())
_DELTA = 0.1
_MOST_REDRAWS = 1000


@dataclass(frozen=True, init=False)
class ALBL(BaseBlend):
    """Active Learning by Learning, as published (Hsu and Lin, AAAI 2015).

    Parameters
    ----------
    experts
        Strategies, or their names; by default RANDOM, UNCERTAIN, PSDS and QUIRE. ``Random`` is
        added if it is missing, because the importance weights need it. For tags and numbers, the
        default leaves out PSDS.
    reward
        ``"iw-acc"``, the importance-weighted accuracy; ``"train"``, the training accuracy
        (ALBL-TRAIN); or ``"cem"``, the entropy of the predicted labels (COMB). It may also be
        ``"movement"`` or a function, as for ``Blend``. EXP4.P expects rewards from 0 to 1.
    p_min
        The least probability of each of the K experts, which is also twice the learning rate.
        At most 1 / K; by default ``sqrt(ln K / (K * budget))``.
    delta
        EXP4.P's chance of missing its bound on the regret. A smaller one explores more.
    """

    experts: tuple[Expert, ...]
    reward: RewardSetting
    p_min: float | None = None
    delta: float = _DELTA

    def __init__(
        self,
        experts: Iterable[Expert | str] | None = None,
        *,
        reward: RewardSetting = "iw-acc",
        p_min: float | None = None,
        delta: float = _DELTA,
    ) -> None:
        checked = as_experts(_PAPERS if experts is None else experts)
        object.__setattr__(
            self, "experts", checked if Random() in checked else (*checked, Random())
        )
        object.__setattr__(self, "reward", as_reward(reward))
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

    def new_policy(self, budget: int, task: str) -> Policy:
        experts = [one for one in self.experts if serves(one, task) or self.experts != _PAPERS]
        rule = Exp4p(len(experts), budget, self.p_min, self.delta)
        return _Redrawing(experts, rule, new_reward(self.reward, budget, task))


class _Redrawing(Policy):
    """The paper's RANDOM also draws labelled rows. Each such draw is rewarded, and then redone."""

    _rule: Exp4p

    def _draw(self, view: InnerView, p: Doubles) -> int:
        support = len(view.labeled) + view.available_count
        is_random = np.array([Random() == expert for expert in self.experts])
        uniforms = view.rng.random((_MOST_REDRAWS, 2))
        redraw = self._redraw_at_once if isinstance(self._reward, PapersReward) else self._redraw
        redraws = redraw(view, is_random, support, uniforms)
        p = self._rule.probabilities(self.draws, view)
        if redraws == _MOST_REDRAWS:
            return self._draw_by_stand_in(view, p)
        return self._draw_from_mix(view, p, uniforms[redraws, 0], support)

    def _redraw(self, view: InnerView, is_random: Mask, support: int, uniforms: Doubles) -> int:
        """Return how many draws in succession fell on labelled rows."""
        advice = is_random / support
        for count, (for_expert, for_row) in enumerate(uniforms):
            p = self._rule.probabilities(self.draws, view)
            expert, place = pick(p, for_expert), int(for_row * support)
            if not is_random[expert] or place >= len(view.labeled):
                return count
            row, q = int(view.labeled[place]), float(p @ advice)
            self.questions[row] = Question(row, len(self.draws), advice.tolist(), support)
            self.draws.append(Draw(row, False, self.names[expert], q, None, p.tolist()))
            self.learn([row], view, view.fitted)
        return len(uniforms)

    def _redraw_at_once(
        self, view: InnerView, is_random: Mask, support: int, uniforms: Doubles
    ) -> int:
        """Do the same in the backend, which knows how a draw changes the paper's rewards."""
        rule, own = self._rule, self._reward
        assert isinstance(own, PapersReward)
        log = np.empty((len(uniforms), LOG_FIELDS + len(is_random)))
        bandit = Bandit(rule.p_min, rule.confidence, own.current(view), own.gain)
        redraws = view.facts.backend.kernels.redraw(
            bandit, is_random, view.own_scores, support, uniforms, rule.log_weights, log
        )
        for expert, place, q, reward, *p in log[:redraws].tolist():
            row = int(view.labeled[int(place)])
            own.add_draw(row, q, support)
            self.draws.append(Draw(row, False, self.names[int(expert)], q, reward, p))
        return redraws
