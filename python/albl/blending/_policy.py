"""What all blends share: asking the experts, drawing a row, and keeping the record.

A blend is settings only, so one object can serve many learners. Each learner has a policy of its
own, which holds the state.
"""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from albl._engine.engine import Engine
from albl._engine.labeled import Label
from albl._engine.models import Model
from albl.backends.interface import Doubles
from albl.backends.twin.exp4p import pick
from albl.strategies import Advice, Coverage, PoolView, Random, Strategy


class Draw(NamedTuple):
    """A line of the history. Saved learners hold these fields in this order."""

    row: int
    new: bool
    expert: str
    probability: float | None  # q of the row; None if the experts' mix did not draw it.
    reward: float | None
    p: Sequence[float]


class Question(NamedTuple):
    """What a new draw's reward will need, kept until its label comes. Saved like ``Draw``."""

    row: int
    line: int  # In the history.
    advice: Sequence[float]  # Each expert's probability of the row.
    support: int  # The number of rows over which RANDOM was spread.


class Policy(ABC):
    remembered: ClassVar[tuple[str, ...]] = ()  # A subclass's state: attributes of JSON's types.

    def __init__(self, experts: Sequence[Strategy]) -> None:
        self.experts, self.names = experts, expert_names(experts)
        self.is_random = np.array([type(expert) is Random for expert in experts])
        self.draws: list[Draw] = []
        self.questions: dict[int, Question] = {}
        # The latest draw's p and advice, in which None is uniform.
        self.last_mix: tuple[Doubles, Sequence[Advice | None]] = np.ones(1), [None]

    @abstractmethod
    def probabilities(self) -> Doubles:
        """Return the probability of each expert."""

    def draw(self, pool: PoolView) -> int:
        """Return the row of a new question."""
        if pool._engine.model is None:
            return self._draw_without_model(pool)
        return self._draw_from_mix(pool, pool.rng.random(), pool._askable.count)

    def learn(self, rows: Iterable[int], engine: Engine, before: Model | None) -> None:
        """Take note that these rows were told, which turned ``before`` into the engine's model."""
        answered = [self.questions.pop(row) for row in rows if row in self.questions]
        for question, reward in zip(answered, self._reward(answered, engine, before), strict=False):
            self.draws[question.line] = self.draws[question.line]._replace(reward=reward)

    def withdraw(self, rows: Iterable[int]) -> None:
        """Take note that these rows have no label and will get none."""
        for row in rows:
            self.questions.pop(row, None)

    def _reward(
        self, answered: Sequence[Question], engine: Engine, before: Model | None
    ) -> Sequence[float]:
        """Update the experts' standing, and return each question's reward, if there are any."""
        return ()

    def _draw_without_model(self, pool: PoolView) -> int:
        """Of the experts, only coverage can do better than chance yet."""
        shares = zip(self.experts, self.probabilities(), strict=True)
        if any(type(expert) is Coverage and share for expert, share in shares):
            return self._draw_by_coverage(pool)
        return self._draw_outside_mix(pool)

    def _draw_by_coverage(self, pool: PoolView) -> int:
        advice, p = Coverage().advise(pool), self.probabilities()
        row = int(advice.rows[0])
        self.draws.append(Draw(row, True, "coverage", None, None, p.tolist()))
        self.last_mix = np.ones(1), [advice]
        return row

    def _draw_outside_mix(self, pool: PoolView) -> int:
        row, p = pool._askable.uniform(pool.rng), self.probabilities()
        self.draws.append(Draw(row, True, "random", None, None, p.tolist()))
        self.last_mix = np.ones(1), [None]
        return row

    def _draw_from_mix(self, pool: PoolView, uniform: float, support: int) -> int:
        """Draw an askable row from the expert on which ``uniform`` falls."""
        p = self.probabilities()
        advice = [self._advice(expert, pool) if p[expert] else None for expert in range(len(p))]
        expert = pick(p, uniform)
        row = self._row_from(advice[expert], pool)
        shares = [self._share(one, row, support) for one in advice]
        self.questions[row] = Question(row, len(self.draws), shares, support)
        self.draws.append(Draw(row, True, self.names[expert], float(p @ shares), None, p.tolist()))
        self.last_mix = p, advice
        return row

    @staticmethod
    def _row_from(advice: Advice | None, pool: PoolView) -> int:
        if advice is None:
            return pool._askable.uniform(pool.rng)
        return int(advice.rows[pick(advice.probabilities, pool.rng.random())])

    @staticmethod
    def _share(advice: Advice | None, row: int, support: int) -> float:
        """Return the probability that the advice gives to the row."""
        if advice is None:
            return 1 / support
        return float(advice.probabilities[advice.rows == row].sum())

    def _advice(self, expert: int, pool: PoolView) -> Advice | None:
        if self.is_random[expert]:
            return None
        advice, name = self.experts[expert].advise(pool), type(self.experts[expert]).__name__
        if not isinstance(advice, Advice):
            raise TypeError(f"{name}.advise must return an Advice, not {type(advice).__name__}")
        available = pool.available
        if (last := advice.rows.max()) >= len(available):
            raise ValueError(f"{name} advised row {last}, which is out of range")
        if len(taken := advice.rows[~available[advice.rows]]):
            raise ValueError(f"{name} advised row {taken[0]}, which is not available")
        return advice

    def history(self, labels: Mapping[int, Label]) -> pd.DataFrame:
        rows, new, experts, probabilities, rewards, p = (
            list(zip(*self.draws, strict=True)) or [()] * 6
        )
        shares = np.array(p, np.float64).reshape(len(rows), len(self.names))
        return pd.DataFrame(
            {
                "row": np.array(rows, np.int64),
                "label": pd.Series([labels.get(row) for row in rows], dtype=object),
                "new": np.array(new, bool),
                "expert": pd.Series(experts, dtype=str),
                "probability": np.array(probabilities, np.float64),
                "reward": np.array(rewards, np.float64),
                **{f"p_{name}": shares[:, k] for k, name in enumerate(self.names)},
            }
        )

    def state(self) -> dict[str, Any]:
        own = {name: copy.copy(getattr(self, name)) for name in self.remembered}
        return {"draws": list(self.draws), "questions": list(self.questions.values()), **own}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.draws = [Draw(*fields) for fields in state["draws"]]
        self.questions = {fields[0]: Question(*fields) for fields in state["questions"]}
        for name in self.remembered:
            setattr(self, name, state[name])


class Blend(ABC):
    experts: tuple[Strategy, ...]

    @abstractmethod
    def _start(self, budget: int) -> Policy: ...


def expert_names(experts: Sequence[Strategy]) -> list[str]:
    """Return the classes' names in lower case, numbered where they repeat."""
    names, seen = [], Counter[str]()
    for expert in experts:
        name = type(expert).__name__.lower()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names
