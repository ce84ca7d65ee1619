"""Finds sentinels, heavy tails and far clusters in a sample, and returns how to draw them in."""

import numpy as np

from albl._rbf.cleaning import Cleaning
from albl.backends.interface import Doubles, Indices

_TIMES_WIDEST, _SHARE_OF_ALL = 3.0, 0.25  # Against the ordinary gaps, a closed one is still plain.
_CLEARLY = 1.001  # Equal gaps must not differ by rounding, whatever the unit.
_ROUNDING = 1e-6  # Gaps that come to less than this share of the values may be float32's errors.
LAST_BITS = 1e-13  # Values that differ by less, relatively, are the same.
_FEW_ROWS = 0.02


def cleaning_for(values: Doubles, columns: Indices, width: int, fence: float) -> Cleaning:
    """``values`` holds the sample's values of these columns. The others are left as they are.

    ``fence`` is in distances from the median within which nine in ten other values lie.
    """
    low, high, bends = np.full(width, -np.inf), np.full(width, np.inf), {}
    ordered = np.sort(values.T)  # A line for each column.
    closed = _closed_gaps(ordered)
    low[columns], high[columns] = _fences(ordered, fence)
    for at in np.flatnonzero(np.isfinite(closed)):
        column = int(columns[at])
        low[column], high[column], knots = _without_gaps(ordered[at], closed[at], fence)
        if knots:
            bends[column] = knots
    return Cleaning(low, high, bends)


def _fences(ordered: Doubles, fence: float) -> tuple[Doubles, Doubles]:
    """Rows at the median do not count, so a rare category is no outlier. A constant has none."""
    size = ordered.shape[1]
    median = ordered[:, size // 2]
    apart = np.sort(np.abs(ordered - median[:, None]))
    differing = np.count_nonzero(apart > LAST_BITS * np.abs(median[:, None]), axis=1)
    reach = fence * apart[np.arange(len(apart)), size - 1 - differing // 10]
    reach[differing == 0] = np.inf
    return median - reach, median + reach


def _closed_gaps(ordered: Doubles) -> Doubles:
    """A gap between neighbouring values is wide if it exceeds all the narrower ones together.

    Those must be at least half of the gaps. Return the width to which each column's wide gaps are
    closed, or infinity if it has none.
    """
    if ordered.shape[1] < 3:
        return np.full(len(ordered), np.inf)
    gaps, lines = np.sort(np.diff(ordered)), np.arange(len(ordered))
    sums, counts = gaps.cumsum(axis=1), (gaps > 0).cumsum(axis=1)
    is_wide = gaps[:, 1:] > sums[:, :-1] * _CLEARLY
    is_wide &= 2 * counts[:, :-1] >= counts[:, -1:]
    is_wide &= sums[:, :-1] > _ROUNDING * np.abs(ordered[:, [ordered.shape[1] // 2]])
    last = is_wide.argmax(axis=1)
    widest = np.where(is_wide.any(axis=1), gaps[lines, last], np.inf)
    return np.asarray(np.maximum(_TIMES_WIDEST * widest, _SHARE_OF_ALL * sums[lines, last]))


def _without_gaps(
    ordered: Doubles, closed: float, fence: float
) -> tuple[float, float, tuple[Doubles, Doubles] | None]:
    """Return one column's fences, and its knots unless clipping is enough."""
    size, gaps = len(ordered), np.diff(ordered)
    wide, middle = np.flatnonzero(gaps > closed), size // 2
    moved = np.concatenate([[0], np.minimum(gaps, closed).cumsum()])
    moved += ordered[middle] - moved[middle]
    (low,), (high,) = _fences(moved[None], fence)
    # Beyond a wide gap, one value or a few rows can all move to one place.
    first, last = 0, size - 1
    for gap in wide.tolist():
        beyond = ordered[: gap + 1] if gap < middle else ordered[gap + 1 :]
        if len(beyond) > _FEW_ROWS * size and beyond[0] != beyond[-1]:
            continue
        if gap < middle:
            first, low = gap + 1, max(low, moved[gap])
        else:
            last, high = min(last, gap), min(high, moved[gap + 1])
    inner = wide[(first <= wide) & (wide < last)]
    if not len(inner):
        return low, high, None
    at = np.unique([first, *inner, *(inner + 1), last])
    reach = high - low  # The knots go on past both fences.
    knots = np.concatenate([[ordered[first] - reach], ordered[at], [ordered[last] + reach]])
    places = np.concatenate([[moved[first] - reach], moved[at], [moved[last] + reach]])
    low, high = np.interp([low, high], places, knots)
    return low, high, (knots, places)
