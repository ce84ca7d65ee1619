"""A fully labelled data set, checked and fingerprinted once for all the runs on it."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from albl._data.given import as_frame
from albl._data.tiled import flat
from albl._embedding.setup import Embedding
from albl.experiments._labels import coded, names_in
from albl.experiments._suggestions import Source, sources_in
from albl.tables.vectors import as_matrix, vector_width

_TILE_VALUES = 1 << 20


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, and labels as positions among the ``distinct`` ones, which are sorted."""

    name: str
    X: Any
    task: str
    distinct: NDArray[Any]  # The classes, the sets of tags, or the numbers.
    codes: NDArray[np.int32]
    digest: str
    embedding: Embedding | None = None  # If there is one, X holds its vectors.
    sources: Mapping[str, Source] = field(default_factory=dict)  # The digest leaves them out.

    def labels(self, rows: Any = slice(None)) -> NDArray[Any]:
        return np.asarray(self.distinct[self.codes[rows]])

    @cached_property
    def names(self) -> list[Any]:
        """The classes or the tags, sorted."""
        return names_in(self.distinct.tolist(), self.task)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of numbers."""
        return float(self.labels().std())


def prepare(
    name: str,
    X: Any,
    y: Any,
    embedding: Embedding | None = None,
    task: str = "classes",
    suggested: Any = None,
) -> Dataset:
    """Check ``X`` and ``y``, so that a fault is named once and by its row in the whole set."""
    try:
        X = _features(X)
        distinct, codes = coded(y, X.shape[0], task)
        # The order within a set differs from process to process.
        listed = list(map(sorted, distinct)) if task == "tags" else distinct.tolist()
        digest = hashlib.sha256(repr((X.shape, listed)).encode())
        digest.update(codes.data)
        for chunk in _content(X):
            digest.update(chunk)
        if embedding:
            digest.update(repr(embedding.state()).encode())
        sources = sources_in(suggested, len(codes), task, names_in(distinct.tolist(), task))
    except ValueError as error:
        raise ValueError(f"data set {name!r}: {error}") from None
    return Dataset(name, X, task, distinct, codes, digest.hexdigest(), embedding, sources)


def _features(X: Any) -> Any:
    if isinstance(X := as_frame(X), pd.DataFrame):
        return X
    X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asanyarray(X)
    if X.ndim < 2 or 0 in X.shape:
        raise ValueError(f"the features must be rows by columns, but have the shape {X.shape}")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"the features must be numbers, but have the type {X.dtype}")
    return X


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
    step = max(1, _TILE_VALUES // X[0].size)
    for start in range(0, len(X), step):
        tile = flat(X[start : start + step])
        if not np.isfinite(tile).all():
            row, column = np.argwhere(~np.isfinite(tile))[0]
            raise _not_finite(start + row, column)
        yield tile.tobytes()


def _not_finite(row: Any, column: Any) -> ValueError:
    return ValueError(f"the features hold NaN or infinity, first in row {row}, column {column}")
