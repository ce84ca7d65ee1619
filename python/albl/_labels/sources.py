"""Suggestions: cheap labels of unknown worth, by their source. They never change, as a whole."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from albl._labels.labeled import Answer, Label, from_json, names_in, renamed
from albl.backends.interface import Indices

ABSENT = -1
_FEW = 100


@dataclass(frozen=True, eq=False)
class Source:
    labels: tuple[Answer, ...]
    places: NDArray[np.int32]  # Of each row's among those. Rows past its end have none.

    @classmethod
    def empty(cls) -> Self:
        return cls((), np.empty(0, np.int32))

    def at(self, rows: Indices) -> NDArray[np.int32]:
        return places_at(self.places, rows)

    @cached_property
    def rows(self) -> Indices:
        return np.flatnonzero(self.places != ABSENT)

    @cached_property
    def names(self) -> set[Label]:
        return set() if self.labels and type(self.labels[0]) is float else names_in(self.labels)

    def updated(self, suggestions: Mapping[int, Answer | None]) -> Self:
        rows, known = np.fromiter(suggestions, np.int64), dict[Any, int]({None: ABSENT})
        places = np.full(max(len(self.places), rows.max(initial=-1) + 1), ABSENT, np.int32)
        places[: len(self.places)] = self.places
        first = len(self.labels) - 1
        places[rows] = [known.setdefault(one, first + len(known)) for one in suggestions.values()]
        labels = (*self.labels, *list(known)[1:])
        # Numbers are mostly distinct, so tidying each time would cost as much as all rows do.
        are_numbers = type(next(iter(self.labels), None)) is float
        is_tidy = are_numbers and 2 * np.count_nonzero(places != ABSENT) > len(labels) > _FEW
        return type(self)(labels, places) if is_tidy else self._tidied(labels, places)

    def renamed(self, names: Mapping[Label, Label]) -> Self:
        return self._tidied([renamed(label, names) for label in self.labels], self.places)

    def state(self) -> dict[str, Any]:
        places = base64.b64encode(self.places.astype("<i4").tobytes()).decode()
        return {"labels": list(self.labels), "places": places}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        places = np.frombuffer(base64.b64decode(state["places"]), "<i4").astype(np.int32)
        return cls(tuple(map(from_json, state["labels"])), places)

    @classmethod
    def _tidied(cls, labels: Sequence[Any], places: NDArray[np.int32]) -> Self:
        """Merge equal labels, and drop those that no row has."""
        moved, kept = np.full(len(labels) + 1, ABSENT, np.int32), dict[Answer, int]()
        used = np.flatnonzero(np.bincount(places[places != ABSENT]))
        moved[used] = [kept.setdefault(labels[at], len(kept)) for at in used.tolist()]
        return cls(tuple(kept), moved[places])


Sources: TypeAlias = Mapping[str, Source]


def places_at(places: NDArray[np.int32], rows: Indices) -> NDArray[np.int32]:
    if not len(places):
        return np.full(len(rows), ABSENT, np.int32)
    return np.where(rows < len(places), places.take(rows, mode="clip"), ABSENT)


def suggested_names(sources: Sources) -> set[Label]:
    return set().union(*(source.names for source in sources.values()))
