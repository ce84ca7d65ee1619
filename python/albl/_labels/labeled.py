"""The labels at one moment, as arrays."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from albl.backends.interface import Array, Indices

Label: TypeAlias = str | int | bool


@dataclass(frozen=True, eq=False)
class Labeled:
    rows: Indices  # In the order in which they were first told.
    codes: Indices  # Each row's position in ``classes``.
    classes: Array  # Sorted.

    @classmethod
    def of(cls, labels: Mapping[int, Label]) -> Self:
        classes = sorted(set(labels.values()))
        code_of = {label: code for code, label in enumerate(classes)}
        codes = np.fromiter(map(code_of.__getitem__, labels.values()), np.int64, len(labels))
        return cls(np.fromiter(labels, np.int64, len(labels)), codes, np.array(classes))

    def __len__(self) -> int:
        return len(self.rows)

    def first(self, count: int) -> Self:
        """Return the labels as they were when there were this many."""
        present, codes = np.unique(self.codes[:count], return_inverse=True)
        return type(self)(self.rows[:count], codes, self.classes[present])

    def including(self, classes: Collection[Label]) -> Self:
        """Return the same labels, among classes of which some may have no row."""
        if not classes:
            return self
        wider = np.array(sorted({*self.classes.tolist(), *classes}))
        return type(self)(
            self.rows, np.flatnonzero(np.isin(wider, self.classes.tolist()))[self.codes], wider
        )

    def thinned(self, most: int) -> Self:
        """Return about this many of the labels, evenly spaced, with a row of every class."""
        if len(self) <= most:
            return self
        firsts = np.unique(self.codes, return_index=True)[1]
        kept = np.union1d(np.arange(0, len(self), -(-len(self) // most)), firsts)
        return type(self)(self.rows[kept], self.codes[kept], self.classes)

    @property
    def labels(self) -> Array:
        return self.classes[self.codes]

    @cached_property
    def by_row(self) -> Indices:
        """The order in which models are trained, so that the order of telling does not matter."""
        return np.argsort(self.rows)


def common_prefix(a: Indices, b: Indices) -> int:
    """Return how many leading rows agree. Caches keep that much, and rebuild the rest."""
    size = min(len(a), len(b))
    differs = np.flatnonzero(a[:size] != b[:size])
    return int(differs[0]) if len(differs) else size
