from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from albl._data.features import slices
from albl.backends.interface import Doubles, Indices
from albl.strategies._baselines.common import highest, in_parts
from albl.strategies._baselines.greedy import Greedy
from albl.strategies._baselines.seeding import seeds
from albl.strategies._baselines.vectors import Vectors, vectors_of
from albl.strategies._inner_view import InnerView

_ROWS_TO_SCREEN = 2048  # Their probabilities stay in the cache.
_FEWEST_SCREENS = 8  # For fewer rows, a model that keeps their kernel values is faster.
_SINGLE_ERROR = 1e-5  # Of a residual's squared length, if the probabilities are float32.
_NOISE = 1e-11  # Of two gradients' squared lengths. A smaller distance is that of equal ones.


@dataclass(frozen=True)
class Badge(Greedy):
    """k-means++ seeding on the gradients of a linear last layer (Ash et al. 2020).

    As in the authors' code, the first row of a batch is the one with the longest gradient.

    Parameters
    ----------
    features
        ``features(model, X)`` returns that layer's inputs, in place of the pool's features.
    """

    tasks: ClassVar[tuple[str, ...]] = ("classes",)

    @property
    def needs_model(self) -> bool:
        return True

    def _in_turn(self, view: InnerView, n: int) -> Iterator[int]:
        vectors = vectors_of(view, self.features)

        def gradients(rows: Indices) -> _Gradients:
            chances = np.nan_to_num(view.probabilities(rows))
            residuals = chances - (chances.argmax(axis=1)[:, None] == range(chances.shape[1]))
            return _Gradients(vectors.take(rows), residuals)

        if not len(chosen := view.pending):
            rows = _perhaps_longest(view, vectors.squared_lengths)
            lengths = np.concatenate([gradients(part).squared_lengths for part in in_parts(rows)])
            chosen, n = rows[highest(lengths, 1, view.rng)], n - 1
            yield int(chosen[0])
        longest, is_open = np.sqrt(vectors.squared_lengths), view.available.copy()
        is_open[chosen] = False

        def bounds_for(centres: _Gradients) -> Doubles:
            # No residual is longer than 1. So this needs no model, and is every backend's.
            return np.asarray(np.square(longest + centres.squared_lengths.min() ** 0.5) * is_open)

        yield from seeds(gradients, gradients(chosen), bounds_for, n, view.rng)


def _perhaps_longest(view: InnerView, squared_lengths: Doubles) -> Indices:
    """Return the available rows whose gradient may be the longest, by rough probabilities."""
    rows = np.flatnonzero(view.available)
    if len(rows) <= _FEWEST_SCREENS * _ROWS_TO_SCREEN:
        return rows
    # No gradient is longer than its vector, so the longest vectors may rule out many others.
    first = min(len(rows), _ROWS_TO_SCREEN)
    longest = np.sort(rows[np.argpartition(squared_lengths[rows], -first)[-first:]])
    high, bar = squared_lengths * (1 + _SINGLE_ERROR), 0.0
    left = np.concatenate([longest, np.setdiff1d(rows, longest, assume_unique=True)])
    while len(left):
        part, left = np.split(left, [_ROWS_TO_SCREEN])
        low, high[part] = _bounds_on_residuals(view, part) * squared_lengths[part]
        if low.max() > bar:
            bar = low.max()
            left = left[high[left] >= bar]
    return np.extract(high[rows] >= bar, rows)


def _bounds_on_residuals(view: InnerView, rows: Indices) -> Doubles:
    """Return a line of lower and one of upper bounds on their squared lengths."""
    assert view.guide is not None
    chances, errors = view.guide.rough_probabilities(view.facts.take(rows))
    squares = np.einsum("rc,rc->r", chances, chances)
    residuals = np.sqrt(np.maximum(1 - 2 * chances.max(axis=1) + squares, 0))
    # A residual's length changes by no more than the probabilities do.
    errors = errors * np.sqrt(squares)
    low = np.square(np.maximum(residuals - errors, 0)) - _SINGLE_ERROR
    high = np.square(residuals + errors) + _SINGLE_ERROR
    return np.array([np.fmax(low, 0), np.fmin(high, 2)], np.float64)  # NaN is no bound.


@dataclass(frozen=True)
class _Gradients:
    """A row's is the outer product of its residual and its vector. It is never formed."""

    vectors: Vectors
    residuals: Doubles

    @cached_property
    def squared_lengths(self) -> Doubles:
        squares = np.einsum("rc,rc->r", self.residuals, self.residuals)
        return np.asarray(squares * self.vectors.squared_lengths)

    def take(self, at: Indices | slice) -> "_Gradients":
        return _Gradients(self.vectors.take(at), self.residuals[at])

    def followed_by(self, others: "_Gradients") -> "_Gradients":
        residuals = np.vstack([self.residuals, others.residuals])
        return _Gradients(self.vectors.followed_by(others.vectors), residuals)

    def nearest(self, centres: "_Gradients") -> Doubles:
        nearest = np.full(self.vectors.size, np.inf)
        for part in slices(centres.vectors.size, self.vectors.centres_at_once):
            np.minimum(nearest, self._distances(centres.take(part)).min(axis=0), out=nearest)
        return nearest

    def _distances(self, centres: "_Gradients") -> Doubles:
        own, theirs = self.vectors, centres.vectors
        doubled = theirs.squared_lengths[:, None] + own.squared_lengths - own.distances(theirs)
        lengths = centres.squared_lengths[:, None] + self.squared_lengths
        distances = lengths - doubled * (centres.residuals @ self.residuals.T)
        return np.where(distances > _NOISE * lengths, distances, 0)
