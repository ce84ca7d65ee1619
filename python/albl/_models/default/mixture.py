"""A trained family as a function of rows, and as the plain arrays that a pickled model holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from albl._data.features import Features
from albl._models.default.space import Space
from albl._rbf.cleaning import Cleaning
from albl._rbf.kernel import Rbf
from albl.backends import Backend
from albl.backends.interface import Doubles, Forms, KernelSet, Points

_TILE_ROWS = 4096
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
    guess: Doubles  # Descriptions x outputs: what a row's likeness to each adds to its values.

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

    def values_of(self, features: Features) -> Doubles:
        tiles = (self.values(points)[0] for points in self.tiles(features))
        return np.hstack([np.empty((len(self.intercepts), 0)), *tiles])

    def tiles(self, features: Features) -> Iterator[Points]:
        return (self.space.points(features.tile(part)) for part in features.parts(_TILE_ROWS))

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
        table, vectors, words = (range(*state[name]) for name in _RANGES)
        forms = Forms(*map(state.__getitem__, Forms._fields))
        space = Space(backend, table, scaling, forms, vectors, words, state["places"])
        kernels = KernelSet(*map(state.__getitem__, KernelSet._fields))
        rest = (state[name] for name in ("coefficients", "trust", "intercepts", "guess"))
        return cls(space, state["names"], kernels, centres, *rest)


def state_of(centres: Points) -> dict[str, Any]:
    state: dict[str, Any] = {"centres": centres.dense}
    if (others := centres.sparse) is not None:
        state["sparse_centres"] = [others.data, others.indices, others.indptr, others.shape[1]]
    return state


def points_from(state: dict[str, Any]) -> Points:
    if "sparse_centres" not in state:
        return Points(state["centres"])
    dense, (*arrays, width) = state["centres"], state["sparse_centres"]
    return Points(dense, sparse.csr_array(tuple(arrays), (len(dense), width)))
