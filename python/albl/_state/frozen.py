"""What a model says of an audit's rows, before their answers can change it."""

from typing import NamedTuple, Self

import numpy as np

from albl._data.pool import Pool
from albl._labels.labeled import Label
from albl._models.base import Model
from albl._state.shares import Chances, paired
from albl.backends.interface import Indices


class Frozen(NamedTuple):
    predictions: list[Label]
    confidences: list[float]  # Empty if the model has no probabilities.
    chances: list[Chances]
    expected: Chances  # Their mean over the rows that could have been drawn.

    @classmethod
    def of(cls, model: Model, pool: Pool, rows: Indices, others: Indices) -> Self:
        if not len(rows):
            return cls([], [], [], [])
        classes, parts = model.labeled.classes, (pool.take(rows), pool.take(np.sort(others)))
        try:
            own, theirs = map(model.probabilities, parts)
            confidences = own.max(axis=1).round(6).tolist()
        except TypeError:
            own, theirs = (np.eye(len(classes))[model.margins.classes(part)] for part in parts)
            confidences = []
        # Rounded, most chances are zero and need not be saved.
        return cls(
            classes[model.margins.classes(parts[0])].tolist(),
            confidences,
            [paired(classes, line) for line in own.round(2)],
            paired(classes, theirs.round(2).mean(axis=0)),
        )
