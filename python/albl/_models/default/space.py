"""The forms in which members see a row. Each is fitted to a sample of the pool, without labels."""

import math
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from albl._data.features import Matrix, dense, distinct, row_keys, slices, spread_out
from albl._data.segment import Segment
from albl._memory import Room
from albl._models.default.hints import Hints
from albl._models.default.plan import (
    ROWS_IN_AN_ANCHOR,
    ROWS_PER_ANCHOR,
    SAMPLE_ROWS,
    SEARCHED_WIDTH,
    Plan,
)
from albl._rbf.kernel import Rbf
from albl.backends import Backend
from albl.backends.interface import OWN_SHARE, Array, Doubles, Forms, Indices, Points
from albl.backends.threads import blas_threads

_QUANTILES = 65
_WHITENING_FLOOR, _WHITENING_FLOOR_FOR_NUMBERS = 0.1, 1e-7  # Of the mean eigenvalue.
_LEAST_RELATIVE_SPREAD = 0.05
_NEIGHBOURS = 12, 20  # In a table, and in an embedding.
_ROWS_FOR_A_NEIGHBOUR = 15  # In a small pool, many neighbours would reach into other classes.
_ROUNDS = 3
_MOST_WITH_THE_SAME_PARTNERS = 4
_MOST_KEPT_CELLS, _TILE_ROWS = 2**24, 4096


@dataclass(frozen=True, eq=False)
class Space:
    """Makes points of features. A row's point does not depend on the other rows.

    The dense columns are the table's forms, the ``vectors``, and the likeness to each description,
    which the ``hints`` follow. The sparse ones are the table's, if it stays sparse, and then the
    ``words``.
    """

    backend: Backend
    table: range  # The features that ``scaling`` turns into the plain form.
    scaling: Rbf | None
    forms: Forms = field(default_factory=Forms)
    vectors: range = range(0)
    words: range = range(0)
    places: Doubles = field(default_factory=lambda: np.empty((0, 0)))  # Vectors x descriptions.
    hints: Hints | None = None
    token: bytes = field(default_factory=lambda: os.urandom(16))  # A copy on a worker keeps it.

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_rough_anchors"}

    @cached_property
    def columns(self) -> dict[str, range]:
        """Where the dense forms lie."""
        is_dense = self.scaling and not self.scaling.is_sparse
        columns = self.forms.columns(len(self.table) if is_dense else 0)
        vectors = range(first := columns["smoothed"].stop, first + len(self.vectors))
        count = self.places.shape[1] + (self.hints.size if self.hints else 0)
        likeness = range(vectors.stop, vectors.stop + count)
        return columns | {"vectors": vectors, "likeness": likeness}

    def read(self, points: Points, form: str) -> Doubles:
        columns = self.columns[form]
        return points.dense[:, columns.start : columns.stop]

    def points(self, features: Matrix, rows: Indices | None = None) -> Points:
        """``rows`` are their places in the pool, by which suggestions know them."""
        points = Points(np.empty((features.shape[0], self.columns["likeness"].stop)))
        if plain := len(self.columns["plain"]):
            assert self.scaling is not None
            self.read(points, "plain")[:] = self.scaling.points(_part(features, self.table)).dense
            own, backend = points.dense[:, : self.columns["smoothed"].stop], self.backend
            backend.kernels.derive_forms(
                self.forms, self._rough_anchors, plain, own, backend.threads
            )
        if self.vectors:
            self.read(points, "vectors")[:] = dense(_part(features, self.vectors))
        if count := self.places.shape[1]:
            shares = softmax(self.read(points, "vectors") @ self.places, axis=1)
            self.read(points, "likeness")[:, :count] = shares - 1 / count
        points = Points(points.dense, self._sparse(features))
        if self.hints:
            hints = self.hints.columns(points, rows, self.backend)
            self.read(points, "likeness")[:, count:] = hints
        return points

    def tiles(
        self, segment: Segment, most_rows: int = _TILE_ROWS, room: Room | None = None
    ) -> Iterator[Points]:
        """Yield the points of any number of rows. Given ``room``, the pool may keep its own."""
        is_new, width = segment.source(slice(0))[0].start is None, self.columns["likeness"].stop
        is_derived = width > len(self.columns["plain"]) + len(self.vectors)  # Else it is a copy.
        if room and is_derived and not is_new and segment.size <= _slots(width):
            yield from (self.points_of(segment, room, at) for at in slices(segment.size, most_rows))
            return
        features, rows = segment.features, segment.pool_rows if self.hints else None
        for part in features.parts(most_rows):
            yield self.points(features.tile(part), None if rows is None else rows[part])

    def points_of(self, segment: Segment, room: Room, at: Indices | slice = slice(None)) -> Points:
        """Return a segment's rows, or some. The segment that they came from may keep them."""
        whole, rows = segment.source(at)
        kept, width = whole.cache.get(Space), self.columns["likeness"].stop

        def made(some: Indices) -> Points:
            places = None if whole.start is None else whole.start + some
            return self.points(whole.features.take(some), places)

        if kept is None or kept.token != self.token:
            kept = whole.cache[Space] = _Kept(self.token, whole.size, width)
        if not (width and room.claim(kept, kept.dense.nbytes)):
            del whole.cache[Space]
            return made(rows)
        slots = rows % len(kept.rows)
        dense = kept.dense.take(slots, axis=0)
        if len(missing := (kept.rows[slots] != rows).nonzero()[0]):
            slots = slots[missing]
            kept.rows[slots] = -1  # Until the points are whole.
            kept.dense[slots] = dense[missing] = made(rows[missing]).dense
            kept.rows[slots] = rows[missing]
        has_sparse = self.words or (self.scaling and self.scaling.is_sparse)
        return Points(dense, self._sparse(whole.features.take(rows)) if has_sparse else None)

    def _sparse(self, features: Matrix) -> Any:
        parts = [sparse.csr_array(_part(features, self.words))] if self.words else []
        if self.scaling and self.scaling.is_sparse:
            parts.insert(0, self.scaling.points(_part(features, self.table)).sparse)
        return sparse.hstack(parts, "csr") if len(parts) > 1 else next(iter(parts), None)

    @cached_property
    def _rough_anchors(self) -> Any:
        return self.backend.kernels.rough_rows(self.forms.anchors)


