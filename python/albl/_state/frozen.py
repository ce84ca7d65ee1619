"""What a model says of an audit's rows, before their answers can change it."""

from typing import NamedTuple, Self

import numpy as np

from albl._data.pool import Pool
from albl._labels.labeled import Answer
from albl._models.base import Model
from albl._state.shares import Chances, paired
from albl._tasks import Naming
from albl._tasks.classes import Classes
from albl.backends.interface import Indices


class Frozen(NamedTuple):
    predictions: list[Answer]
    confidences: list[float]  # Empty if the model has no probabilities.
    chances: list[Chances]
    expected: Chances  # Their mean over the rows that could have been drawn.

    @classmethod
    def of(cls, model: Model, pool: Pool, rows: Indices, others: Indices) -> Self:
        if not len(rows):
            return cls([], [], [], [])
        classes, parts = model.labeled.classes, (pool.take(rows), pool.take(np.sort(others)))
        task, codes = model.labeled.task, model.margins.predict(parts[0])
        predictions, confidences = task.labels(codes).tolist(), list[float]()
        if not isinstance(task, Naming):
            return cls(predictions, [], [()] * len(rows), ())
        try:
            own, theirs = map(model.probabilities, parts)
            confidences = own.max(axis=1).round(6).tolist() if isinstance(task, Classes) else []
        except TypeError:
            own, theirs = (1.0 * task.hints(model.margins.predict(part)) for part in parts)
        # Rounded, most chances are zero and need not be saved.
        return cls(
            predictions,
            confidences,
            [paired(classes, line) for line in own.round(2)],
            paired(classes, theirs.round(2).mean(axis=0)),
        )
