"""Numbers that are far likelier to be mistyped than true. The model does without them."""

import numpy as np

from albl.backends.interface import Doubles, Mask

_FAR, _UNUSUAL = 20.0, 3.0  # A gap, in widths of all the numbers on its other side.
_MOST_SHARE, _FEWEST_OTHERS = 0.05, 3
_SLIP, _TOLERANCE = 1000, 3  # The factor of a wrong unit or decimal mark, and how near to it.
_TINY = 100


def far(numbers: Doubles) -> Mask:
    """Return whether each is so far from the rest that no model need be asked."""
    return _beyond_a_gap(numbers, _FAR)


def out_of_scale(numbers: Doubles) -> Mask:
    """Return whether each stands apart, and would not at a thousandth or a thousand times."""
    sizes = np.abs(numbers)
    if not sizes.any():
        return np.zeros(len(numbers), bool)
    small = np.sort(sizes[sizes > 0])[(np.count_nonzero(sizes) + 5) // 10]
    is_huge = _beyond_a_gap(numbers, _UNUSUAL) & (sizes > _SLIP * small)
    return np.asarray(is_huge | ((sizes > 0) & (_TINY * sizes < small)))


def worst_slip(numbers: Doubles, expected: Doubles, surprises: Doubles, least: float) -> int | None:
    """Return the place of a surprising number that looks a thousand times too large or too small.

    A typo makes its neighbours surprising too, so only the greatest surprises are candidates.
    """
    if not (is_surprising := surprises > max(least, surprises.max() / 2)).any():
        return None
    small, large = np.sort(np.abs([numbers, expected]), axis=0)
    is_slip = (_SLIP / _TOLERANCE * small < large) & (large < _SLIP * _TOLERANCE * small)
    is_slip &= np.sign(numbers) == np.sign(expected)
    is_slip = (is_slip | out_of_scale(numbers)) & is_surprising
    return int((surprises * is_slip).argmax()) if is_slip.any() else None


def _beyond_a_gap(numbers: Doubles, widths: float) -> Mask:
    """Only a few can be. Where most numbers are the same, as 0, none is."""
    ordered, most = np.sort(numbers), max(int(_MOST_SHARE * len(numbers)), 2)
    most = min(most, (len(numbers) - 1) // 4)
    core = ordered[most : len(ordered) - most]
    low, high = core[0], core[-1]
    is_plain = ordered[-1] - ordered[0] <= widths * (high - low)
    if is_plain or np.count_nonzero(core != core[len(core) // 2]) < _FEWEST_OTHERS:
        return np.zeros(len(numbers), bool)
    for above, below in zip(ordered[len(ordered) - most :], ordered[:most][::-1], strict=True):
        reach = widths * (high - low)
        low, high = below if low - below <= reach else low, above if above - high <= reach else high
    return np.asarray((numbers < low) | (numbers > high))
