"""The labels at one moment, as arrays."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from albl._tasks import Task
from albl._tasks.classes import Classes
from albl._tasks.number import Number
from albl._tasks.tags import Tags
from albl.backends.interface import Array, Doubles, Indices, Mask

Label: TypeAlias = str | int | bool  # The name of a class or a tag.
Answer: TypeAlias = Label | frozenset[Label] | float  # A row's label, in any task.

TASKS: dict[str, type[Task]] = {task.name: task for task in (Classes, Tags, Number)}


def names_in(answers: Iterable[Answer]) -> set[Any]:
    """Return the classes or tags that these labels have. Numbers have none."""
    distinct = set(answers)
    sets = [answer for answer in distinct if isinstance(answer, frozenset)]
    return set().union(*sets) if sets else {one for one in distinct if type(one) is not float}


def renamed(answer: Any, names: Mapping[Label, Label]) -> Any:
    if isinstance(answer, frozenset):
        return frozenset(names.get(old, old) for old in answer)
    return names.get(answer, answer)


def from_json(answer: Any) -> Any:
    return frozenset(answer) if isinstance(answer, list) else answer


@dataclass(frozen=True, eq=False)
class Labeled:
    rows: Indices  # In the order in which they were first told.
    task: Task
    codes: Array
    chosen: Sequence[int] = ()  # The rows that a strategy picked. Some may lack a label.

    @classmethod
    def of(
        cls, labels: Mapping[int, Answer], task: type[Task] = Classes, chosen: Sequence[int] = ()
    ) -> Self:
        rows = np.fromiter(labels, np.int64, len(labels))
        return cls(rows, *task.coding(labels.values()), chosen)

    def __post_init__(self) -> None:
        self.rows.flags.writeable = False  # Strategies get it, and caches keep it.

    def __len__(self) -> int:
        return len(self.rows)

    def first(self, count: int) -> Self:
        """Return the labels as they were when there were this many."""
        return type(self)(self.rows[:count], *self.task.within(self.codes[:count]))

    def including(self, classes: Collection[Label]) -> Self:
        """Return the same labels, among classes of which some may have no row."""
        if not classes:
            return self
        task, codes = self.task.coding(self.labels.tolist(), classes)
        return replace(self, task=task, codes=codes)

    def thinned(self, most: int) -> Self:
        """Return about this many of the labels, evenly spaced, with a row of every stratum."""
        if len(self) <= most:
            return self
        firsts = np.unique(self.task.strata(self.codes), return_index=True)[1]
        return self.only(np.union1d(np.arange(0, len(self), -(-len(self) // most)), firsts))

    def earliest(self, most: int) -> Self:
        """Return about this many of the labels: the same share of each stratum, from its start.

        Chosen rows are the hard ones, and make sense only beside the rows that came before them.
        Thinned evenly they would look like noise.
        """
        if len(self) <= most:
            return self
        strata = self.task.strata(self.codes)
        order, counts = np.argsort(strata, kind="stable"), np.bincount(strata)
        places = np.arange(len(self)) - (counts.cumsum() - counts)[strata[order]]
        return self.only(np.sort(order[places * len(self) < most * counts[strata[order]]]))

    def only(self, kept: Indices | Mask | slice) -> Self:
        return type(self)(self.rows[kept], self.task, self.codes[kept])

    @property
    def classes(self) -> Array:
        return self.task.names

    @property
    def labels(self) -> Array:
        return self.task.labels(self.codes)

    @cached_property
    def varies(self) -> bool:
        """Whether two of the labels differ."""
        return bool((self.codes != self.codes[:1]).any())

    @property
    def key(self) -> bytes:
        """What tells these labels from others."""
        return self.rows.tobytes() + self.task.key(self.codes)

    @cached_property
    def targets(self) -> Doubles:
        return self.task.targets(self.codes)

    @property
    def is_random(self) -> Mask:
        """Whether each row is like the pool. A stratum's first may have been sought out."""
        is_random = ~np.isin(self.rows, self.chosen)
        is_random[np.unique(self.task.strata(self.codes), return_index=True)[1]] = False
        return is_random

    @cached_property
    def by_row(self) -> Indices:
        """The order in which models are trained, so that the order of telling does not matter."""
        return np.argsort(self.rows)


def common_prefix(a: Indices, b: Indices) -> int:
    """Return how many leading rows agree. Caches keep that much, and rebuild the rest."""
    size = min(len(a), len(b))
    if a is b or a.tobytes()[: 8 * size] == b.tobytes()[: 8 * size]:
        return size
    return int((a[:size] != b[:size]).argmax())
