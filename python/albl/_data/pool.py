"""The user's X: as given, for their estimator, and as numeric features, for the kernels."""

import logging
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from albl._data import frames
from albl._data.features import Features, as_matrix
from albl._data.given import as_frame
from albl._data.moments import moments
from albl._data.segment import Segment
from albl._data.shapes import check_row_shape, flattener, row_shape_of
from albl._data.tiled import Stacked
from albl.backends.interface import Doubles, Indices

_WORTH_A_MESSAGE = 10**8


class Encoded(NamedTuple):
    """A table with what an earlier pool made of it. As X, it saves fitting the encoder again."""

    table: pd.DataFrame
    encoder: Any
    numbers: Any


class Pool:
    """A pool never changes: added rows make a new one."""

    def __init__(
        self,
        X: Any,
        memory_limit: int,
        encoder_for: Callable[[pd.DataFrame], Any],
    ) -> None:
        X, encoder, numbers = X if isinstance(X, Encoded) else (X, None, None)
        self.given = X = as_frame(X)
        is_frame = isinstance(X, pd.DataFrame)
        if is_frame and not len(X):
            raise ValueError("X has no rows")
        if numbers is None:
            encoder = encoder_for(X) if is_frame and not frames.is_numeric(X) else None
            numbers = as_matrix(encoder.fit_transform(X) if encoder else frames.numbers(X))
        self.encoder: Any = encoder  # Fitted, if X is a table with more than numbers in it.
        self.row_shape = row_shape_of(X)
        # What makes features of rows like those given, unless they are a matrix of numbers.
        self.transformer: Any = flattener(self.row_shape) if self.row_shape else encoder
        self.features = Features(numbers)
        self.size, self.width = self.features.size, self.features.width
        if not self.size:
            raise ValueError("X has no rows")
        if self.size * self.features.cells_per_row > _WORTH_A_MESSAGE:
            logging.getLogger("albl").info("Reading %s rows", f"{self.size:,}")
        self.features.check_values("; fill it in, or pass a DataFrame to have it imputed")
        # The frame, or a matrix of the type that was given. Segments give its rows their shape.
        keeps_frame = self.encoder or (is_frame and frames.suits_sklearn(X))
        self.raw = X if keeps_frame else self.features.data
        self.copied_bytes = self._repack(memory_limit // 4)
        raw, features = self.raw, self.features
        self.whole = Segment(self.size, lambda: raw, lambda: features, self.row_shape)
        self.whole.start = 0

    def _repack(self, room: int) -> int:
        """Convert an awkward array once, where that fits, rather than on every pass."""
        features = self.features
        size = self.size * self.width * np.dtype(features.dtype).itemsize
        if type(features.data) is not np.ndarray or isinstance(self.given, np.memmap):
            return 0
        if size > room or features.data.dtype == np.float16:  # The kernels read that as it is.
            return 0
        before, features.data = features.data, features.tile(slice(None), features.dtype)
        return 0 if np.may_share_memory(before, features.data) else size

    def segments(self) -> list[Segment]:
        """Return the stretches in which the rows are stored, in order."""
        if not isinstance(data := self.features.data, Stacked):
            return [self.whole]
        return [Segment.of(part, self.row_shape) for part in data.parts]

    def take(self, rows: Indices) -> Segment:
        return self.whole.take(rows)

    def new_rows(self, X: Any) -> Segment:
        """Return rows from outside the pool. What it returned may be passed again, at no cost."""
        if isinstance(X, Segment):
            return X
        X = as_frame(X, self.given.columns if self.encoder else ())
        if isinstance(X, pd.DataFrame) and isinstance(self.raw, pd.DataFrame):
            # What the cells may hold is up to the model: a user's Pipeline may fill in gaps.
            return Segment(len(X), lambda: frames.aligned(X, self.raw), lambda: self._encode(X))
        features = self._encode(X)
        return Segment(
            features.size, lambda: self._like_raw(features), lambda: features, self.row_shape
        )

    def check_shape(self, X: Any, width: int) -> None:
        check_row_shape(X, width, self.row_shape, self.width)

    def _encode(self, X: Any) -> Features:
        if self.encoder and isinstance(X, pd.DataFrame) and not len(X):
            return Features(np.empty((0, self.width)))
        numbers = (
            self.encoder.transform(X)
            if self.encoder
            else frames.numbers(frames.aligned(X, self.given))
        )
        features = Features(as_matrix(numbers))
        self.check_shape(numbers, features.width)
        features.check_values("; the pool had no gaps, so fill this one in")
        return features

    def _like_raw(self, features: Features) -> Any:
        if not isinstance(self.raw, pd.DataFrame):
            return features.data
        values = features.data.toarray() if features.is_sparse else features.data
        return pd.DataFrame(values, columns=self.raw.columns)

    @cached_property
    def moments(self) -> tuple[Doubles, Doubles]:
        """Each feature's mean and variance."""
        return moments(self.features)

    @cached_property
    def standard_weights(self) -> Doubles:
        """The RBF weights that amount to gamma = 1 / d on the standardised pool."""
        variance = self.moments[1]
        varies = variance > 1e-200
        return np.divide(1 / self.width, variance, out=np.zeros(self.width), where=varies)
