"""DataFrames: which are plain numbers, and how new rows are matched to the pool's columns."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types


def is_numeric(frame: pd.DataFrame) -> bool:
    return all(map(types.is_numeric_dtype, frame.dtypes)) and not any(
        column.hasnans for _, column in frame.items()
    )


def suits_sklearn(frame: pd.DataFrame) -> bool:
    """Whether scikit-learn takes this frame's names and types without an error or a warning."""
    are_strings = {isinstance(name, str) for name in frame.columns}
    is_sparse = any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes)
    return frame.columns.is_unique and len(are_strings) == 1 and not is_sparse


def numbers(X: Any) -> Any:
    """Return a frame's numbers as a matrix, and anything else as it is."""
    if not isinstance(X, pd.DataFrame):
        return X
    for name, dtype in X.infer_objects().dtypes.items():
        if not types.is_numeric_dtype(dtype) or types.is_complex_dtype(dtype):
            raise ValueError(f"column {name!r} must hold real numbers, not {dtype}")
    if X.shape[1] and all(isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in X.dtypes):
        return X.sparse.to_coo()
    single = all(dtype == np.float32 for dtype in X.dtypes)
    return X.to_numpy(np.float32 if single else np.float64, na_value=np.nan)


def aligned(X: Any, like: Any) -> Any:
    """Put a new frame's columns in the order of another's."""
    if not (isinstance(like, pd.DataFrame) and isinstance(X, pd.DataFrame)):
        return X
    if missing := [name for name in like.columns if name not in X.columns]:
        raise ValueError(f"the rows lack the column {missing[0]!r}")
    return X if X.columns.equals(like.columns) else X[like.columns]


def rows_of(X: Any, rows: Any) -> Any:
    """Return rows by their positions, of a frame or a matrix."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]
