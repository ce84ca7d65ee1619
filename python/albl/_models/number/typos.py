"""Numbers that are far likelier to be mistyped than true. The model does without them."""

import numpy as np

from albl.backends.interface import Doubles, Mask

FAR, UNUSUAL = 20.0, 3.0  # A gap, in widths of all the numbers on its other side.
_MOST_SHARE, _FEWEST_OTHERS = 0.05, 5
_SURPRISE = 4.0  # In standard deviations.
_LEAST_SLIP, _MOST_SLIP = 300, 3000  # Around the factor of a wrong unit or decimal mark.


def beyond_a_gap(numbers: Doubles, widths: float) -> Mask:
    """Return whether each is among a few that lie this far from all the rest."""
    ordered, most = np.sort(numbers), max(int(_MOST_SHARE * len(numbers)), 2)
    most = min(most, (len(numbers) - 1) // 4)
    core = ordered[most : len(ordered) - most]
    if np.count_nonzero(np.diff(core)) < _FEWEST_OTHERS - 1:  # As where most numbers are 0.
        return np.zeros(len(numbers), bool)
    low, high = core[0], core[-1]
    for above, below in zip(ordered[len(ordered) - most :], ordered[:most][::-1], strict=True):
        reach = widths * (high - low)
        low, high = below if low - below <= reach else low, above if above - high <= reach else high
    return np.asarray((numbers < low) | (numbers > high))


def worst_slip(numbers: Doubles, expected: Doubles, surprises: Doubles) -> int | None:
    """Return the place of a number that is about a thousand times too large or too small.

    A typo makes its neighbours surprising too, so only the greatest surprises are candidates.
    """
    are_slips = is_slip(numbers, expected) & (surprises > max(_SURPRISE, surprises.max() / 2))
    return int((surprises * are_slips).argmax()) if are_slips.any() else None


def is_slip(numbers: Doubles, expected: Doubles) -> Mask:
    small, large = np.sort(np.abs([numbers, expected]), axis=0)
    is_far = (_LEAST_SLIP * small < large) & (large < _MOST_SLIP * small)
    return np.asarray(is_far & (np.sign(numbers) == np.sign(expected)))
