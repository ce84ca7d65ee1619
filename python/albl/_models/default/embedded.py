"""The members for a table with embedded columns. Each sees some parts of the features.

So the labels decide among a column's plain and smoothed vectors, the words, and the other columns.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from albl._data.features import Features
from albl._labels.labeled import Labeled
from albl._models.default.layout import Layout
from albl._models.default.members import Distance, Geometry, Member, Term
from albl._models.default.plan import Plan
from albl._models.default.space import Space
from albl._rbf.kernel import Rbf
from albl._rbf.points import PointsOf
from albl.backends import Backend
from albl.backends.interface import SPARSE, Indices, Points

_GAMMAS = {"smoothed": 1.0, "plain": 0.5, "words": 0.25}
_NEARNESS_OF_TABLE = 0.3  # Beside the smoothed vectors'.

Terms = dict[Term, float]


def geometry_of(plan: Plan, layout: Layout | None, backend: Backend) -> Geometry:
    if layout and layout.parts:
        return EmbeddedGeometry(plan, layout, backend)
    return Geometry(plan, layout, backend)


class EmbeddedGeometry(Geometry):
    is_one_kernel = False  # One kernel could not carry the prior of the descriptions.

    def __init__(self, plan: Plan, layout: Layout, backend: Backend) -> None:
        self.plan, self._given, self._backend = plan, layout, backend
        self._parts = {(form, name): range(at.start, at.stop) for form, name, at in layout.parts}
        self._table = None
        if table := self._parts.get(("table", None)):
            numbers = slice(layout.numbers.start - table.start, layout.numbers.stop - table.start)
            features = Features(plan.features.data[:, table.start : table.stop])
            self._table = Geometry(Plan(features), Layout(numbers, layout.number_variance), backend)

    @cached_property
    def metric(self) -> Rbf:
        return Geometry(self.plan, self._given, self._backend).metric

    @cached_property
    def space(self) -> Space:
        vectors = [at for (form, _), at in self._parts.items() if form in ("plain", "smoothed")]
        return replace(
            self._table.space if self._table else Space(self._backend, range(0), None),
            table=self._parts.get(("table", None), range(0)),
            vectors=range(vectors[0].start, vectors[-1].stop) if vectors else range(0),
            words=self._parts.get(("words", None), range(0)),
            places=self._given.places,
        )

    def nearness(self, rows: Indices, points_of: PointsOf) -> Points:
        points = points_of(rows)
        spans = (one.columns for (form, _), one in self._distances.items() if form == "smoothed")
        parts, scaling = [points.dense[:, at.start : at.stop] for at in spans], self.space.scaling
        if scaling is None:
            return Points(np.hstack(parts))
        # The table's plain form has a total variance of about a half, and a vector of 1.
        root = (2 * _NEARNESS_OF_TABLE) ** 0.5
        others = points.sparse[:, : len(scaling.weights)] * root if scaling.is_sparse else None
        return Points(np.hstack([*parts, self.space.read(points, "plain") * root]), others)

    def members(self, labeled: Labeled, settled: int) -> list[Member]:
        terms = {key: (distance, _GAMMAS[key[0]]) for key, distance in self._distances.items()}
        smoothed, plain, words = (
            _mix(({term: 1.0}, 1) for (form, _), term in terms.items() if form == wanted)
            for wanted in ("smoothed", "plain", "words")
        )
        blend = _mix([(smoothed, 0.4), (plain, 0.3), (words, 0.6)])
        members = [
            Member("smoothed vectors", smoothed, 0.2, 3),
            Member("vectors and words" if words else "both vectors", blend, 0.05, 2),
            Member("plain vectors", plain, 0.05, 1),
        ]
        if words:
            members.append(Member("words", words, 0.02, 1))
        columns = [column for form, column in terms if form == "plain"]
        for column in columns if len(columns) > 1 else ():
            own = {terms["smoothed", column]: 0.7, terms["plain", column]: 0.3}
            members.append(Member(f"column {column}", own, 0.1, 1))
        if self._table:
            usual = self._table.members(labeled, 0)[0]
            members += [
                Member("other columns", usual.terms, usual.ridge, 1),
                Member("all columns", _mix([(blend, 0.75), (usual.terms, 0.25)]), 0.05, 1),
            ]
        return members

    @cached_property
    def _distances(self) -> dict[tuple[str, object], Distance]:
        space, distances = self.space, {}
        shift = space.columns["vectors"].start - space.vectors.start
        for (form, name), at in self._parts.items():
            if form == "words":
                first = len(space.table) if space.scaling and space.scaling.is_sparse else 0
                distances[form, name] = Distance(range(first, first + len(at)), metric=SPARSE)
            elif form != "table":
                distances[form, name] = Distance(range(at.start + shift, at.stop + shift))
        return distances


def _mix(kernels: Iterable[tuple[Terms, float]]) -> Terms:
    """Return the weighted mean of those kernels that have terms."""
    terms = {term: factor * share for kernel, share in kernels for term, factor in kernel.items()}
    return {term: factor / sum(terms.values()) for term, factor in terms.items()}
