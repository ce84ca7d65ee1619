"""A data set's sources of suggestions, and the runs that measure them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl.experiments._labels import labels_in, names_in

WITH = " + "  # Joins a strategy's name and those of its sources.


class Source(NamedTuple):
    """Each row's suggestion, as a position among the ``distinct`` ones, or -1."""

    distinct: list[Any]
    codes: NDArray[np.int32]

    def labels(self, rows: Any) -> NDArray[Any]:
        return np.asarray(np.fromiter([*self.distinct, None], object)[self.codes[rows]])


def sources_in(suggested: Any, n_rows: int, task: str, names: list[Any]) -> dict[str, Source]:
    """Check a mapping from a source's name to its suggestion for each row, or None."""
    if suggested is None:
        return {}
    if not isinstance(suggested, Mapping):
        raise ValueError("suggestions go in a dictionary, as in (X, y, {'rules': suggestions})")
    sources = {}
    for name, given in suggested.items():
        try:
            sources[str(name)] = _source(given, n_rows, task, names)
        except ValueError as error:
            raise ValueError(f"source {name!r}: {error}") from None
    return sources


def _source(given: Any, n_rows: int, task: str, names: list[Any]) -> Source:
    codes, distinct = pd.factorize(np.fromiter(labels_in(given, n_rows, task), object))
    if not len(distinct):
        raise ValueError("it has no suggestion")
    if unknown := set(names_in(distinct, task)).difference(names):
        raise ValueError(f"no row has the label {min(unknown)!r}; suggest None in its place")
    return Source(distinct.tolist(), codes.astype(np.int32))


def choices(sources: Mapping[str, Source]) -> list[dict[str, Source]]:
    """Return the sources of each run of a strategy: none, each alone, and all together."""
    each = [{name: source} for name, source in sources.items()]
    return [{}, *each, *[dict(sources)] * (len(each) > 1)]


def with_sources(strategies: Iterable[str]) -> dict[str, tuple[str, Collection[str]]]:
    """Return for each name such as "auto + rules" the strategy that ran alone, and the sources."""
    parts = {name: str(name).split(WITH) for name in strategies}
    return {
        name: (alone, more) for name, (alone, *more) in parts.items() if more and alone in parts
    }
