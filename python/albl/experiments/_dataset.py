"""A fully labelled data set, checked and fingerprinted once for all the runs on it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from albl._data.given import as_frame
from albl._embedding.setup import Embedding
from albl.tables.vectors import as_matrix, vector_width

_TILE_VALUES = 1 << 20


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, and labels as positions in ``classes``."""

    name: str
    X: Any
    classes: NDArray[Any]
    codes: NDArray[np.int32]
    digest: str
    embedding: Embedding | None = None  # If there is one, X holds its vectors.

    def labels(self, rows: Any = slice(None)) -> NDArray[Any]:
        return np.asarray(self.classes[self.codes[rows]])

    def as_label(self, answer: Any) -> Any:
        """Return an answer as the data set would hold it."""
        classes = self.classes.tolist()
        if not np.isscalar(answer) or answer not in classes:
            raise ValueError(f"{answer!r} is no class of the data set")
        return classes[classes.index(answer)]


def prepare(name: str, X: Any, y: Any, embedding: Embedding | None = None) -> Dataset:
    """Check ``X`` and ``y``, so that a fault is named once and by its row in the whole set."""
    try:
        X = _features(X)
        classes, codes = _labels(y, X.shape[0])
        digest = hashlib.sha256(repr((X.shape, classes.tolist())).encode())
        digest.update(codes.data)
        for chunk in _content(X):
            digest.update(chunk)
        if embedding:
            digest.update(repr(embedding.state()).encode())
    except ValueError as error:
        raise ValueError(f"data set {name!r}: {error}") from None
    return Dataset(name, X, classes, codes, digest.hexdigest(), embedding)


def _features(X: Any) -> Any:
    if isinstance(X := as_frame(X), pd.DataFrame):
        return X
    X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asanyarray(X)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"the features must be rows by columns, but have the shape {X.shape}")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"the features must be numbers, but have the type {X.dtype}")
    return X


def _labels(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    y = np.asarray(y, dtype=None if hasattr(y, "dtype") else object)
    if y.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"{n_rows} rows need {n_rows} labels, but those have the shape {y.shape}")
    if y.dtype.kind not in "biufOSUT":
        raise ValueError(f"the labels must be strings, integers or booleans, not {y.dtype}")
    if y.dtype.kind == "S":
        y = np.strings.decode(y)
    codes, found = pd.factorize(y.ravel() if y.dtype.isnative else y.ravel().astype(object))
    if (codes < 0).any():
        raise ValueError(f"row {np.argmin(codes)} has no label; a replay needs them all")
    if len({isinstance(label, str) for label in found}) > 1:
        raise ValueError("the labels mix text and numbers")
    classes = np.array(found.tolist())
    if classes.dtype.kind == "f":
        whole = np.isfinite(classes) & (classes == np.round(classes))
        if not whole.all():
            raise ValueError(f"the labels must be classes, but one is {classes[~whole][0]}")
        classes = classes.astype(np.int64)
    if len(classes) < 2:
        raise ValueError(f"every row has the label {classes.tolist()[0]!r}; two classes are needed")
    classes, order = np.unique(classes, return_inverse=True)
    return classes, order.astype(np.int32)[codes]


def _content(X: Any) -> Iterator[bytes]:
    """Yield all that tells ``X`` from another, in tiles so that a memmap stays on disk."""
    if isinstance(X, pd.DataFrame):
        yield repr([(column, str(dtype)) for column, dtype in X.dtypes.items()]).encode()
        widths = np.array([vector_width(cells) for _, cells in X.items()], int)
        if not widths.all():
            yield (
                pd.util.hash_pandas_object(X.loc[:, widths == 0], index=False).to_numpy().tobytes()
            )
        for at in np.flatnonzero(widths):
            yield as_matrix(X.iloc[:, at], X.columns[at], widths[at]).tobytes()
        return
    yield X.dtype.str.encode()
    if sparse.issparse(X):
        for entry in np.flatnonzero(~np.isfinite(X.data))[:1]:
            raise _not_finite(np.searchsorted(X.indptr, entry, side="right") - 1, X.indices[entry])
        yield from (part.tobytes() for part in (X.indptr, X.indices, X.data))
        return
    step = max(1, _TILE_VALUES // X.shape[1])
    for start in range(0, len(X), step):
        tile = X[start : start + step]
        if not np.isfinite(tile).all():
            row, column = np.argwhere(~np.isfinite(tile))[0]
            raise _not_finite(start + row, column)
        yield tile.tobytes()


def _not_finite(row: Any, column: Any) -> ValueError:
    return ValueError(f"the features hold NaN or infinity, first in row {row}, column {column}")
