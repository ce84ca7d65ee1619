"""How fast each class's chance falls as its score trails the best. See ``docs/method.md``."""

import numpy as np
from scipy.optimize import brentq, minimize

from albl.backends.interface import Doubles, Indices

_USUAL, _PULL_TO_USUAL = 3.5, 4.0
_CAUTION, _BY_LABELS, _FIRST_DOUBT = 0.82, 0.1, 0.25
_USUAL_SCATTER, _SCATTERS, _BY_SCATTER = 0.45, (0.15, 1.0), 0.7
_LEAST_MARGIN, _BY_MARGIN = 0.05, 0.45
_PULL_TO_CHOSEN = 16.0


def chances(scores: Doubles, slopes: Doubles | float) -> Doubles:
    """Return classes x rows. The best score always has the highest chance."""
    odds = np.exp(np.reshape(slopes, (-1, 1)) * _deficits(scores))
    return np.asarray(odds / odds.sum(axis=0))


def likeliest(held_out: Doubles, codes: Indices) -> float:
    """Return the one slope under which the labels are likeliest, with a prior."""
    deficits = _deficits(held_out)
    given = deficits[codes, np.arange(len(codes))].sum()
    usual = np.log(_USUAL + 2 * np.log(len(held_out) / 2))

    def gradient(log: float) -> float:
        odds = np.exp(np.exp(log) * deficits)
        expected = (odds * deficits).sum(axis=0) @ (1 / odds.sum(axis=0))
        return float(np.exp(log) * (given - expected) - _PULL_TO_USUAL * (log - usual))

    return float(np.exp(brentq(gradient, usual - 30, usual + 30)))


def for_pool(slope: float, labels: int, scores: Doubles) -> float:
    """Correct the slope, given the scores of a sample of the pool.

    Chosen labels lie near the boundaries, and flatter the model that they chose. The pool shows the
    rest: margins that are all alike mean classes that lie apart.
    """
    margins = -np.sort(_deficits(scores), axis=0)[-2]
    margin = max(margins.mean(), _LEAST_MARGIN)
    scatter = np.clip(margins.std() / margin, *_SCATTERS) / _USUAL_SCATTER
    by_pool = scatter ** -(_BY_SCATTER * min(labels / 100, 1)) * margin**-_BY_MARGIN
    by_labels = np.clip(labels / len(scores) / 50, 0.02, 4) ** _BY_LABELS
    return float(_CAUTION * by_labels * by_pool * slope)


def bounded(slopes: Doubles, labels: int, scores: Doubles) -> Doubles:
    """Leave the sample's median row some doubt: l labels cannot show errors rarer than 1 in l."""
    most, logs = 1 - _FIRST_DOUBT / (1 + labels / 3), slopes[:, None] * _deficits(scores)

    def excess(factor: float) -> float:
        return float(np.median(1 / np.exp(factor * logs).sum(axis=0)) - most)

    return slopes * brentq(excess, 0, 1) if excess(1) > 0 else slopes


def refined(slopes: Doubles, held_out: Doubles, codes: Indices) -> Doubles:
    """Let rows that were drawn at random move the slopes, together and each on its own."""
    deficits, is_given = _deficits(held_out), np.arange(len(slopes))[:, None] == codes

    def loss(shifts: Doubles) -> tuple[float, Doubles]:
        logs = (slopes * np.exp(shifts[0] + shifts[1:]))[:, None] * deficits
        totals = (odds := np.exp(logs)).sum(axis=0)
        own = ((odds / totals - is_given) * logs).sum(axis=1)
        misfit = np.log(totals).sum() - logs[is_given].sum()
        pull = _PULL_TO_CHOSEN * shifts
        return misfit + pull @ shifts / 2, np.append(own.sum(), own) + pull

    bounds, options = [(-5, 5)] * (len(slopes) + 1), {"ftol": 1e-14, "gtol": 1e-7}
    shifts = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, options=options).x
    return np.asarray(slopes * np.exp(shifts[0] + shifts[1:]))


def _deficits(scores: Doubles) -> Doubles:
    """The best class's is 0, so that under any slopes its odds are 1 and no others overflow."""
    return np.asarray(scores - scores.max(axis=0))