class _Kept:
    """Dense points. In a large segment several rows share a slot, which holds the latest."""

    def __init__(self, token: bytes, size: int, width: int) -> None:
        slots = max(min(size, _slots(width)), 1)
        self.token, self.rows, self.dense = token, np.full(slots, -1), np.empty((slots, width))


def _slots(width: int) -> int:
    return _MOST_KEPT_CELLS // (width + 1)


def _part(features: Matrix, columns: range) -> Matrix:
    is_all = len(columns) == features.shape[1]
    return features if is_all else features[:, columns.start : columns.stop]


def fitted_forms(plain: Doubles, plan: Plan, backend: Backend) -> Forms:
    """``plain`` holds a sample of the pool, from which the anchors are made."""
    sample, forms = plain[spread_out(len(plain), SAMPLE_ROWS)], Forms()
    floor = _WHITENING_FLOOR_FOR_NUMBERS
    if plan.task != "number":  # A number varies within a cluster, which smoothing would hide.
        radii, floor = np.linalg.norm(sample, axis=1), _WHITENING_FLOOR
        unit = radii.std() + _LEAST_RELATIVE_SPREAD * radii.mean() or 1.0
        forms = _smoothing(plain, plan, backend)._replace(radius=np.array([radii.mean(), unit]))
    if not plan.share_of_ranks:
        return forms
    ordered = np.sort(sample.T)
    knots = ordered.take(spread_out(len(sample), _QUANTILES), axis=1)
    below = [a.searchsorted(b) + a.searchsorted(b, "right") for a, b in zip(ordered, knots)]  # noqa: B905
    if plan.task == "number":  # Its slightest axes count, and those the scales' mean would tilt.
        sample = sample - sample.mean(axis=0)
    with blas_threads(1):  # Each axis may get a weight, so ties must fall alike on every backend.
        values, vectors = np.linalg.eigh(sample.T @ sample / len(sample))
    floored = values + floor * values.mean() + 1e-200
    whitening = np.ascontiguousarray(vectors / np.sqrt(floored * ((values / floored).sum() or 1)))
    return forms._replace(knots=knots, ranks=np.divide(below, 2 * len(sample)), whitening=whitening)


