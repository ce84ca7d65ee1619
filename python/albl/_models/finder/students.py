"""What the sources of suggestions say of a row, as guesses of Find's target.

A source gives two, as in the default model: the row's own suggestion, and what a student says,
which has learnt the suggestions from the features. A new row has the student's twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from albl._data.features import scattered
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Label
from albl._labels.sources import Source
from albl._models.finder.basis import Basis
from albl._models.finder.ridge import ridge
from albl._models.guesses import Beliefs, Products
from albl.backends.interface import Array, Doubles, Indices, Mask

_ROWS_OF_A_KIND = 2000
_FAIR_PRECISION, _FIRST_TRIES = 0.25, 6
_SIZE = 0.5  # Of a guess. The targets are 1 and -1, which a ridge seldom reaches.


@dataclass(frozen=True, eq=False)
class Students:
    weights: Doubles  # The students': features x sources.
    intercepts: Doubles
    beliefs: Beliefs
    name_it: Mask  # Whether each source suggests the sought class at all.
    marks: Array | None  # Rows x sources: 1 for the sought class, -1 for another, and 0 for none.

    @classmethod
    def of(cls, sources: Sequence[Source], label: Label, pool: Pool, basis: Basis) -> Self:
        marks, students = np.zeros((pool.size, len(sources)), np.int8), []
        for source, own in zip(sources, marks.T, strict=True):
            signs = np.array([1 if one == label else -1 for one in source.labels])
            own[source.rows] = signs[source.places[source.rows]]
            students.append(_student(own, pool, basis))
        weights, intercepts, regularities = map(np.hstack, zip(*students, strict=True))
        beliefs = Beliefs(regularities=regularities.round(4))
        return cls(weights, intercepts, beliefs, marks.max(axis=0) > 0, marks)

    def guesses(self, segment: Segment, products: Doubles) -> Doubles:
        """Return rows x guesses, given the rows' products with ``weights``."""
        said, rows = products + self.intercepts, segment.pool_rows
        own = said if rows is None or self.marks is None else self.marks[rows]
        return _SIZE * np.stack([own, said], axis=2).reshape(segment.size, 2 * said.shape[1])

    def merits(self, rows: Indices, is_sought: Mask) -> Doubles:
        """Return a share for each guess, by how many of the source's sought rows really were.

        The ridge cannot see that. It hardly weighs a miss, and may have no other rows to compare.
        """
        assert self.marks is not None
        is_marked = self.marks[rows] > 0
        expected = _FAIR_PRECISION * expit(self.beliefs.log_odds) * self.name_it
        finds = is_marked[is_sought].sum(axis=0) + _FIRST_TRIES * expected
        precision = finds / (is_marked.sum(axis=0) + _FIRST_TRIES)
        return np.asarray(np.minimum(precision / _FAIR_PRECISION, 1).repeat(2) ** 2)

    def factors(self, columns: Doubles, duals: Doubles) -> Doubles:
        """``columns`` are the targets and then the guesses, and ``duals`` the ridge's for those."""
        products = (duals.T @ columns)[None]
        terms = products[:, 0, 0], products[:, 1:, 0], products[:, 1:, 1:], len(columns), 1
        return np.asarray(self.beliefs.factors(Products(*terms), True)[0])


def _student(marks: Array, pool: Pool, basis: Basis) -> tuple[Doubles, Doubles, Doubles]:
    """It tells the highest mark from the others. Also return how well, on rows that it lacked."""
    kinds = [np.flatnonzero(marks == marks.max()), np.flatnonzero(marks < marks.max())]
    if (marks == -1).any() and marks.max() == 1:  # Rows without a suggestion then say nothing.
        kinds[1] = np.flatnonzero(marks == -1)
    kinds = [rows[scattered(len(rows), _ROWS_OF_A_KIND)] for rows in kinds]
    counts = np.array([len(rows) for rows in kinds])
    rows, balance = np.concatenate(kinds), np.repeat(counts.min() / np.maximum(counts, 1), counts)
    features, targets = basis.expand(pool.features.take(rows)), marks[rows, None].astype(float)
    is_held = np.arange(len(rows)) % 3 == 0
    weights, intercepts = ridge(features, targets, np.column_stack([balance, balance * ~is_held]))
    explained = 0.0
    if counts.min() > 5:
        pair = (features @ weights[:, 1])[is_held], targets[is_held, 0]
        (a, both), (_, b) = np.cov(*pair, aweights=balance[is_held])
        explained = max(max(both, 0) ** 2 / (a * b + 1e-200) - 6 / counts.min(), 0)
    return weights[:, :1], intercepts[:1], np.array([explained])
