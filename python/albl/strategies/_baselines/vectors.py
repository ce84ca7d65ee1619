"""The vectors between which baselines measure distances: the pool's own, or a user's."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from albl import _memory
from albl._data.features import TILE_CELLS, Features, Matrix, as_matrix, slices
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices
from albl.strategies._inner_view import InnerView

FeaturesOf: TypeAlias = Callable[[Any, Any], Any]

_DISTANCES_AT_ONCE = 2**20
_ROWS_PER_CALL = 4096  # Of a user's function, which may hold a network's activations for them all.


class Vectors:
    """Rows in the type and the place in which they are stored. All distances are squared."""

    def __init__(self, matrix: Matrix, backend: Backend) -> None:
        self.features, self._backend = Features(matrix), backend
        self.size = self.features.size

    def take(self, at: Indices | slice) -> "Vectors":
        """Return some of the rows, in memory."""
        return Vectors(self.features.data[at], self._backend)

    def followed_by(self, others: "Vectors") -> "Vectors":
        stack = sparse.vstack if self.features.is_sparse else np.vstack
        return Vectors(stack([self.features.data, others.features.data]), self._backend)

    def distances(self, centres: "Vectors") -> Doubles:
        """Return centres x these. Equal rows get exactly 0."""
        features, backend = self.features, self._backend
        given = centres.features.tile(slice(0, centres.size))
        is_half = features.data.dtype == np.float16
        tiles = (
            features.tile(part, np.float16).view(np.uint16)
            if is_half
            else features.tile(part, features.dtype)
            for part in features.parts()
        )
        parts = [backend.kernels.squared_distances(given, one, backend.threads) for one in tiles]
        return parts[0] if len(parts) == 1 else np.hstack([np.empty((centres.size, 0)), *parts])

    def nearest(self, centres: "Vectors") -> Doubles:
        """Return each row's distance to the nearest centre, or infinity."""
        nearest = np.full(self.size, np.inf)
        for part in slices(centres.size, self.centres_at_once):
            some = centres if part == slice(0, centres.size) else centres.take(part)
            np.minimum(nearest, self.distances(some).min(axis=0), out=nearest)
        return nearest

    @property
    def centres_at_once(self) -> int:
        """How many to measure against, so that the distances take little memory."""
        return 1 + _DISTANCES_AT_ONCE // max(self.size, 1)

    @property
    def rows_at_once(self) -> int:
        """How many to take, so that the copy takes little memory."""
        return max(2, min(TILE_CELLS // self.features.cells_per_row, 2**14))

    @cached_property
    def squared_lengths(self) -> Doubles:
        zeros = sparse.csr_array if self.features.is_sparse else np.zeros
        origin = Vectors(zeros((1, self.features.width)), self._backend)
        return np.asarray(self.distances(origin)[0])


def vectors_of(
    view: InnerView, features: FeaturesOf | None, rows: Indices | None = None
) -> Vectors:
    """Return those of some rows, or of all. Without ``features``, all are no copy."""
    facts = view.facts
    if features is None:
        whole = facts.shared(Vectors, lambda: Vectors(facts.matrix, facts.backend))
        return whole if rows is None else whole.take(rows)
    rows = np.arange(facts.size) if rows is None else rows
    parts: list[Matrix] = []
    for part in slices(len(rows), min(_ROWS_PER_CALL, vectors_of(view, None).rows_at_once)):
        parts.append(_checked(features(view.model, view.given(rows[part])), rows[part]))
        if (width := parts[-1].shape[1]) != parts[0].shape[1]:
            raise ValueError(
                f"features returned vectors of length {parts[0].shape[1]} for some rows, "
                f"and of length {width} for others"
            )
        if len(parts) == 1:
            size = len(rows) * Features(parts[0]).cells_per_row * parts[0].dtype.itemsize
            _memory.require(2 * size, "the result of features", "return shorter vectors")
    is_sparse = any(map(sparse.issparse, parts))
    return Vectors(sparse.vstack(parts, "csr") if is_sparse else np.vstack(parts), facts.backend)


def _checked(result: Any, rows: Indices) -> Matrix:
    if hasattr(result, "detach"):  # A tensor of PyTorch's, perhaps on a GPU or with a gradient.
        result = result.detach().cpu()
    wanted = f"features must return a vector of numbers for each of the {len(rows)} rows it gets"
    try:
        matrix = as_matrix(result)[:]
    except ValueError as error:
        what = "None" if result is None else type(result).__name__
        shape = f" of shape {tuple(result.shape)}" if hasattr(result, "shape") else ""
        raise ValueError(f"{wanted}, and returned {what}{shape}") from error
    if matrix.shape[0] != len(rows):
        raise ValueError(f"{wanted}, and returned {matrix.shape[0]}")
    try:
        Features(matrix).check_values("")
    except ValueError as error:
        raise ValueError("features returned NaN, infinity or too large a value") from error
    return matrix.copy()  # The function may write its next result into the same array.