def anchor_seeds(rows: Array) -> Indices:
    """Return the rows around which anchors are made. The order of the rows has no say in it."""
    return np.sort(np.argsort(rows.sum(axis=1).round(9), kind="stable")[::ROWS_PER_ANCHOR])


def _smoothing(plain: Doubles, plan: Plan, backend: Backend) -> Forms:
    """Rows are drawn towards their neighbours, so that a label speaks for its whole cluster.

    A model that is handed on must hold no unlabelled row. So each anchor is a mean of several
    rows, there are too few anchors to solve for those, and all else is made from the anchors.
    """
    # Copies of one row would fill each other's neighbourhoods.
    plain = plain[distinct(plain)]
    (size, width), share = plain.shape, plan.share_of_directions
    neighbours = float(np.interp(share, (0, 1), _NEIGHBOURS))
    neighbours = min(round(neighbours), size // _ROWS_FOR_A_NEIGHBOUR + 1)
    projection = np.empty((0, 0))
    if width > SEARCHED_WIDTH:
        axes = np.random.default_rng(0).normal(size=(width, SEARCHED_WIDTH))
        for _ in range(_ROUNDS):  # The small term keeps the axes defined where the rows are few.
            axes = np.linalg.qr(plain.T @ (plain @ axes) + 1e-3 * axes)[0]
        projection = np.ascontiguousarray(axes)

    def places(rows: Doubles) -> Doubles:
        return rows @ projection if projection.size else rows

    def smoothed(rows: Doubles, among: Doubles, values: Doubles, count: int) -> Doubles:
        forms = Forms(projection=projection, anchors=places(among), means=_singles(values))
        forms, points = forms._replace(neighbours=min(count, len(among))), np.hstack([rows, rows])
        rough = backend.kernels.rough_rows(forms.anchors)
        backend.kernels.derive_forms(forms, rough, width, points, backend.threads)
        return points[:, width:]

    seeds, count = plain[anchor_seeds(plain)], math.ceil(neighbours / ROWS_PER_ANCHOR)
    around = smoothed(seeds, plain, plain, ROWS_IN_AN_ANCHOR)
    anchors = (around - OWN_SHARE * seeds) / (1 - OWN_SHARE)
    means = anchors = anchors[_without_hubs(ROWS_IN_AN_ANCHOR * anchors - seeds)]
    for _ in range(_ROUNDS - 1):
        means = smoothed(anchors, anchors, means, count)
    forms = Forms(projection=projection, anchors=places(anchors), means=_singles(means))
    return forms._replace(neighbours=count, flattening=share)


def _without_hubs(partners: Doubles) -> list[int]:
    """Two central rows may be nearest to many. Taking off their sum would then give those rows."""
    seen, kept = Counter[int](), []
    for at, key in enumerate(row_keys(partners.round(4) + 0.0)):
        seen[key] += 1
        kept += [at] * (seen[key] <= _MOST_WITH_THE_SAME_PARTNERS)
    return kept


def _singles(values: Doubles) -> Array:
    """A mean of singles often lies halfway between two. There the last bits must not decide."""
    return (values * (1 + 1e-11)).astype(np.float32)
