"""The user's X: as given, for their estimator, and as numeric features, for the kernels."""

import hashlib
import logging
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from albl._engine.rows import Rows
from albl.backends.interface import Doubles, Indices
from albl.tables.features import make_transformer

CELLS_IN_CACHE = 2**16
_WORTH_A_MESSAGE = 10**8


class Pool:
    def __init__(self, X: Any, memory_limit: int) -> None:
        self.given = X
        is_frame = isinstance(X, pd.DataFrame)
        if is_frame and not len(X):
            raise ValueError("X has no rows")
        # A fitted transformer, if X is a table with more than numbers in it.
        self.encoder: Any = make_transformer(X) if is_frame and not _is_numeric(X) else None
        self.features = Rows(self.encoder.fit_transform(X) if self.encoder else _numbers(X))
        self.size, self.width = self.features.size, self.features.width
        if not self.size:
            raise ValueError("X has no rows")
        if self.size * self.features.cells_per_row > _WORTH_A_MESSAGE:
            logging.getLogger("albl").info("Reading %s rows", f"{self.size:,}")
        self.features.check_values("; fill it in, or pass a DataFrame to have it imputed")
        # What estimators and strategies get: the frame, or an array of the type that was given.
        self.raw = X if self.encoder or (is_frame and _suits_sklearn(X)) else self.features.data
        self.copied_bytes = self._repack(memory_limit // 4)

    def _repack(self, room: int) -> int:
        """Convert an awkward array once, where that fits, rather than on every pass."""
        features = self.features
        size = self.size * self.width * np.dtype(features.dtype).itemsize
        if features.is_sparse or isinstance(self.given, np.memmap) or size > room:
            return 0
        before, features.data = features.data, features.tile(slice(None), features.dtype)
        return 0 if np.may_share_memory(before, features.data) else size

    def as_given(self, rows: Indices) -> Any:
        """Return rows of the pool in the form that an estimator is trained on."""
        return self.raw.iloc[rows] if isinstance(self.raw, pd.DataFrame) else self.raw[rows]

    def new_as_given(self, X: Any) -> Any:
        """Return new rows in that form. What a frame's cells may hold is up to the estimator."""
        if not isinstance(self.raw, pd.DataFrame):
            return self.encode(X).data
        if isinstance(X, pd.DataFrame):
            return self._aligned(X)
        rows = self.encode(X)
        values = rows.data.toarray() if rows.is_sparse else rows.data
        return pd.DataFrame(values, columns=self.raw.columns)

    def encode(self, X: Any) -> Rows:
        """Return the features of new rows. What it returned may be passed again, at no cost."""
        if isinstance(X, Rows):
            return X
        if self.encoder and isinstance(X, pd.DataFrame) and not len(X):
            return Rows(np.empty((0, self.width)))
        rows = Rows(self.encoder.transform(X) if self.encoder else _numbers(self._aligned(X)))
        if rows.width != self.width:
            raise ValueError(f"X has {rows.width} features, but the pool has {self.width}")
        rows.check_values("; the pool had no gaps, so fill this one in")
        return rows

    def _aligned(self, X: Any) -> Any:
        """Put a new frame's columns in the pool's order."""
        if not (isinstance(self.given, pd.DataFrame) and isinstance(X, pd.DataFrame)):
            return X
        columns = self.given.columns
        if missing := [name for name in columns if name not in X.columns]:
            raise ValueError(f"the rows lack the column {missing[0]!r}")
        return X if X.columns.equals(columns) else X[columns]

    @cached_property
    def moments(self) -> tuple[Doubles, Doubles]:
        """Each feature's mean and variance. A constant feature's variance is exactly zero."""
        features = self.features
        if features.is_sparse:
            return _sparse_moments(features.data)
        shift = features.tile(slice(0, 1))[0]
        sums, squares = np.zeros(self.width), np.zeros(self.width)
        for part in features.parts(cells=CELLS_IN_CACHE):
            shifted = features.tile(part) - shift
            sums += np.einsum("ij->j", shifted)
            squares += np.einsum("ij,ij->j", shifted, shifted)
        mean = sums / self.size
        return shift + mean, np.maximum(squares / self.size - mean**2, 0)

    @cached_property
    def standard_weights(self) -> Doubles:
        """The RBF weights that amount to gamma = 1 / d on the standardised pool."""
        variance = self.moments[1]
        varies = variance > 1e-200
        return np.divide(1 / self.width, variance, out=np.zeros(self.width), where=varies)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the values, whatever their type and layout. Saved learners depend on it."""
        digest = hashlib.sha256()
        if self.encoder:
            for _, column in self.given.items():
                cells = column.astype(object).where(column.notna(), "")
                kind = "\1" if types.is_numeric_dtype(column) else "\2"
                digest.update("\0".join([*map(str, cells), kind]).encode(errors="surrogatepass"))
            return digest.hexdigest()
        digest.update(f"{self.size} x {self.width}".encode())
        if self.features.is_sparse:
            data = self.features.data
            for array in (data.indptr, data.indices, data.data):
                digest.update(array.astype("<f8").data)
        else:
            for part in self.features.parts(cells=CELLS_IN_CACHE):
                digest.update(self.features.tile(part).astype("<f8", copy=False).data)
        return digest.hexdigest()


def _is_numeric(frame: pd.DataFrame) -> bool:
    return all(map(types.is_numeric_dtype, frame.dtypes)) and not any(
        column.hasnans for _, column in frame.items()
    )


def _suits_sklearn(frame: pd.DataFrame) -> bool:
    """Whether scikit-learn takes this frame's names and types without an error or a warning."""
    are_strings = {isinstance(name, str) for name in frame.columns}
    is_sparse = any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes)
    return frame.columns.is_unique and len(are_strings) == 1 and not is_sparse


def _numbers(X: Any) -> Any:
    if not isinstance(X, pd.DataFrame):
        return X
    for name, dtype in X.infer_objects().dtypes.items():
        if not types.is_numeric_dtype(dtype) or types.is_complex_dtype(dtype):
            raise ValueError(f"column {name!r} must hold real numbers, not {dtype}")
    if X.shape[1] and all(isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in X.dtypes):
        return X.sparse.to_coo()
    single = all(dtype == np.float32 for dtype in X.dtypes)
    return X.to_numpy(np.float32 if single else np.float64, na_value=np.nan)


def _sparse_moments(data: Any) -> tuple[Doubles, Doubles]:
    size, width = data.shape
    mean = np.bincount(data.indices, data.data, width) / size
    zeros = size - np.bincount(data.indices, minlength=width)
    squares = np.bincount(data.indices, np.square(data.data - mean[data.indices]), width)
    variance = (squares + zeros * mean**2) / size
    rounding = np.square(size * np.finfo(np.float64).eps * mean)
    return mean, np.where(variance > rounding, variance, 0.0)
