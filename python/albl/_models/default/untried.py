"""A source may be wrong about a whole class, and the model is then sure of the error.

Margins would never lead there. So while each class has few labels, all rows count as doubtful, as
far as the model leans on sources and has been wrong about rows that it was sure of.
"""

import numpy as np

from albl._models.default.family import Trained
from albl._tasks.classes import Classes
from albl.backends.interface import Doubles, Indices

_LABELS_FOR_A_CLASS = 4
_SURE = 0.45  # A margin, in factors on the guesses.
_FEW_AND_MANY_ERRORS, _LEANING = (0.08, 0.15), (0.15, 0.3)
_JITTER, _GOLDEN = 0.05, 0.6180339887


def share(trained: Trained) -> float:
    """Return how far that holds, from 0 to 1."""
    labeled, task, space = trained.labeled, trained.labeled.task, trained.mixture.space
    if not (space.hints and isinstance(task, Classes)):
        return 0.0
    if (left := _LABELS_FOR_A_CLASS - len(labeled) / len(task.names)) <= 0:
        return 0.0
    predictions, margins = task.verdict(trained.held_out(np.arange(len(labeled))), space.backend)
    factor = trained.factors.sum()
    is_wrong = (predictions != labeled.codes)[margins > _SURE * factor]
    errors = np.interp((is_wrong.sum() + 1) / (len(is_wrong) + 4), _FEW_AND_MANY_ERRORS, (0, 1))
    return float(np.minimum([left, errors, np.interp(factor, _LEANING, (0, 1))], 1).prod())


def evened(margins: Doubles, rows: Indices, share: float) -> Doubles:
    """The jitter lets the lowest of them be any rows, and not still those of least margin."""
    return np.asarray((1 - share) * margins + share * (1 + _JITTER * (rows * _GOLDEN % 1)))
