"""What a label was worth. A reward knows the models, and nothing of the experts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from scipy.special import entr

from albl._functions import check_function, name_of
from albl._models.base import Model
from albl._scan.select import TIE, is_among
from albl.backends.interface import Doubles
from albl.blending._record import Answered
from albl.strategies import PoolView
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import Sample, Sampler

RewardFunction: TypeAlias = Callable[[PoolView, int], float]
RewardSetting: TypeAlias = str | RewardFunction


class Reward:
    """This one gives none."""

    def of(self, answered: Answered, view: InnerView, before: Model | None) -> Sequence[float]:
        """Return each answer's reward, or none at all. They turned ``before`` into the model."""
        return ()

    def withdraw(self, row: int) -> None:
        """Take note that the row has no label."""

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go back to a state."""


class Movement(Reward):
    """The movement of the rows to which a label is now the nearest.

    That splits a batch's effect among its rows, and gives nothing for shifting the intercept.
    """

    def of(self, answered: Answered, view: InnerView, before: Model | None) -> Sequence[float]:
        if before is None or (after := view.fitted) is None:
            return ()
        sampler, rows = Sampler.of(view), np.array([draw.row for draw, _ in answered])
        sample = sampler.after(len(view.labeled))
        nearness = sample.nearness(rows)
        is_nearest = nearness >= sample.covered(view.labeled, (rows, nearness)) * (1 - TIE)
        rewards = is_nearest @ _movement(sample, before, after)
        if (outside := ~is_among(rows, sample.rows)).any():
            rewards[outside] += _movement(sampler.sample(rows[outside]), before, after)
        # Rounded, so that equal rewards tie in both backends.
        return list((rewards / len(sample.rows)).round(9).tolist())


def _movement(sample: Sample, before: Model, after: Model) -> Doubles:
    then, now = before.verdict(sample.segment), after.verdict(sample.segment)
    return after.labeled.task.movement(now, before.labeled.task, then)


class FromFunction(Reward):
    """The user's, which is called for each row once all of a batch's labels are in the model."""

    def __init__(self, function: RewardFunction) -> None:
        self._function = function

    def of(self, answered: Answered, view: InnerView, before: Model | None) -> Sequence[float]:
        return () if view.fitted is None else [self._of_row(draw.row, view) for draw, _ in answered]

    def _of_row(self, row: int, view: InnerView) -> float:
        result: Any = self._function(view, row)
        is_one_cell = hasattr(result, "item") and math.prod(getattr(result, "shape", ())) == 1
        number = result.item() if is_one_cell else result
        if isinstance(number, Real) and math.isfinite(number):
            return float(number)
        raise (ValueError if isinstance(number, Real) else TypeError)(
            f"the reward {name_of(self._function)} must return one finite number, and for row "
            f"{row} it returned {result!r}"
        )


class PapersReward(Reward, ABC):
    """A measure of the current model, by which ALBL also rewards rows that it draws again."""

    gain = 0.0  # What a draw's W / n adds to it, where the model has the row right.

    def __init__(self, budget: int) -> None:
        self._budget, self._labels_drawn = budget, 0
        self._importance: dict[int, float] = {}  # Of a labelled row: W / n, summed over its draws.

    def of(self, answered: Answered, view: InnerView, before: Model | None) -> Sequence[float]:
        rewards = []
        for draw, question in answered:
            self._labels_drawn += 1
            assert draw.probability is not None  # Only the mix's draws await a reward.
            self.add_draw(draw.row, draw.probability, question.support)
            rewards.append(0.0 if view.fitted is None else self.current(view))
        return rewards

    @abstractmethod
    def current(self, view: InnerView) -> float: ...

    def add_draw(self, row: int, q: float, support: int) -> None:
        self._importance[row] = self._importance.get(row, 0.0) + 1 / (q * support)

    def withdraw(self, row: int) -> None:
        self._importance.pop(row, None)

    def state(self) -> dict[str, Any]:
        return {"labels_drawn": self._labels_drawn, "importance": list(self._importance.items())}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._labels_drawn, self._importance = state["labels_drawn"], dict(state["importance"])


class ImportanceWeighted(PapersReward):
    """IW-ACC."""

    @property
    def gain(self) -> float:  # type: ignore[override]
        return 1 / max(self._budget, self._labels_drawn)

    def current(self, view: InnerView) -> float:
        scores = zip(view.labeled.tolist(), view.own_scores.tolist(), strict=True)
        total = math.fsum(self._importance.get(row, 0.0) * score for row, score in scores)
        return total / max(self._budget, self._labels_drawn)


class Training(PapersReward):
    def current(self, view: InnerView) -> float:
        return float(view.own_scores.mean())


class PredictionEntropy(PapersReward):
    """CEM: how evenly the model spreads the unlabelled rows over the strata, from 0 to 1."""

    def current(self, view: InnerView) -> float:
        task = view.known.task
        counts = np.bincount(task.strata(np.delete(view.predictions(), view.labeled, axis=0)))
        return float(entr(counts / max(counts.sum(), 1)).sum() / math.log(len(task.names)))


_NAMED: dict[str, Callable[[int], Reward]] = {
    "movement": lambda budget: Movement(),
    "iw-acc": ImportanceWeighted,
    "train": Training,
    "cem": PredictionEntropy,
}


def as_reward(reward: RewardSetting) -> RewardSetting:
    if callable(reward):
        check_function(reward, "reward", "pool", "row")
    elif reward not in list(_NAMED):
        raise ValueError(
            f"unknown reward {reward!r}; choose from {', '.join(_NAMED)}, or pass a function of "
            "(pool, row)"
        )
    return reward


def new_reward(reward: RewardSetting, budget: int, task: str) -> Reward:
    if not isinstance(reward, str):
        return FromFunction(reward)
    if reward == "cem" and task != "classes":
        raise ValueError(
            f"reward='cem' of the strategy 'comb' needs task='classes', and not task={task!r}"
        )
    return _NAMED[reward](budget)
