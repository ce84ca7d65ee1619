"""The members for a table with embedded columns. Each sees some parts of the features.

So the labels decide among a column's plain and smoothed vectors, the words, and the other columns.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse

from albl._data.features import Matrix
from albl._data.segment import Segment
from albl._embedding.encoder import Part
from albl._models.family.forms import Form, Rows
from albl._models.family.kernels import Distance, Member, Term
from albl._models.family.layout import Layout
from albl._models.family.members import Geometry, Relevance
from albl._models.family.scales import dense
from albl.backends.interface import Doubles, Indices

_GAMMAS = {"smoothed": 1.0, "plain": 0.5, "words": 0.25}
_NEARNESS = {
    "smoothed": 1.0,
    "plain": 0.0,
    "words": 0.0,
    "table": 0.3,
}  # For the choice of questions.

Terms = dict[Term, float]


class Only(Form):
    """One part of the features. Pickled models name this class and the next."""

    def __init__(self, part: Part) -> None:
        self._part = part

    def of(self, rows: Rows) -> Matrix:
        features = rows[None][:, self._part.features]
        is_dense = self._part.form in ("plain", "smoothed") or not sparse.issparse(features)
        return np.ascontiguousarray(dense(features)) if is_dense else features


class Within(Form):
    """A form of one part of the features."""

    def __init__(self, part: Only, form: Form) -> None:
        self._part, self._form = part, form

    def of(self, rows: Rows) -> Matrix:
        return Rows.of(rows[self._part])[self._form]


def geometry_of(whole: Segment, layout: Layout | None) -> Geometry:
    return EmbeddedGeometry(whole, layout) if layout and layout.parts else Geometry(whole, layout)


class EmbeddedGeometry(Geometry):
    most_rows = 200_000
    may_be_one_kernel = False  # One kernel could not carry the prior of the descriptions.

    def __init__(self, whole: Segment, layout: Layout) -> None:
        super().__init__(whole, layout)
        self.has_many_forms = whole.size <= self.most_rows
        self.forms = {(part.form, part.column): Only(part) for part in layout.parts}
        self._parts, self._table = layout.parts, None
        for start in (part.features.start for part in layout.parts if part.form == "table"):
            numbers = slice(layout.numbers.start - start, layout.numbers.stop - start)
            table = self.forms["table", None].of(Rows.of(whole.features.data))
            self._table = Geometry(Segment.of(table), Layout(numbers, layout.number_variance))

    @property
    def nearness_weights(self) -> Doubles:
        weights = self.scales.weights.copy()
        for part in self._parts:
            weights[part.features] *= _NEARNESS[part.form]
        return weights

    def relevance(self, rows: Indices, codes: Indices) -> Relevance:
        return self._table.relevance(rows, codes) if self._table else Relevance()

    def members(self, relevance: Relevance) -> list[Member]:
        terms = {
            key: Term(Distance(form), _GAMMAS[key[0]])
            for key, form in self.forms.items()
            if key[0] in _GAMMAS
        }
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
        return members + self._with_table(blend, relevance)

    def _with_table(self, blend: Terms, relevance: Relevance) -> list[Member]:
        if self._table is None:
            return []
        choose = self._table.members if self._table.has_many_forms else self._table.single_kernels
        usual, part = choose(relevance)[0], self.forms["table", None]
        table = {
            Term(replace(distance, form=Within(part, distance.form)), gamma): factor
            for (distance, gamma), factor in usual.terms.items()
        }
        return [
            Member("other columns", table, usual.ridge, 1),
            Member("all columns", _mix([(blend, 0.75), (table, 0.25)]), 0.05, 1),
        ]


def _mix(kernels: Iterable[tuple[Terms, float]]) -> Terms:
    """Return the weighted mean of those kernels that have terms."""
    terms = {term: factor * share for kernel, share in kernels for term, factor in kernel.items()}
    return {term: factor / sum(terms.values()) for term, factor in terms.items()}
