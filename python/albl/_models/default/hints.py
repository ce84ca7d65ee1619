"""What the sources of suggestions say of a row, as further columns of its point.

Each source has two blocks, with a column for each suggested name, or one for a number. Its
**student** is a function of the features that has learnt from the suggestions. The **own** block is
the row's suggestion. For a row without one, such as a new row, it is the student's again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from albl._labels.sources import ABSENT, places_at
from albl._rbf.points import points_from, state_of
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices, KernelSet, Mask, Points


class Student(NamedTuple):
    kernels: KernelSet
    coefficients: Doubles  # Centres x columns; and one more, if the source leaves rows out.
    intercepts: Doubles

    def says(self, centres: Points, points: Points, width: int, backend: Backend) -> Doubles:
        """Return rows x columns. Where the source seldom says anything, it does not either."""
        terms = self.kernels, centres, self.coefficients[None], np.ones(1), points
        values = backend.kernels.mixture_values(*terms, False, backend.threads)[0].T
        values += self.intercepts
        return values if values.shape[1] == width else values[:, :-1] * values[:, -1:].clip(0, 1)


class Own(NamedTuple):
    """A source's suggestions for the pool."""

    places: Array  # Of each row's label in ``lines``.
    lines: Array  # Labels x columns.


@dataclass(frozen=True, eq=False)
class Hints:
    width: int  # Of a block.
    centres: Points  # The students' all. Each is a mean of several rows.
    students: Sequence[Student]
    own: Sequence[Own] = ()  # A model that is handed on has none.

    @property
    def size(self) -> int:
        return 2 * self.width * len(self.students)

    def columns(self, points: Points, rows: Indices | None, backend: Backend) -> Doubles:
        """``rows`` are the points' places in the pool, if they have any."""
        dense = np.ascontiguousarray(points.dense[:, : self.centres.dense.shape[1]])
        terms = self.centres, Points(dense, points.sparse), self.width, backend
        blocks = np.stack([student.says(*terms) for student in self.students], axis=1)
        blocks = blocks[:, :, None].repeat(2, axis=2)
        for source, (places, lines) in enumerate(self.own if rows is not None else ()):
            found = places_at(places, np.asarray(rows))
            blocks[found != ABSENT, source, 0] = lines[found[found != ABSENT]]
        return blocks.reshape(points.size, self.size)

    def cover(self, rows: Indices) -> Mask:
        """Return whether each of these rows has a suggestion."""
        each = [places_at(places, rows) != ABSENT for places, _ in self.own]
        return np.asarray(np.any(each, axis=0))

    def state(self) -> dict[str, Any]:
        students = [[*student.kernels, *student[1:]] for student in self.students]
        return {"width": self.width, "students": students, **state_of(self.centres)}

    @classmethod
    def of(cls, state: dict[str, Any]) -> Self:
        students = [Student(KernelSet(*one[:-2]), *one[-2:]) for one in state["students"]]
        return cls(state["width"], points_from(state), students)
