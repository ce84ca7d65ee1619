"""Algorithm 1 of Hsu and Lin 2015: EXP4.P over the experts, with one of three rewards."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr

from albl._engine.engine import Engine
from albl._engine.models import Model
from albl.backends.interface import LOG_FIELDS, Bandit, Doubles
from albl.backends.twin.exp4p import probabilities
from albl.blending._experts import as_experts
from albl.blending._policy import Blend, Draw, Policy, Question
from albl.strategies import PSDS, PoolView, Quire, Random, Strategy, Uncertain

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
    """

    experts: tuple[Strategy, ...]
    reward: str

    def __init__(
        self, experts: Iterable[Strategy | str] | None = None, *, reward: str = "iw-acc"
    ) -> None:
        if reward not in _REWARDS:
            raise ValueError(f"unknown reward {reward!r}; choose from {', '.join(_REWARDS)}")
        papers = (Random(), Uncertain(), PSDS(), Quire())
        checked = as_experts(papers if experts is None else experts)
        object.__setattr__(
            self, "experts", checked if Random() in checked else (*checked, Random())
        )
        object.__setattr__(self, "reward", reward)

    def _start(self, budget: int) -> Policy:
        return _Exp4p(self.experts, self.reward, budget)


class _Exp4p(Policy):
    remembered = ("log_weights", "labels_drawn")

    def __init__(self, experts: Sequence[Strategy], reward: str, budget: int) -> None:
        super().__init__(experts)
        count = len(experts)
        self._reward_name, self._budget = reward, budget
        self._p_min = min(1 / count, math.sqrt(math.log(count) / (count * budget)))
        self._confidence = math.sqrt(math.log(count / _DELTA) / (count * budget))
        self.log_weights: list[float] = [0.0] * count
        self.labels_drawn = 0
        self._importance: dict[int, float] = {}  # Of a labelled row: W / n, summed over its draws.

    def probabilities(self) -> Doubles:
        return probabilities(np.array(self.log_weights), self._p_min)

    def draw(self, pool: PoolView) -> int:
        engine = pool._engine
        if engine.model is None:
            return self._draw_without_model(pool)
        support = len(engine.labeled) + pool._askable.count
        uniforms = pool.rng.random((_MOST_REDRAWS, 2))
        log_weights = np.array(self.log_weights)
        log = np.empty((_MOST_REDRAWS, LOG_FIELDS + len(log_weights)))
        gain = 1 / self._horizon if self._reward_name == "iw-acc" else 0.0
        bandit = Bandit(self._p_min, self._confidence, self._current_reward(engine), gain)
        redraws = engine.backend.kernels.redraw(
            bandit, self.is_random, engine.model.correct, support, uniforms, log_weights, log
        )
        self.log_weights = log_weights.tolist()
        for expert, place, q, reward, *p in log[:redraws].tolist():
            row = int(engine.labeled.rows[int(place)])
            self._add_importance(row, q, support)
            self.draws.append(Draw(row, False, self.names[int(expert)], q, reward, p))
        if redraws == _MOST_REDRAWS:
            return self._draw_outside_mix(pool)
        return self._draw_from_mix(pool, uniforms[redraws, 0], support)

    def withdraw(self, rows: Iterable[int]) -> None:
        for row in rows:
            super().withdraw([row])
            self._importance.pop(row, None)

    def _reward(
        self, answered: Sequence[Question], engine: Engine, before: Model | None
    ) -> Sequence[float]:
        rewards = []
        for question in answered:
            draw = self.draws[question.line]
            q = float(np.dot(draw.p, question.advice))
            self.labels_drawn += 1
            self._add_importance(question.row, q, question.support)
            rewards.append(self._current_reward(engine))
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

    def _current_reward(self, engine: Engine) -> float:
        if engine.model is None:
            return 0.0
        if self._reward_name == "train":
            return float(engine.model.correct.mean())
        if self._reward_name == "cem":
            return _prediction_entropy(engine)
        right = engine.labeled.rows[engine.model.correct].tolist()
        return math.fsum(self._importance.get(row, 0.0) for row in right) / self._horizon

    def state(self) -> dict[str, Any]:
        return {**super().state(), "importance": list(self._importance.items())}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._importance = dict(state["importance"])


def _prediction_entropy(engine: Engine) -> float:
    """CEM: how evenly the model spreads the unlabelled rows over the classes, from 0 to 1."""
    counts = np.bincount(np.delete(engine.predictions(), engine.labeled.rows))
    return float(entr(counts / max(counts.sum(), 1)).sum() / math.log(len(engine.labeled.classes)))
