"""Some rows, in the two forms that models read."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from albl._data.features import Features, Matrix, slices
from albl._data.frames import rows_of
from albl._data.shapes import in_shape
from albl._data.tiled import Shape
from albl.backends.interface import Indices


class Segment:
    """A stretch of the pool, a sample of it, or new rows. Each form is made when first read."""

    def __init__(
        self,
        size: int,
        raw: Callable[[], Any],
        features: Callable[[], Features],
        row_shape: Shape = (),
    ) -> None:
        """``raw`` gives a frame, or a matrix of flat rows that were given in ``row_shape``."""
        self.size, self._row_shape = size, row_shape
        self._raw, self._features = raw, features
        # What one model worked out about these rows, for the next one to extend.
        self.cache: dict[Hashable, Any] = {}
        # If it is a working set: what it inherits from the last one, which had other rows.
        self.inherited: dict[Hashable, Any] | None = None
        self.taken_from: tuple[Segment, Indices | slice] | None = None  # Whose cache may serve too.
        self.start: int | None = (
            None  # Its first row's place in the pool, if it is a stretch of it.
        )

    @classmethod
    def of(cls, matrix: Matrix, row_shape: Shape = ()) -> Self:
        """Return the segment of rows that were given as numbers."""
        return cls(matrix.shape[0], lambda: matrix, lambda: Features(matrix), row_shape)

    @cached_property
    def given(self) -> Any:
        """The rows as a user's estimator takes them: a frame, or an array of the given type."""
        return in_shape(self._flat, self._row_shape)

    @cached_property
    def _flat(self) -> Any:
        return self._raw()

    @cached_property
    def features(self) -> Features:
        return self._features()

    def take(self, rows: Indices | slice) -> "Segment":
        taken = Segment(
            len(range(self.size)[rows] if isinstance(rows, slice) else rows),
            lambda: rows_of(self._flat, rows),
            lambda: Features(self.features.data[rows]),
            self._row_shape,
        )
        taken.taken_from = self, rows
        return taken

    @cached_property
    def positions(self) -> Indices:
        """Of these rows in the segment that they were taken from, or else in this one."""
        parent, rows = self.taken_from or (self, slice(None))
        return np.arange(*rows.indices(parent.size)) if isinstance(rows, slice) else rows

    @property
    def pool_rows(self) -> Indices | None:
        """The places of these rows in the pool, or None if they are new."""
        whole, rows = self.source()
        return None if whole.start is None else whole.start + rows

    def source(self, at: Indices | slice = slice(None)) -> tuple["Segment", Indices]:
        """Return the segment from which the rows, or some, first came, and their places there."""
        if self.taken_from:
            return self.taken_from[0].source(self.positions[at])
        return self, self.positions[at] if isinstance(at, slice) else at

    def parts(self, step: int) -> Iterator["Segment"]:
        return iter([self]) if 0 < self.size <= step else map(self.take, slices(self.size, step))
