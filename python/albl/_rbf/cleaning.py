"""A map of each feature onto itself that keeps the order, and draws wild values in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from albl._data.features import Matrix
from albl.backends.interface import Array, Doubles


@dataclass(frozen=True, eq=False)
class Cleaning:
    """Values are clipped. The few features with a wide gap between their values are also bent."""

    low: Doubles
    high: Doubles
    bends: dict[int, tuple[Doubles, Doubles]]  # By feature: knots, and where they move to.

    def __call__(self, rows: Matrix) -> Matrix:
        """Return a cleaned copy. Sparse rows are also shifted, so that their zeros stay zeros."""
        if not sparse.issparse(rows):
            return self._dense(rows)
        columns = rows.indices
        data = np.clip(rows.data, self.low[columns], self.high[columns])
        if self.bends:
            bent = np.flatnonzero(np.isin(columns, list(self.bends)))
            for column, knots in self.bends.items():
                cells = bent[columns[bent] == column]
                data[cells] = np.interp(data[cells], *knots)
        data -= self._zeros[columns]
        return sparse.csr_array((data, columns, rows.indptr), rows.shape)

    def same_as(self, other: "Cleaning") -> bool:
        """Whether the two are equal. A copy that went to a worker is another object."""
        return self is other or (
            np.array_equal([self.low, self.high], [other.low, other.high])
            and self.bends.keys() == other.bends.keys()
            and all(np.array_equal(knots, other.bends[at]) for at, knots in self.bends.items())
        )

    @cached_property
    def _zeros(self) -> Doubles:
        return np.asarray(self._dense(np.zeros((1, len(self.low))))[0])

    def _dense(self, rows: Array) -> Array:
        cleaned = np.maximum(rows, self.low.astype(rows.dtype, copy=False))
        np.minimum(cleaned, self.high.astype(rows.dtype, copy=False), out=cleaned)
        for column, knots in self.bends.items():
            cleaned[:, column] = np.interp(cleaned[:, column], *knots)
        return np.asarray(cleaned)
