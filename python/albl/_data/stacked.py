"""Arrays that follow one another, so that a pool can grow without a copy of what it had."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from albl.backends.interface import Array, Indices


class Stacked:
    """Reads like the array that ``np.concatenate(parts)`` would be."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.parts = list(parts)
        self.starts = np.cumsum([0, *(part.shape[0] for part in parts)])
        self.shape = (int(self.starts[-1]), int(parts[0].shape[1]))
        self.dtype = np.result_type(*(part.dtype for part in parts))

    def __getitem__(self, rows: slice | Indices) -> Array:
        if isinstance(rows, slice):
            begin, end, _ = rows.indices(self.shape[0])
            pieces = [
                part[max(begin - start, 0) : max(end - start, 0)]
                for start, part in zip(self.starts, self.parts, strict=False)
            ]
            return np.concatenate(pieces, dtype=self.dtype)
        taken = np.empty((len(rows), self.shape[1]), self.dtype)
        owners = np.searchsorted(self.starts, rows, side="right") - 1
        for owner in np.unique(owners):
            taken[owners == owner] = self.parts[owner][rows[owners == owner] - self.starts[owner]]
        return taken

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)
