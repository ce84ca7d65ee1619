"""What a blend remembers of its draws. Saved learners hold these fields in this order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from albl._checks import read_only
from albl.backends.interface import Doubles, Indices


class Draw(NamedTuple):
    """A line of the history."""

    row: int
    new: bool
    expert: str
    probability: float | None  # q of the row; None if the experts' mix did not draw it.
    reward: float | None
    p: Sequence[float]


class Question(NamedTuple):
    """What a new draw's reward will need, kept until its label comes."""

    row: int
    line: int  # In the history.
    advice: Sequence[float]  # Each expert's probability of the row.
    support: int  # The number of rows over which RANDOM was spread.


Answered = Sequence[tuple[Draw, Question]]


@dataclass(frozen=True, eq=False)
class Past:
    """What a ``Blend``'s rule sees: an entry for each draw that has its reward, oldest first."""

    n_experts: int
    expert: Indices  # Its position among the experts.
    probability: Doubles  # That the rule gave this expert.
    reward: Doubles

    @classmethod
    def of(cls, draws: Sequence[Draw], names: Sequence[str]) -> Self:
        rewarded = [draw for draw in draws if draw.reward is not None]
        experts = [names.index(draw.expert) for draw in rewarded]
        chances = [draw.p[expert] for draw, expert in zip(rewarded, experts, strict=True)]
        return cls(
            len(names),
            read_only(np.array(experts, np.int64)),
            read_only(np.array(chances, np.float64)),
            read_only(np.array([draw.reward for draw in rewarded], np.float64)),
        )
