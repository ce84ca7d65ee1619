"""Fits a task's chances to the labels, each of which is held out in turn."""

from collections.abc import Callable

import numpy as np

from albl._data.features import spread_out
from albl._models.default.family import Trained
from albl._tasks import Naming
from albl.backends.interface import Doubles, Indices

_ROWS_IF_PROJECTED = 1000


def calibrated(
    trained: Trained, held_out: Callable[[Indices], Doubles], sample: Indices, values: Doubles
) -> Doubles:
    """``values`` are those of a ``sample`` of the pool's rows."""
    labeled = trained.labeled
    assert isinstance(labeled.task, Naming)
    most, is_random = len(labeled) if trained.own_values else _ROWS_IF_PROJECTED, labeled.is_random
    kinds = labeled.by_row, labeled.by_row[is_random[labeled.by_row]]
    some = np.union1d(*(at[spread_out(len(at), most)] for at in kinds))
    _, in_sample, in_labels = np.intersect1d(sample, labeled.rows, True, return_indices=True)
    both, as_if_new = held_out(np.concatenate([some, in_labels])), values.copy()
    as_if_new[:, in_sample] = both[:, len(some) :]
    own = both[:, : len(some)]
    return labeled.task.calibration(own, labeled.codes[some], is_random[some], as_if_new)
