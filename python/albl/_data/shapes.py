"""Rows that have a shape, such as images. As features they are flat.

A row's shape is () if it has one dimension, so that a matrix needs no care.
"""

from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from albl._data.features import as_matrix
from albl._data.tiled import Shape, Tiled, row_shape_in


def row_shape_of(X: Any) -> Shape:
    if isinstance(X, Tiled):
        return X.row_shape
    is_nested = isinstance(X, list | tuple) and len(X)
    return row_shape_in((len(X), *np.shape(X[0])) if is_nested else getattr(X, "shape", ()))


def in_shape(rows: Any, row_shape: Shape) -> Any:
    """Return flat rows as they were given. Those that are not in memory are read."""
    rows = np.asarray(rows) if isinstance(rows, Tiled) else rows
    return rows.reshape(-1, *row_shape) if row_shape else rows


def check_row_shape(X: Any, width: int, expected: Shape, expected_width: int) -> None:
    """Refuse new rows that are unlike the pool's, also if they have as many numbers."""
    if (own := row_shape_of(X)) != expected:
        raise ValueError(
            f"X has rows of the shape {own or (width,)}, but the pool's have "
            f"{expected or (expected_width,)}; one row is X[[i]]"
        )
    if width != expected_width:
        raise ValueError(f"X has {width} features, but the pool has {expected_width}")


def flat_rows(X: Any, row_shape: Shape) -> Any:
    """Return rows of this shape as a matrix. Pickled models name this."""
    matrix = as_matrix(X)
    check_row_shape(X, matrix.shape[1], row_shape, int(np.prod(row_shape)))
    return np.asarray(matrix)


def flattener(row_shape: Shape) -> Any:
    step = FunctionTransformer(flat_rows, kw_args={"row_shape": row_shape})
    return step.set_output(transform="default")
