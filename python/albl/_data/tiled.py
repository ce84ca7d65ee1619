"""Matrices that are no single array in memory, and are read a tile at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from albl.backends.interface import Array, Indices

T = TypeVar("T")
Shape: TypeAlias = tuple[int, ...]

_STORING_LIBRARIES = ("dask", "h5py", "zarr")
_SMALL_CELLS = 2**22
_CELLS_KEPT, _TAKES_KEPT = 2**24, 200
_LEAST_SLAB_CELLS, _MOST_SLAB_CELLS = 2**22, 2**25
_ROWS_READ_TOGETHER = 256


class Tiled(ABC):
    """Reads like an array, by slices and by arrays of rows."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    row_shape: Shape = ()  # Of the rows as they were given. They are read flat.
    is_remote = False  # Whether a pass over all rows should run where they are.

    @abstractmethod
    def read(self, begin: int, end: int) -> Array: ...

    @abstractmethod
    def take(self, rows: Indices) -> Array: ...

    def __getitem__(self, rows: slice | Indices) -> Array:
        if isinstance(rows, slice):
            begin, end, _ = rows.indices(self.shape[0])
            return self.read(begin, end) if begin < end else self._empty(0)
        return self.take(rows) if len(rows) else self._empty(0)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self[:], dtype, copy=copy or None)

    @property
    def edges(self) -> list[int]:
        """The rows, from 0 to the size, that a tile should not straddle: it would be a copy."""
        return [0, self.shape[0]]

    def map(self, work: Callable[[Any, int], T]) -> list[T]:
        """Return ``work(matrix, first row)`` of each stretch, from where the stretch is."""
        return [work(self, 0)]

    def fold(self, step: Callable[[T, Any], T], state: T) -> T:
        """Pass a state through ``step(state, matrix)`` of each stretch in turn."""
        return step(state, self)

    def followed_by(self, rows: Any) -> Any:
        return stacked([self], rows, self.row_shape)

    def _empty(self, count: int) -> Array:
        return np.empty((count, self.shape[1]), self.dtype)


class Stacked(Tiled):
    """Matrices that follow one another, so that a pool can grow without a copy of what it had."""

    def __init__(self, parts: Sequence[Any], row_shape: Shape = ()) -> None:
        self.parts, self.row_shape = list(parts), row_shape
        self._starts = np.cumsum([0, *(part.shape[0] for part in parts)])
        self.shape = (int(self._starts[-1]), int(parts[0].shape[1]))
        self.dtype = np.result_type(*(part.dtype for part in parts))

    @property
    def edges(self) -> list[int]:
        return list(map(int, self._starts))

    def read(self, begin: int, end: int) -> Array:
        first, last = self._starts.searchsorted([begin, end - 1], "right") - 1
        pieces = [
            self.parts[at][max(begin - self._starts[at], 0) : end - self._starts[at]]
            for at in range(first, last + 1)
        ]
        return np.asarray(np.concatenate(pieces) if last > first else pieces[0], self.dtype)

    def take(self, rows: Indices) -> Array:
        taken, owners = self._empty(len(rows)), self._starts.searchsorted(rows, "right") - 1
        for owner in np.unique(owners):
            taken[owners == owner] = self.parts[owner][rows[owners == owner] - self._starts[owner]]
        return taken

    def followed_by(self, rows: Any) -> Any:
        return stacked(self.parts, rows, self.row_shape)


def stacked(parts: Sequence[Any], rows: Any, row_shape: Shape) -> Any:
    """Return the parts and then the rows. Small ones are joined: each part has its overhead."""
    *earlier, last = parts
    if not is_small(last, rows):
        return Stacked([*parts, rows], row_shape)
    joined = np.concatenate([last[:], rows[:]])
    if earlier:
        return Stacked([*earlier, joined], row_shape)
    return joined.reshape(-1, *row_shape) if row_shape else joined


def row_shape_in(shape: Sequence[int]) -> Shape:
    return tuple(map(int, shape[1:])) if len(shape) > 2 else ()


def flat(rows: Any) -> Any:
    """Return an array of NumPy or Dask with one dimension for each row."""
    return rows.reshape(len(rows), math.prod(rows.shape[1:])) if rows.ndim > 2 else rows


def is_small(*matrices: Any) -> bool:
    return sum(math.prod(matrix.shape) for matrix in matrices) <= _SMALL_CELLS


class Stored(Tiled):
    """An array of h5py, zarr or Dask, or a memmap that only a copy could flatten.

    Each read is slow, and unpacks whole chunks.
    """

    def __init__(self, array: Any) -> None:
        self.array, self.dtype = array, np.dtype(array.dtype)
        self.shape = (int(array.shape[0]), int(math.prod(array.shape[1:])))
        self.row_shape, chunks = row_shape_in(array.shape), getattr(array, "chunks", None)
        chunk = int(np.max(chunks[0])) if chunks else _ROWS_READ_TOGETHER
        self._chunk_rows = max(1, min(chunk, _MOST_SLAB_CELLS // self.shape[1]))
        self._slab = 0, self._empty(0)
        # Newest first. The labelled rows and the shortlist are wanted again in every step.
        self._takes: list[tuple[Indices, Array]] = []

    @staticmethod
    def suits(X: Any) -> bool:
        if isinstance(X, np.memmap):
            return X.ndim > 2 and X.size > 0 and not X[0].flags.c_contiguous
        return type(X).__module__.partition(".")[0] in _STORING_LIBRARIES and hasattr(X, "chunks")

    def read(self, begin: int, end: int) -> Array:
        first, slab = self._slab
        if not first <= begin < end <= first + len(slab):
            step = self._chunk_rows
            first, last = begin // step * step, max(end, begin + _LEAST_SLAB_CELLS // self.shape[1])
            slab = flat(np.asarray(self.array[first : math.ceil(last / step) * step]))
            self._slab = first, slab
        return slab[begin - first : end - first]

    def take(self, rows: Indices) -> Array:
        distinct, places = np.unique(rows, return_inverse=True)
        found, missing = self._empty(len(distinct)), np.arange(len(distinct))
        for earlier, values in self._takes:
            at = earlier.searchsorted(distinct[missing]).clip(max=len(earlier) - 1)
            is_there = earlier[at] == distinct[missing]
            found[missing[is_there]], missing = values[at[is_there]], missing[~is_there]
            if not len(missing):
                break
        else:
            found[missing] = self._fetch(distinct[missing])
            takes = [(distinct, found), *self._takes[:_TAKES_KEPT]]
            cells = np.cumsum([values.size for _, values in takes])
            self._takes = takes[: cells.searchsorted(_CELLS_KEPT)]
        return found[places]

    def _fetch(self, rows: Indices) -> Array:
        """Read rows that are sorted, with one read for each chunk."""
        cuts = np.flatnonzero(np.diff(rows // self._chunk_rows)) + 1
        groups = np.split(rows, cuts)
        spans = (np.asarray(self.array[int(near[0]) : int(near[-1]) + 1]) for near in groups)
        return np.concatenate(
            [flat(span[near - near[0]]) for span, near in zip(spans, groups, strict=True)]
        )
