"""Algorithm 1 of Hsu and Lin 2015: EXP4.P over the experts, with one of three rewards."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from albl.backends.interface import LOG_FIELDS, Bandit
from albl.blending._experts import Expert, as_experts, serves
from albl.blending._policy import Blend, Policy
from albl.blending._record import Draw
from albl.blending._rewards import ImportanceWeighted, PapersReward, PredictionEntropy, Training
from albl.blending._rules import Exp4p
from albl.strategies import PSDS, Quire, Random, Uncertain
from albl.strategies._inner_view import InnerView

_PAPERS = (Random(), Uncertain(), PSDS(), Quire())
_DELTA = 0.1
_MOST_REDRAWS = 1000
_REWARDS: dict[str, type[PapersReward]] = {
    "iw-acc": ImportanceWeighted,
    "train": Training,
    "cem": PredictionEntropy,
}


@dataclass(frozen=True, init=False)
class ALBL(Blend):
    """Active Learning by Learning, as published (Hsu and Lin, AAAI 2015).

    Parameters
    ----------
    experts
        Strategies, or their names; by default RANDOM, UNCERTAIN, PSDS and QUIRE. ``Random`` is
        added if it is missing, because the importance weights need it. For tags and numbers, the
        default leaves out PSDS.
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
        if reward not in list(_REWARDS):
            raise ValueError(f"unknown reward {reward!r}; choose from {', '.join(_REWARDS)}")
        checked = as_experts(_PAPERS if experts is None else experts)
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

    def new_policy(self, budget: int, task: str) -> Policy:
        if self.reward == "cem" and task != "classes":
            raise ValueError(f"the strategy 'comb' needs task='classes', and not task={task!r}")
        experts = [one for one in self.experts if serves(one, task) or self.experts != _PAPERS]
        rule = Exp4p(len(experts), budget, self.p_min, self.delta)
        return _Redrawing(experts, rule, _REWARDS[self.reward](budget))


class _Redrawing(Policy):
    """The paper's RANDOM also draws labelled rows. Each such draw is rewarded, and then redone."""

    _rule: Exp4p
    _reward: PapersReward

    def _draw(self, view: InnerView) -> int:
        rule, support = self._rule, len(view.labeled) + view.available_count
        is_random = np.array([Random() == expert for expert in self.experts])
        uniforms = view.rng.random((_MOST_REDRAWS, 2))
        log = np.empty((_MOST_REDRAWS, LOG_FIELDS + len(is_random)))
        bandit = Bandit(rule.p_min, rule.confidence, self._reward.current(view), self._reward.gain)
        redraws = view.facts.backend.kernels.redraw(
            bandit, is_random, view.own_scores, support, uniforms, rule.log_weights, log
        )
        for expert, place, q, reward, *p in log[:redraws].tolist():
            row = int(view.labeled[int(place)])
            self._reward.add_draw(row, q, support)
            self.draws.append(Draw(row, False, self.names[int(expert)], q, reward, p))
        if redraws == _MOST_REDRAWS:
            return self._draw_by_stand_in(view)
        return self._draw_from_mix(view, uniforms[redraws, 0], support)
