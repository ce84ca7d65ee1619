"""The exact minimum over many rows, from cheap lower bounds and a few exact scores.

Bounds differ between backends and processors. Exact scores agree far within the width of a tie,
and a seeded order of the rows breaks ties, so the row that is chosen is the same everywhere.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from albl._data.features import slices
from albl.backends.interface import Array, Doubles, Indices, Kernels, Mask, Singles

TIE = 1e-9
_TIE_AT_ZERO = 1e-12
_FIRST_ROUND = 24
_ROWS_AT_ONCE = 2**14


def contenders(
    kernels: Kernels,
    bounds: Singles,
    exact: Callable[[Indices], Doubles],
    available: Mask,
    count: int,
) -> tuple[Indices, Doubles]:
    """Return available rows among which the ``count`` lowest are sure to be, and their scores.

    It tightens ``bounds`` for the next call.
    """
    first_round = max(_FIRST_ROUND, 2 * count)
    rows = kernels.shortlist(bounds, available, np.inf, first_round)
    scores = exact(rows)
    if len(rows) == first_round:
        last = np.sort(scores)[count - 1]
        limit = float(np.nextafter(np.float32(tied_up_to(last)), np.float32(np.inf)))
        if bounds[rows].max() <= limit:
            rows = kernels.shortlist(bounds, available, limit, len(bounds))
            scores = exact(rows)
    bounds[rows] = bounds_below(scores)
    return rows, scores


def best(rows: Indices, scores: Doubles, count: int, seed: int) -> tuple[Indices, Doubles]:
    """Return the ``count`` rows of lowest score, lowest first. Segments' results merge by this."""
    if 0 < count < len(rows):
        is_close = scores <= _last_tied(scores, count)
        rows, scores = rows[is_close], scores[is_close]
    if len(rows) == 1:
        return rows[:count], scores[:count]
    order = np.argsort(scores)
    rows, scores = rows[order], scores[order]
    if not (is_higher := scores[1:] > tied_up_to(scores[:-1])).all():
        order = np.lexsort([order_keys(rows, seed), np.append(0, is_higher.cumsum())])
        rows, scores = rows[order], scores[order]
    return rows[:count], scores[:count]


def _last_tied(scores: Doubles, count: int) -> Any:
    return tied_up_to(scores.min() if count == 1 else np.partition(scores, count - 1)[count - 1])


def among_best(rows: Indices, scores: Doubles, count: int, seed: int) -> Indices:
    """Return the rows of ``best`` in any order, which spares the sorting unless the last ties."""
    if count >= len(rows):
        return rows
    is_close = scores <= _last_tied(scores, count)
    is_tied = np.count_nonzero(is_close) > count
    return best(rows, scores, count, seed)[0] if is_tied else rows[is_close]


def is_among(rows: Indices, ordered: Indices) -> Mask:
    """``np.isin`` for sorted rows, in a tenth of its time."""
    found = ordered.take(ordered.searchsorted(rows), mode="clip") if len(ordered) else -1
    return np.equal(found, rows)


def in_batches(score: Callable[[Indices], Array], rows: Indices) -> Doubles:
    """Score rows a few thousand at a time, so that no copy of many is made."""
    parts = (score(rows[part]) for part in slices(len(rows), _ROWS_AT_ONCE))
    return np.concatenate([np.empty(0), *parts])


def bounds_below(scores: Doubles) -> Singles:
    return np.nextafter(scores.astype(np.float32), np.float32(-np.inf))


def first_in_order(rows: Indices, seed: int) -> int:
    """Return the first of these rows in a seeded order of the pool, which a hash stands for."""
    return int(rows[0] if len(rows) == 1 else rows[order_keys(rows, seed).argmin()])


def order_keys(rows: Indices, seed: int) -> Array:
    keys = rows.astype(np.uint64) + np.uint64(seed % 2**64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        keys *= np.uint64(multiplier)
        keys ^= keys >> np.uint64(31)
    return keys


def tied_up_to(score: Any) -> Any:
    return score + TIE * abs(score) + _TIE_AT_ZERO
