"""A checked matrix that is read a tile at a time, be it an array, a memmap or sparse."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from albl._data.tiled import Stored, Tiled, flat
from albl.backends.interface import Array, Indices

T = TypeVar("T")
Matrix: TypeAlias = Any  # A dense array, a Tiled one, or SciPy's csr_array.

TILE_CELLS = 2**22
CELLS_IN_CACHE = 2**16
_LARGEST = 1e100  # Sums of squares must stay finite.


class Features:
    """Numeric features, without NaN or infinity. The given matrix is never modified."""

    def __init__(self, matrix: Matrix) -> None:
        self.is_sparse = bool(sparse.issparse(matrix))
        self.data = matrix
        self.size, self.width = map(int, self.data.shape)
        self.cells_per_row = (
            self.data.nnz // max(self.size, 1) + 1 if self.is_sparse else self.width
        )

    def check_values(self, hint_for_nan: str) -> None:
        check = partial(_fault_in, hint_for_nan=hint_for_nan)
        faults = self.data.map(check) if isinstance(self.data, Tiled) else [check(self.data, 0)]
        if fault := next(filter(None, faults), None):
            raise ValueError(fault)

    def fold(self, step: Callable[[T, Matrix], T], state: T) -> T:
        """Pass a state through ``step(state, matrix)`` of each stretch, where the rows are."""
        return (
            self.data.fold(step, state) if isinstance(self.data, Tiled) else step(state, self.data)
        )

    @property
    def is_remote(self) -> bool:
        return isinstance(self.data, Tiled) and self.data.is_remote

    @property
    def dtype(self) -> type[np.floating[Any]]:
        """The narrowest type that holds the values exactly."""
        return np.float32 if np.can_cast(self.data.dtype, np.float32) else np.float64

    def parts(self, most_rows: int = TILE_CELLS, cells: int = TILE_CELLS) -> Iterator[slice]:
        step = max(1, min(most_rows, cells // self.cells_per_row))
        edges = self.data.edges if isinstance(self.data, Tiled) else [0, self.size]
        for first, end in pairwise(edges):
            yield from (slice(begin, min(begin + step, end)) for begin in range(first, end, step))

    def tile(self, part: slice, dtype: type[np.floating[Any]] = np.float64) -> Matrix:
        """Return consecutive rows, without a copy where their type and layout allow."""
        if not self.is_sparse:
            return np.require(self.data[part], dtype, ["C", "A"])
        starts = self.data.indptr[part.start : part.stop + 1]
        cells = slice(starts[0], starts[-1])
        tile = sparse.csr_array((len(starts) - 1, self.width))  # Slicing would copy.
        tile.data, tile.indices = self.data.data[cells], self.data.indices[cells]
        tile.indptr = starts - starts[0]
        return tile

    def take(self, rows: Indices) -> Matrix:
        """Return any rows, in float64."""
        taken = self.data[rows]
        return taken if self.is_sparse else np.ascontiguousarray(taken, np.float64)


def slices(size: int, step: int) -> Iterator[slice]:
    return (slice(begin, min(begin + step, size)) for begin in range(0, size, step))


def spread_out(size: int, most: int) -> Indices:
    """Return evenly spaced positions: a sample that needs no seed."""
    return np.linspace(0, size - 1, min(size, most)).round().astype(np.int64)


def scattered(size: int, most: int) -> Indices:
    """Return a fixed sample in order. Unlike even steps, it cannot fall in with a repetition."""
    return np.sort(np.random.default_rng(0).choice(size, min(size, most), replace=False))


def dense(rows: Matrix) -> Array:
    return np.asarray(rows.toarray() if sparse.issparse(rows) else rows)


def row_keys(rows: Matrix) -> list[int]:
    """Return a hash of each row, by which to find equal ones within one process."""
    if not sparse.issparse(rows):
        return [hash(row.tobytes()) for row in rows]
    spans = map(slice, rows.indptr, rows.indptr[1:])
    return [hash((rows.indices[at].tobytes(), rows.data[at].tobytes())) for at in spans]


def distinct(rows: Matrix) -> list[int]:
    """Return the place of one of each set of equal rows, in order."""
    return sorted({key: at for at, key in enumerate(row_keys(rows))}.values())


def as_matrix(X: Any) -> Matrix:
    """Return the user's numbers as an array of flat rows or a CSR array, or say what is wrong."""
    if isinstance(X, Tiled):
        return X
    if Stored.suits(X):
        check_stored(X)
        return Stored(X)
    return _as_csr(X) if sparse.issparse(X) else _as_array(X)


def check_stored(X: Any) -> None:
    _check_shape(X.shape)
    if np.isnan(X.shape).any():
        raise ValueError("the size of X is unknown; call X.compute_chunk_sizes() first")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, not {X.dtype}")
    # Only Dask's arrays can be masked, and reading them drops the mask.
    if isinstance(getattr(X, "_meta", None), np.ma.MaskedArray):
        _check_unmasked(X.map_blocks(np.ma.getmaskarray, dtype=bool).any())


def _check_unmasked(is_masked: Any) -> None:
    if is_masked:
        raise ValueError("X has masked values; fill them in, or pass a DataFrame")


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) < 2:
        raise ValueError(
            f"X must have at least two dimensions, rows and features, but its shape is {shape}; "
            "one row is X[[i]], and text goes in a DataFrame"
        )
    if 0 in shape[1:]:
        raise ValueError("X has no features")


def _as_array(X: Any) -> Array:
    _check_unmasked(np.ma.is_masked(X))
    try:
        array = np.asarray(X)
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"X is not a matrix of numbers ({error}); pass a mixed table as a DataFrame"
        ) from error
    _check_shape(array.shape)
    if array.dtype.kind not in "biuf":
        raise ValueError(
            f"X must hold real numbers, not {array.dtype}; pass a mixed table as a DataFrame"
        )
    return np.asarray(flat(array))


def _as_csr(X: Any) -> Matrix:
    _check_shape(X.shape)
    if X.ndim > 2:
        raise ValueError(f"a sparse X must have two dimensions, but its shape is {X.shape}")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, not {X.dtype}")
    own = X.copy()
    if hasattr(own, "check_format"):
        own.check_format(full_check=True)  # SciPy's products trust the indices.
    own = sparse.csr_array(own).astype(np.float64, copy=False)
    own.sum_duplicates()
    if max(own.nnz, *own.shape) < 2**31:  # LIBSVM takes no wider indices.
        own.indices = own.indices.astype(np.int32, copy=False)
        own.indptr = own.indptr.astype(np.int32, copy=False)
    return own


def _fault_in(matrix: Matrix, first_row: int, hint_for_nan: str) -> str | None:
    features = Features(matrix)
    for part in features.parts():
        tile = features.tile(part, features.dtype)
        values = tile.data if features.is_sparse else tile
        if values.size and not -_LARGEST < float(values.min()) <= float(values.max()) < _LARGEST:
            return _first_fault(sparse.coo_array(tile), first_row + part.start, hint_for_nan)
    return None


def _first_fault(tile: Any, first_row: int, hint_for_nan: str) -> str:
    at = np.flatnonzero(~(np.abs(tile.data, dtype=np.float64) < _LARGEST))[0]
    value = tile.data[at]
    fault = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else "too large a value"
    hint = hint_for_nan if np.isnan(value) else ""
    return f"X holds {fault} in row {first_row + tile.row[at]}, column {tile.col[at]}{hint}"
