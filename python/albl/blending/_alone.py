"""A strategy by itself, which may choose a whole batch."""

import numpy as np

from albl.blending._consulting import batch_of, chance_of
from albl.blending._experts import Expert, advises_batches, can_be_asked
from albl.blending._policy import Policy
from albl.blending._record import Draw
from albl.blending._rules import Fixed
from albl.strategies import Advice
from albl.strategies._inner_view import InnerView


class Alone(Policy):
    def __init__(self, strategy: Expert) -> None:
        super().__init__([strategy], Fixed([1]))

    def ask(self, view: InnerView, count: int) -> list[int]:
        (strategy,), (name,) = self.experts, self.names
        if not (count and can_be_asked(strategy, view) and advises_batches(strategy)):
            return super().ask(view, count)
        view = view if view.facts.trainer.can_scan else view.bounded(count)
        view.rows_wanted = count
        rows: list[int] = batch_of(strategy, view.for_expert(0), count).tolist()
        for row in rows:
            advice = view.drawn_from.get(row) or Advice(row)
            self.draws.append(Draw(row, True, name, chance_of(row, advice, 1), None, [1.0]))
            self._note_mix(row, np.ones(1), [advice])
            view.make_pending(row)
        return rows
