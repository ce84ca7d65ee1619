"""A trained family as a function of rows, and as the plain arrays that a pickled model holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from albl._data.segment import Segment
from albl._memory import Room
from albl._models.default.hints import Hints
from albl._models.default.space import Space
from albl._rbf.cleaning import Cleaning
from albl._rbf.kernel import Rbf
from albl._rbf.points import points_from, state_of
from albl.backends import Backend
from albl.backends.interface import Doubles, Forms, KernelSet, Points

_RANGES = "table", "vectors", "words"


@dataclass(frozen=True, eq=False)
class Mixture:
    space: Space
    names: Sequence[str]  # Of the members.
    kernels: KernelSet
    centres: Points  # The labelled rows, or some of very many.
    coefficients: Doubles  # Members x centres x outputs.
    trust: Doubles
    intercepts: Doubles
    guess: Doubles  # Columns x outputs: what a row's likeness and hints add to its values.

    def values(self, points: Points, *, is_rough: bool = False) -> tuple[Doubles, Doubles]:
        """Return outputs x rows and, if they are rough, how far off each row's may be."""
        backend = self.space.backend
        sums, errors = backend.kernels.mixture_values(
            self.kernels,
            self.centres,
            self.coefficients,
            self.trust,
            points,
            is_rough,
            backend.threads,
        )
        return self.completed(sums, points), errors * self._size if is_rough else errors

    def completed(self, sums: Doubles, points: Points) -> Doubles:
        """Add to the members' sums what does not depend on a kernel."""
        sums += self.intercepts[:, None]
        if self.guess.size:
            sums += (self.space.read(points, "likeness") @ self.guess).T
        return sums

    def values_of(self, segment: Segment, room: Room | None = None) -> Doubles:
        tiles = (self.values(points)[0] for points in self.space.tiles(segment, room=room))
        return np.hstack([np.empty((len(self.intercepts), 0)), *tiles])

    @cached_property
    def _size(self) -> float:
        """The centres' errors are as good as independent, so they add like a random walk."""
        lengths = np.sqrt(np.einsum("mlc,mlc->mc", self.coefficients, self.coefficients))
        return float((self.trust * self.kernels.factors.sum(axis=1) @ lengths).max())

    def state(self) -> dict[str, Any]:
        """Return arrays, numbers and strings alone. ``docs/formats.md`` describes them."""
        space, scaling = self.space, self.space.scaling
        state = self.kernels._asdict() | space.forms._asdict()
        state |= {name: [vars(space)[name].start, vars(space)[name].stop] for name in _RANGES}
        state |= {name: vars(self)[name] for name in ("coefficients", "trust", "intercepts")}
        state |= {"names": list(self.names), "guess": self.guess, "places": space.places}
        state |= state_of(self.centres)
        if space.hints:
            state["hints"] = space.hints.state()
        if scaling and (cleaning := scaling.cleaning):
            state["scaling"] = [scaling.weights, scaling.origin, scaling.is_sparse]
            state["cleaning"] = [cleaning.low, cleaning.high, cleaning.bends]
        return state

    @classmethod
    def of(cls, state: dict[str, Any], backend: Backend) -> Self:
        scaling, centres = None, points_from(state)
        if "scaling" in state:
            weights, origin, is_sparse = state["scaling"]
            scaling = Rbf(weights, origin, is_sparse, backend, Cleaning(*state["cleaning"]))
        hints = Hints.of(state["hints"]) if "hints" in state else None
        table, vectors, words = (range(*state[name]) for name in _RANGES)
        forms = Forms(*map(state.__getitem__, Forms._fields))
        space = Space(backend, table, scaling, forms, vectors, words, state["places"], hints)
        kernels = KernelSet(*map(state.__getitem__, KernelSet._fields))
        rest = (state[name] for name in ("coefficients", "trust", "intercepts", "guess"))
        return cls(space, state["names"], kernels, centres, *rest)
