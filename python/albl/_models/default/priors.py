"""What a family knows before any label: descriptions of the classes, and suggestions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from albl._data.features import slices
from albl._labels.labeled import Label, Labeled
from albl._models.default.members import Distance, Member
from albl._models.default.space import Space
from albl._models.guesses import Beliefs, source_trust
from albl._tasks import Task
from albl._tasks.classes import Classes
from albl.backends.interface import Doubles, Points

if TYPE_CHECKING:
    from albl._models.default.students import Taught

_GAMMA, _AMPLITUDE = 0.25, 1.0  # Of the kernel on the hints, which is nearly linear.
_FOR_UNNAMED = 0.3


@dataclass(frozen=True, eq=False)
class Priors:
    """``described`` holds the label of each description whose place the space knows."""

    space: Space
    described: Sequence[Label] = ()
    is_vague: bool = False
    taught: "Taught | None" = None

    def __bool__(self) -> bool:
        return bool(self.described or self.taught)

    @cached_property
    def beliefs(self) -> Beliefs:
        beliefs = Beliefs(bool(self.described), self.is_vague)
        return beliefs._replace(regularities=self.taught.regularities) if self.taught else beliefs

    @cached_property
    def blocks(self) -> list[range]:
        """Where each guess's columns lie among a point's."""
        likeness, width = self.space.columns["likeness"], getattr(self.space.hints, "width", 1)
        described, hints = likeness[: len(self.described)], likeness[len(self.described) :]
        return [described] * bool(described) + [hints[at] for at in slices(len(hints), width)]

    @property
    def names(self) -> list[Label]:
        """The classes or tags of which a source's guesses, and those beside them, speak."""
        return [*self.described, *self.taught.task.names.tolist()] if self.taught else []

    def maps(self, task: Task) -> list[Doubles]:
        """Return, for each guess, what its columns add to the outputs."""
        names = [self.described] * bool(self.described)
        if self.taught:
            names += [self.taught.task.names.tolist()] * (len(self.blocks) - len(names))
        return list(map(task.targets_of_hints, names))

    def guesses(self, points: Points, maps: list[Doubles]) -> Doubles:
        """Return guesses x rows x outputs."""
        pairs = zip(self.blocks, maps, strict=True)
        return np.array([points.dense[:, at.start : at.stop] @ one for at, one in pairs])

    def guess(self, task: Task, factors: Doubles) -> Doubles:
        """Return what all the guesses' columns add to the outputs, with these factors."""
        parts = [factor * one for factor, one in zip(factors, self.maps(task), strict=True)]
        return np.vstack(parts) if parts else np.empty((0, 0))

    def trust(self, factors: Doubles) -> Doubles:
        """Return each source's, from the factors on all guesses."""
        return source_trust(factors[bool(self.described) :])

    def first_shift(self, labeled: Labeled) -> Doubles | float:
        """Before any label, a row of which no source says anything has a class that none names."""
        if not (self.taught and isinstance(labeled.task, Classes)):
            return 0.0
        unnamed = {*labeled.classes.tolist()} - {*self.names}
        if not unnamed:
            return 0.0
        return np.asarray(_FOR_UNNAMED * labeled.task.targets_of_hints(sorted(unnamed)).mean(0))

    def with_confusions(self, members: list[Member]) -> list[Member]:
        """Add a copy of each member that also learns what each source's every name goes with."""
        if not self.taught:
            return members
        blocks = self.blocks[bool(self.described) :]
        terms = {(Distance(at), _GAMMA): 2 * _AMPLITUDE / len(blocks) for at in blocks}
        odds = float(np.exp(min(self.beliefs.log_odds.max(), 0)))
        return members + [
            one._replace(
                name=f"{one.name} and sources", terms=one.terms | terms, prior=odds * one.prior
            )
            for one in members
        ]
