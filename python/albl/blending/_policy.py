"""What all blends share: drawing a row, and keeping the record.

A blend is settings only, so one object can serve many learners. Each learner has a policy of its
own, which holds the state.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from albl._labels.labeled import Answer
from albl._models.base import Model
from albl.backends.formulas import pick
from albl.backends.interface import Doubles
from albl.blending._consulting import advice_of, chance_of, row_from
from albl.blending._experts import Expert, can_be_asked, expert_names
from albl.blending._record import Draw, Question
from albl.blending._rewards import Reward
from albl.blending._rules import Rule
from albl.strategies import Advice
from albl.strategies._inner_view import InnerView


class Policy:
    """It draws from the experts' mix. A reward says what a label was worth, and a rule heeds it."""

    def __init__(self, experts: Sequence[Expert], rule: Rule, reward: Reward | None = None) -> None:
        self.experts, self.names = experts, expert_names(experts)
        self._rule, self._reward = rule, reward or Reward()
        self.draws: list[Draw] = []
        self.questions: dict[int, Question] = {}
        # While it is a dictionary, it gets each drawn row's p and advice, in which None is uniform.
        self.mixes: dict[int, tuple[Doubles, Sequence[Advice | None]]] | None = None

    def ask(self, view: InnerView, count: int) -> list[int]:
        """Return the rows of new questions, which become pending. Each is one draw."""
        rows, view = [], view if view.facts.trainer.can_scan else view.bounded(count)
        for view.rows_wanted in range(count, 0, -1):
            draw = self._draw_without_labels if view.fitted is None else self._draw
            rows.append(draw(view, self._rule.probabilities(self.draws, view)))
            view.make_pending(rows[-1])
        return rows

    def learn(self, rows: Iterable[int], view: InnerView, before: Model | None) -> None:
        """Take note that these rows were told, which turned ``before`` into the view's model."""
        questions = [self.questions.pop(row) for row in rows if row in self.questions]
        answered = [(self.draws[question.line], question) for question in questions]
        rewards = self._reward.of(answered, view, before) if answered else ()
        for (draw, question), reward in zip(answered, rewards, strict=False):
            self.draws[question.line] = draw._replace(reward=reward)
            self._rule.update(draw, question, reward)

    def withdraw(self, rows: Iterable[int]) -> None:
        """Take note that these rows have no label and will get none."""
        for row in rows:
            self.questions.pop(row, None)
            self._reward.withdraw(row)

    def _draw(self, view: InnerView, p: Doubles) -> int:
        """Return a row, given the probability of each expert."""
        return self._draw_from_mix(view, p, view.rng.random(), view.available_count)

    def _draw_without_labels(self, view: InnerView, p: Doubles) -> int:
        """The experts that need no labels share the draw. If there are none, another steps in."""
        able = p * [can_be_asked(expert, view) for expert in self.experts]
        if not able.any():
            return self._draw_by_stand_in(view, p)
        expert = pick(able, view.rng.random()) if np.count_nonzero(able) > 1 else int(able.argmax())
        return self._draw_outside_mix(view, p, self.names[expert], self._advice(expert, view))

    def _draw_by_stand_in(self, view: InnerView, p: Doubles) -> int:
        return self._draw_outside_mix(view, p, "random", None)

    def _draw_outside_mix(
        self, view: InnerView, p: Doubles, name: str, advice: Advice | None
    ) -> int:
        """Draw a row that earns no reward, and has no probability in the history."""
        is_certain = advice is not None and len(advice.rows) == 1
        row = int(advice.rows[0]) if advice and is_certain else row_from(advice, view)
        self.draws.append(Draw(row, True, name, None, None, p.tolist()))
        self._note_mix(row, np.ones(1), [advice])
        return row

    def _draw_from_mix(self, view: InnerView, p: Doubles, uniform: float, support: int) -> int:
        """Draw an available row from the expert on which ``uniform`` falls."""
        advice = [self._advice(expert, view) if p[expert] else None for expert in range(len(p))]
        expert = pick(p, uniform)
        row = row_from(advice[expert], view)
        shares = [chance_of(row, one, support) for one in advice]
        self.questions[row] = Question(row, len(self.draws), shares, support)
        self.draws.append(Draw(row, True, self.names[expert], float(p @ shares), None, p.tolist()))
        self._note_mix(row, p, advice)
        return row

    def _note_mix(self, row: int, p: Doubles, advice: Sequence[Advice | None]) -> None:
        if self.mixes is not None:
            self.mixes[row] = p, advice

    def _advice(self, expert: int, view: InnerView) -> Advice | None:
        return advice_of(self.experts[expert], expert, view)

    def history(self, labels: Mapping[int, Answer]) -> pd.DataFrame:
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
        own = self._rule.state() | self._reward.state()
        return {"draws": list(self.draws), "questions": list(self.questions.values()), **own}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.draws = [Draw(*fields) for fields in state["draws"]]
        self.questions = {fields[0]: Question(*fields) for fields in state["questions"]}
        self._rule.restore(state)
        self._reward.restore(state)


class BaseBlend(ABC):
    experts: tuple[Expert, ...]

    @abstractmethod
    def new_policy(self, budget: int, task: str) -> Policy:
        """Return the state of one more learner. It is not part of the public API."""
