"""The one store of exact kernel values, between the centres and a working set of rows.

Rows lie in slots. A new centre costs a line, and a row that takes another's slot a column.
"""

from typing import NamedTuple

import numpy as np

from albl._labels.labeled import common_prefix
from albl._rbf.points import PointsOf, kernel_values, stacked
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices, KernelSet, Points


class Change(NamedTuple):
    slots: Indices  # Of the rows that were asked for.
    fresh: Indices  # The slots that hold other rows than before, in order. All, after a restart.
    known: int  # The centres that were kept.
    values: Doubles  # Centres x kernels x slots. It holds until the next call.


class Store:
    """A cache: it follows whichever centres and rows it is given."""

    points: Points  # In each slot.

    def __init__(self, kernels: KernelSet, backend: Backend, spare: float = 0.0) -> None:
        """``spare`` is the share of further slots, for a set whose size changes."""
        self.kernels, self._backend, self._spare = kernels, backend, spare
        self._rows = self._centres = np.empty(0, np.int64)
        self._values = np.empty((0, 0, 0))

    def follow(
        self, centre_rows: Indices, centres: Points, rows: Indices, points_of: PointsOf
    ) -> Change:
        """``rows`` are distinct. ``points_of`` takes positions in them."""
        held, self._rows = self._rows, rows[:0]  # An interrupted call leaves nothing to trust.
        kernels, backend, size = self.kernels, self._backend, centres.size
        known = common_prefix(centre_rows, self._centres)
        if len(rows) > len(held):
            held = np.concatenate([rows, np.full(int(self._spare * len(rows)), -1)])
            slots, fresh, known = np.arange(len(rows)), np.arange(len(held)), 0
            points = points_of(fresh % len(rows))
            self.points = Points(points.dense.copy(), points.sparse)
            self._values = np.empty((0, len(kernels.factors), len(held)))
        else:
            slots, missing = _slots_for(rows, held)
            if len(fresh := slots[missing]):
                held[fresh] = rows[missing]
                self._put(fresh, new := points_of(missing))
                some = centres if known == size else centres.take(slice(known))
                self._values[:known, :, fresh] = kernel_values(kernels, some, new, backend)
        if size > len(self._values):
            self._values, old = np.empty((capacity(size), *self._values.shape[1:])), self._values
            self._values[:known] = old[:known]
        if known < size:
            new, out = centres.take(slice(known, size)), self._values[known:size]
            backend.kernels.kernel_values(kernels, new, self.points, out, backend.threads)
        self._rows, self._centres = held, centre_rows
        return Change(slots, fresh, known, self._values[:size])

    def _put(self, slots: Indices, new: Points) -> None:
        dense, others = self.points.dense, stacked(self.points, new)
        dense[slots] = new.dense
        if others is not None:
            order = np.arange(len(dense))
            order[slots] = len(dense) + np.arange(new.size)
            self.points = Points(dense, others[order])


def capacity(centres: int) -> int:
    """New feature weights come when the labels have grown by half, so there is seldom a copy."""
    return centres + centres // 2 + 16


def _slots_for(rows: Indices, held: Indices) -> tuple[Indices, Indices]:
    """Return each row's slot, and the positions of the rows that need a new one."""
    if rows.tobytes() == held.tobytes():
        return np.arange(len(rows)), rows[:0]
    order = held.argsort()
    slots = order.take(held.searchsorted(rows, sorter=order), mode="clip")
    is_held, is_free = held[slots] == rows, np.ones(len(held), bool)
    is_free[slots[is_held]] = False
    missing = (~is_held).nonzero()[0]
    slots[missing] = is_free.nonzero()[0][: len(missing)]
    return slots, missing
