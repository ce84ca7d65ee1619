"""Ranking and sampling, as several baselines need them."""

from typing import Any

import numpy as np

from albl.backends.interface import Indices

_ROWS_AT_ONCE = 2**14
_TIED_DIGITS = 11  # Backends, and a cache that was rebuilt, differ in the last bits.


def highest(scores: Any, count: int, rng: np.random.Generator) -> Indices:
    """Return the places of the highest scores, highest first.

    Chance breaks ties: by position, a pool that is sorted by class would be read class by class.
    """
    scores = np.nan_to_num(scores)
    scores = np.round(scores / (np.abs(scores).max() or 1), _TIED_DIGITS)
    best = rng.permutation(np.flatnonzero(scores >= np.partition(scores, -count)[-count]))
    return best[np.argsort(-scores[best], kind="stable")[:count]]


def in_parts(rows: Indices) -> list[Indices]:
    return np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))


def at_most(count: int, rows: Indices, rng: np.random.Generator) -> Indices:
    return rows if len(rows) <= count else np.sort(rng.choice(rows, count, replace=False))
