"""What a blend remembers of its draws. Saved learners hold these fields in this order."""

from collections.abc import Sequence
from typing import NamedTuple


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
