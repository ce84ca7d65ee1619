"""Columns that hold a vector in each cell: as a list or an array, or spelled out as text."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl._messages import quoted

_SAMPLE = 200
_LEAST_SHARE = 0.9
_LARGEST = 1e15  # Sums of squares must fit in float32.
# JSON's spelling, and NumPy's, which has no commas and leaves out the middle of a long vector.
_SPELLED = re.compile(r"\[[-+\w\s.,]*\]")
_ABSENT = {"", "[]", "na", "n/a", "nan", "none", "null"}


class BadVector(ValueError):
    def __init__(self, column: object, row: int, fault: str) -> None:
        super().__init__(column, row, fault)
        self.column, self.row, self.fault = column, row, fault

    def __str__(self) -> str:
        return f"column {self.column!r}, row {self.row}: {self.fault}"


def vector_width(cells: pd.Series) -> int:
    """Return the length that nearly all cells have as lists of numbers, or 0, as for tags."""
    if cells.dtype.kind in "biufcmM" or isinstance(cells.dtype, pd.CategoricalDtype):
        return 0
    filled = cells.dropna()
    sample = [c for c in filled.iloc[:: max(1, len(filled) // _SAMPLE)] if not _is_absent(c)]
    [(width, count)] = Counter(map(_length, sample)).most_common(1) or [(0, 0)]
    return width if width > 1 and count >= _LEAST_SHARE * len(sample) else 0


def as_matrix(cells: pd.Series, name: object, width: int) -> NDArray[np.float32]:
    """Return a row of numbers for each cell, which is all NaN for an empty one."""
    matrix = np.full((len(cells), width), np.nan, np.float32)
    for row, cell in enumerate(cells):
        if _is_absent(cell):
            continue
        vector = _numbers(cell)
        if fault := _fault(cell, vector, width):
            raise BadVector(name, row, fault)
        matrix[row] = vector
    return matrix


def as_cells(matrix: NDArray[Any], index: pd.Index | None = None) -> pd.Series:
    """Return a column whose cells are the matrix's rows, without a copy of them."""
    return pd.Series(list(matrix), index, dtype=object)


def _is_absent(cell: Any) -> bool:
    if isinstance(cell, str):
        return len(cell) < 9 and cell.strip().lower() in _ABSENT
    if isinstance(cell, np.ndarray | list | tuple):
        return np.iterable(cell) and not len(cell)
    return pd.isna(cell) is True


def _numbers(cell: Any) -> NDArray[Any] | None:
    if isinstance(cell, str) and _SPELLED.fullmatch(cell := cell.strip()):
        words = cell[1:-1].replace("null", "nan").replace(",", " ").split()
        try:
            return np.array(words, np.float64)
        except ValueError:
            return None
    try:
        vector = np.asarray(cell)
    except (TypeError, ValueError):
        return None
    if vector.ndim == 2 and len(vector) == 1:  # As a model returns it for a batch of one.
        vector = vector[0]
    return vector if vector.ndim == 1 and vector.dtype.kind in "biuf" else None


def _length(cell: Any) -> int:
    # A shortened vector counts, so that it is refused, and not read as text.
    vector = _numbers(cell.replace("...", "0") if isinstance(cell, str) else cell)
    return 0 if vector is None else len(vector)


def _fault(cell: Any, vector: NDArray[Any] | None, width: int) -> str:
    if vector is None:
        if isinstance(cell, str) and _length(cell):
            return "the vector's middle was left out when it was saved; save the table as Parquet"
        return f"{quoted(str(cell))} is no vector"
    if len(vector) != width:
        return f"the vector has {len(vector)} numbers, not {width}"
    if np.abs(vector, dtype=np.float64).max() < _LARGEST or np.isnan(vector).all():
        return ""
    return "the vector holds NaN, infinity or too large a number"
