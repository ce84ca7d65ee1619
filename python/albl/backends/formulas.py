"""Small formulas that need no kernel. The twins and the layers above use the same ones."""

from collections.abc import Iterator

import numpy as np

from albl.backends.interface import Array, Doubles


def exp4p_probabilities(log_weights: Doubles, p_min: float) -> Doubles:
    weights = np.exp(log_weights - log_weights.max())
    p: Doubles = weights * ((1 - len(weights) * p_min) / weights.sum()) + p_min
    return p


def pick(p: Doubles, uniform: float) -> int:
    """Return the index on which a uniform number falls."""
    totals = p.cumsum()
    return int(totals.searchsorted(uniform * totals[-1], side="right"))


def pairs_by_first(classes: int) -> Iterator[tuple[int, slice]]:
    """Yield each class with the lines of its pairs with the later classes."""
    begin = 0
    for first in range(classes - 1):
        yield first, slice(begin, begin := begin + classes - 1 - first)


def pair_values(cells: Array, weights: Array, own_class: Array) -> Array:
    """Return the one-vs-one sums, a line per pair, from kernel values of columns x rows."""
    classes = weights.shape[1] + 1
    against = np.empty((classes, classes - 1, cells.shape[1]), cells.dtype)
    for own in range(classes):
        members = np.flatnonzero(own_class == own)
        np.matmul(weights[members].T, cells[members], out=against[own])
    first, second = np.triu_indices(classes, 1)
    values: Array = against[first, second - 1] + against[second, first]
    return values
