"""The members for a table with texts or embedded columns. Each sees some parts of the features.

So the labels decide what each of those columns counts for, and what the other columns do.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from albl._data.features import Features, scattered
from albl._labels.labeled import Labeled
from albl._models.default.layout import Layout
from albl._models.default.members import (
    Distance,
    Geometry,
    Member,
    Term,
    share_unsmoothed,
    unsmoothed,
    widened,
    words_ridge,
)
from albl._models.default.plan import SAMPLE_ROWS, Plan
from albl._models.default.space import Space
from albl._rbf.kernel import Rbf
from albl._rbf.points import PointsOf
from albl.backends import Backend
from albl.backends.interface import SPARSE, Doubles, Indices, Points

_GAMMAS = {"smoothed": 1.0, "plain": 0.5, "words": 0.25}
_NEARNESS_OF_TABLE = 0.6  # Its plain form has a total variance of about a half, and a text of 1.
_TABLE_BESIDE_TEXT = (
    0.1  # Any two texts are almost equally far apart, and a table would drown that.
)
_PRIOR_OF_TABLE = 3.0
_TABLE = ("table", None)

Terms = dict[Term, float]


def geometry_of(plan: Plan, layout: Layout | None, backend: Backend) -> Geometry:
    if layout and layout.parts:
        return PartsGeometry(plan, layout, backend)
    return Geometry(plan, layout, backend)


class PartsGeometry(Geometry):
    is_one_kernel = False  # One kernel could not choose among the parts, or heed descriptions.

    def __init__(self, plan: Plan, layout: Layout, backend: Backend) -> None:
        self.plan, self._given, self._backend = plan, layout, backend
        everything = range(plan.features.width)
        self._parts = {(form, name): everything[at] for form, name, at in layout.parts}
        self._is_embedded = any(form == "smoothed" for form, _ in self._parts)
        self._form = "smoothed" if self._is_embedded else "words"
        self._columns = [name for form, name in self._parts if form == self._form]
        self._table = None
        if table := self._parts.get(_TABLE):
            numbers = slice(layout.numbers.start - table.start, layout.numbers.stop - table.start)
            features = Features(plan.features.data[:, table.start : table.stop])
            own = Layout(numbers, layout.number_variance)
            self._table = Geometry(Plan(features, task=plan.task), own, backend)

    @cached_property
    def metric(self) -> Rbf:
        return Geometry(self.plan, self._given, self._backend).metric

    @cached_property
    def space(self) -> Space:
        return replace(
            self._table.space if self._table else Space(self._backend, range(0), None),
            table=self._parts.get(_TABLE, range(0)),
            vectors=self._span("plain", "smoothed"),
            words=self._span("words"),
            places=self._given.places,
        )

    def nearness(self, rows: Indices, points_of: PointsOf, emphasis: Collection[float]) -> Points:
        points, space = points_of(rows), self.space
        *weights, of_table = emphasis or [*[1.0] * len(self._columns), _TABLE_BESIDE_TEXT]
        parts = []
        for name, weight in zip(self._columns, weights, strict=True):
            at = self._distances[self._form, name].columns
            own = points.dense if self._is_embedded else points.sparse
            weight /= 1 if self._is_embedded else self._variances[name]
            parts += [own[:, at.start : at.stop] * weight**0.5] if weight else []
        if space.scaling and of_table:
            is_sparse = space.scaling.is_sparse
            own = points.sparse[:, : len(space.table)] if is_sparse else space.read(points, "plain")
            parts.append(own * (_NEARNESS_OF_TABLE * of_table) ** 0.5)
        dense = np.hstack([np.empty((len(rows), 0)), *(p for p in parts if not sparse.issparse(p))])
        others = list(filter(sparse.issparse, parts))
        return Points(dense, sparse.hstack(others, "csr") if others else None)

    @property
    def weighs_columns(self) -> bool:
        return len(self._columns) + bool(self._table) > 1

    def emphasis(self, members: list[Member], trust: Doubles) -> tuple[float, ...]:
        seen = [[part in one.sees for part in (*self._columns, _TABLE)] for one in members]
        weights = np.array(seen, float)
        weights[weights[:, :-1].any(axis=1), -1] *= _TABLE_BESIDE_TEXT
        shares = trust @ weights
        return tuple((shares / shares.max()).round(1).tolist())

    def wholes(self) -> list[Distance]:
        return [*self._distances.values(), *(self._table.wholes() if self._table else ())]

    def members(self, labeled: Labeled, settled: int) -> list[Member]:
        members = self._of_vectors() if self._is_embedded else self._of_words(settled)
        if self._table:
            members = self._with_table(members, self._table.members(labeled, settled))
        terms, embedded = self._terms, self._columns * self._is_embedded
        plain = {terms["smoothed", column]: terms["plain", column] for column in embedded}
        return unsmoothed(members, plain, share_unsmoothed(settled))

    def _with_table(self, members: list[Member], others: list[Member]) -> list[Member]:
        blend, total = others[0].terms, sum(member.prior for member in others)
        beside = members[: len(self._columns) + 1]
        if self._is_embedded:
            beside = members[:1] if self.plan.task == "tags" else members[1:2]
        for own in beside:
            name, terms = f"{own.name} and other columns", _mix([(own.terms, 3), (blend, 1)])
            members.append(Member(name, terms, 0.05, own.prior / 2, sees=(*own.sees, _TABLE)))
        if not self._is_embedded:
            (words,), (distance, *_) = members[0].terms, next(iter(blend))
            both = members[0]._replace(name="all columns", sees=(*self._columns, _TABLE))
            members.append(both._replace(terms={(*words, distance, 1 / 6): 1}, prior=1.5))
        return members + [
            one._replace(
                name=f"other columns: {one.name}",
                prior=_PRIOR_OF_TABLE * one.prior / total,
                sees=(_TABLE,),
            )
            for one in others
        ]

    def _of_words(self, settled: int) -> list[Member]:
        def member(name: str, columns: list[Any], prior: float) -> Member:
            gamma = 0.5 / sum(self._variances[column] for column in columns)
            term = tuple(x for one in columns for x in (self._distances["words", one], gamma))
            terms = widened({term: 1}, self.plan.widening)
            return Member(name, terms, words_ridge(settled), prior, True, tuple(columns))

        every = self._columns
        members = [member("words", every, 3)]
        if len(every) > 1:
            members += [member(f"words of {column}", [column], 0.5) for column in every]
        for column in every if len(every) > 2 else ():
            rest = [other for other in every if other != column]
            members.append(member(f"words without {column}", rest, 0.5))
        return members

    def _of_vectors(self) -> list[Member]:
        terms = self._terms
        smoothed, plain, words = (
            _mix(({term: 1.0}, 1) for (form, _), term in terms.items() if form == wanted)
            for wanted in ("smoothed", "plain", "words")
        )
        blend = _mix([(smoothed, 0.4), (plain, 0.3), (words, 0.6)])
        members = [
            Member("smoothed vectors", smoothed, 0.2, 3),
            Member("vectors and words" if words else "both vectors", blend, 0.05, 2),
            Member("plain vectors", plain, 0.05, 1),
            *[Member("words", words, 0.02, 1)] * bool(words),
        ]
        if self.plan.task == "tags":
            wide = widened(_mix([(plain, 1), (words, 1)]), self.plan.widening)
            members.insert(0, Member("wide", wide, 0.05, 6))
        members = [member._replace(sees=tuple(self._columns)) for member in members]
        for column in self._columns if len(self._columns) > 1 else ():
            own: Terms = {terms["smoothed", column]: 0.7, terms["plain", column]: 0.3}
            members.append(Member(f"column {column}", own, 0.1, 1, sees=(column,)))
        return members

    def _span(self, *forms: str) -> range:
        spans = [at for (form, _), at in self._parts.items() if form in forms]
        return range(spans[0].start, spans[-1].stop) if spans else range(0)

    @cached_property
    def _distances(self) -> dict[tuple[str, object], Distance]:
        space, distances = self.space, {}
        before_words = len(space.table) if space.scaling and space.scaling.is_sparse else 0
        for (form, name), at in self._parts.items():
            if form == "words":
                shift = before_words - space.words.start
                span = range(at.start + shift, at.stop + shift)
                distances[form, name] = Distance(span, metric=SPARSE)
            elif form != "table":
                shift = space.columns["vectors"].start - space.vectors.start
                distances[form, name] = Distance(range(at.start + shift, at.stop + shift))
        return distances

    @property
    def _terms(self) -> dict[tuple[str, object], Term]:
        return {key: (distance, _GAMMAS[key[0]]) for key, distance in self._distances.items()}

    @cached_property
    def _variances(self) -> dict[Any, float]:
        """Of each text's words together."""
        features = self.plan.features
        sample = features.take(scattered(features.size, SAMPLE_ROWS))
        each = sample.power(2).mean(axis=0) - sample.mean(axis=0) ** 2
        totals = {name: each[self._parts["words", name]].sum() for name in self._columns}
        return {name: float(total) if total > 1e-9 else 1.0 for name, total in totals.items()}


def _mix(kernels: Iterable[tuple[Terms, float]]) -> Terms:
    """Return the weighted mean of those kernels that have terms."""
    terms = {term: factor * share for kernel, share in kernels for term, factor in kernel.items()}
    return {term: factor / sum(terms.values()) for term, factor in terms.items()}
