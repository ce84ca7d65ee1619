"""The exact minimum over the pool, from cheap lower bounds and a few exact scores.

Bounds differ between backends and processors. Exact scores agree far within the width of a tie,
and a seeded order of the rows breaks ties, so the row that is chosen is the same everywhere.
"""

from collections.abc import Callable

import numpy as np

from albl.backends.interface import Array, Doubles, Indices, Kernels, Mask, Singles

TIE = 1e-9
_TIE_AT_ZERO = 1e-12
_FIRST_ROUND = 24


def lowest(
    kernels: Kernels,
    bounds: Singles,
    exact: Callable[[Indices], Doubles],
    available: Mask,
    seed: int,
    count: int = 1,
) -> Indices:
    """Return the ``count`` available rows of lowest exact score, or all if there are fewer.

    It tightens ``bounds`` for the next call.
    """
    first_round = max(_FIRST_ROUND, 2 * count)
    rows = kernels.shortlist(bounds, available, np.inf, first_round)
    if len(rows) <= count:
        return rows
    scores = exact(rows)
    last = np.sort(scores)[count - 1]
    limit = float(np.nextafter(np.float32(_tied_up_to(last)), np.float32(np.inf)))
    if len(rows) == first_round and bounds[rows].max() <= limit:
        rows = kernels.shortlist(bounds, available, limit, len(bounds))
        scores = exact(rows)
        last = np.sort(scores)[count - 1]
    bounds[rows] = bounds_below(scores)
    is_tied = np.abs(scores - last) <= _tied_up_to(last) - last
    sure, tied = rows[(scores < last) & ~is_tied], rows[is_tied]
    return np.concatenate([sure, tied[np.argsort(_order_keys(tied, seed))[: count - len(sure)]]])


def bounds_below(scores: Doubles) -> Singles:
    return np.nextafter(scores.astype(np.float32), np.float32(-np.inf))


def first_in_order(rows: Indices, seed: int) -> int:
    """Return the first of these rows in a seeded order of the pool, which a hash stands for."""
    return int(rows[0] if len(rows) == 1 else rows[_order_keys(rows, seed).argmin()])


def _order_keys(rows: Indices, seed: int) -> Array:
    keys = rows.astype(np.uint64) + np.uint64(seed % 2**64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        keys *= np.uint64(multiplier)
        keys ^= keys >> np.uint64(31)
    return keys


def _tied_up_to(best: float) -> float:
    return best + TIE * abs(best) + _TIE_AT_ZERO
