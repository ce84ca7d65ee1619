"""From the values of Find's ranking to probabilities.

The labelled rows were chosen for their high values, so they say little about low ones: fitted to
them alone, a curve promises several times the sought rows that are left. The class is rare, so
the unlabelled rows of low value stand in for the labels that are lacking there.
"""

import numpy as np
from scipy import optimize, special

from albl.backends.interface import Doubles, Mask

_LOW_SHARE, _CHANCE_IF_LOW = 0.8, 0.005
_USUAL_SLOPE, _SLOPE_PRIOR, _SHIFT_PRIOR = 1.5, 2.0, 0.01


def log_odds_line(
    held_out: Doubles, is_sought: Mask, unlabelled: Doubles, unlabelled_count: int
) -> tuple[float, float]:
    """Return the slope, which is positive, and the shift. Values are in standard deviations."""
    low = np.sort(unlabelled)[: int(_LOW_SHARE * len(unlabelled))]
    worth = min(unlabelled_count, 50 + 3 * int(is_sought.sum()))  # In labels.
    values = np.append(held_out, low)
    targets = np.append(is_sought, np.full(len(low), _CHANCE_IF_LOW))
    weights = np.append(np.ones(len(held_out)), np.full(len(low), worth / max(len(low), 1)))
    centre = values.mean()
    values -= centre

    def loss(line: Doubles) -> tuple[float, list[float]]:
        steepness, shift = line
        slope = _USUAL_SLOPE * np.exp(steepness)
        log_odds = slope * values + shift
        errors = weights * (special.expit(log_odds) - targets)
        misfit = weights @ (np.logaddexp(0, log_odds) - targets * log_odds)
        return misfit + _SLOPE_PRIOR * steepness**2 + _SHIFT_PRIOR * shift**2, [
            slope * errors @ values + 2 * _SLOPE_PRIOR * steepness,
            errors.sum() + 2 * _SHIFT_PRIOR * shift,
        ]

    steepness, shift = optimize.minimize(loss, [0, 0], jac=True, bounds=[(-8, 8), (None, None)]).x
    slope = _USUAL_SLOPE * np.exp(steepness)
    return float(slope), float(shift - slope * centre)
