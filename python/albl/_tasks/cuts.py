"""Where a tag's value is high enough, and what chance it stands for. See ``docs/method.md``."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from albl.backends.interface import Doubles, Mask

USUAL = 0.33
_STEP, _BINS, _BLUR = 0.01, 100, 0.0235
_PULL_TO_USUAL = 30.0
_CENTRES = (np.arange(_BINS) + 0.5) * _STEP
_CUTS = np.arange(0.1, 0.6, _STEP)
_ABOVE = expit((_CENTRES - _CUTS[:, None]) / _BLUR)
_ERROR, _BEYOND = 0.08, 3.0
_LINE, _PULL_TO_LINE = np.array([1.6, 0.2]), 12.0


def best(held_out: Doubles, has: Mask) -> float:
    """Return the cut of highest micro F1. The values are blurred, so that no single one decides."""
    bins = (held_out / _STEP + 1e-6).astype(np.int64).clip(-1, _BINS - 1)
    every, own = (np.bincount(one[one > 0], minlength=_BINS) for one in (bins, bins[has]))
    total = np.count_nonzero(has) + 1
    scores = 2 * (_ABOVE @ own) / (_ABOVE @ every + total)
    return float(_CUTS[(scores - _PULL_TO_USUAL / total * (_CUTS - USUAL) ** 2).argmax()])


def likeliest(held_out: Doubles, has: Mask) -> Doubles:
    """Return the slope and intercept of the chances, with a prior."""
    odds, has = _log_odds(held_out).ravel(), has.ravel()

    def loss(line: Doubles) -> tuple[float, Doubles]:
        logits, pull = line[0] * odds + line[1], _PULL_TO_LINE * (line - _LINE)
        errors, misfit = expit(logits) - has, np.logaddexp(0, logits).sum() - logits[has].sum()
        return misfit + pull @ (line - _LINE) / 2, np.array([errors @ odds, errors.sum()]) + pull

    bounds, options = [(0.1, None), (None, None)], {"ftol": 1e-14, "gtol": 1e-7}
    return np.asarray(minimize(loss, _LINE, jac=True, bounds=bounds, options=options).x)


def chances(values: Doubles, line: Doubles) -> Doubles:
    return np.asarray(expit(line[0] * _log_odds(values) + line[1]))


def _log_odds(values: Doubles) -> Doubles:
    """A fit to 0 and 1 is nearly a chance already, but for its errors at both ends."""
    inside = values.clip(0, 1)
    return np.asarray(
        np.log((inside + _ERROR) / (1 + _ERROR - inside)) + _BEYOND * (values - inside)
    )
