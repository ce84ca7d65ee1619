"""Small formulas that need no kernel. The twins and the layers above use the same ones."""

import numpy as np

from albl.backends.interface import Doubles


def exp4p_probabilities(log_weights: Doubles, p_min: float) -> Doubles:
    weights = np.exp(log_weights - log_weights.max())
    p: Doubles = weights * ((1 - len(weights) * p_min) / weights.sum()) + p_min
    return p


def pick(p: Doubles, uniform: float) -> int:
    """Return the index on which a uniform number falls."""
    totals = p.cumsum()
    return int(totals.searchsorted(uniform * totals[-1], side="right"))
