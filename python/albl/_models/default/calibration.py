"""Fits a task's chances to the labels, each of which is held out in turn."""

from collections.abc import Callable

import numpy as np

from albl._data.features import spread_out
from albl._models.default.family import Trained
from albl._tasks import Naming
from albl.backends.interface import Doubles, Indices

_ROWS_IF_PROJECTED = 1000


def calibrated(
    trained: Trained, held_out: Callable[[Indices], Doubles], of_pool: Doubles
) -> Doubles:
    """``of_pool`` holds the values of a sample of the pool."""
    labeled = trained.labeled
    assert isinstance(labeled.task, Naming)
    most, is_random = len(labeled) if trained.own_values else _ROWS_IF_PROJECTED, labeled.is_random
    kinds = labeled.by_row, labeled.by_row[is_random[labeled.by_row]]
    some = np.union1d(*(at[spread_out(len(at), most)] for at in kinds))
    return labeled.task.calibration(held_out(some), labeled.codes[some], is_random[some], of_pool)
