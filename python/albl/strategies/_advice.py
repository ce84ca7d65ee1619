"""What a strategy answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from albl._checks import as_rows
from albl.backends.interface import Doubles, Indices, Mask


@dataclass(frozen=True, init=False, eq=False)
class Advice:
    """A sparse distribution over the rows to ask for next.

    Parameters
    ----------
    rows
        Positions in the pool, all of them available.
    probabilities
        One per row, summing to 1. Without them, the rows are equally likely.
    """

    rows: Indices
    probabilities: Doubles

    def __init__(self, rows: ArrayLike, probabilities: ArrayLike | None = None) -> None:
        positions = as_rows(rows, "Advice's rows")
        if not len(positions):
            raise ValueError("Advice needs at least one row")
        shares = np.full(len(positions), 1 / len(positions))
        if probabilities is not None:
            shares = np.array(probabilities, np.float64, ndmin=1)
            if shares.shape != positions.shape:
                raise ValueError(
                    f"Advice has {len(positions)} rows but {shares.size} probabilities"
                )
            if not (shares >= 0).all():
                raise ValueError("Advice's probabilities must not be negative or NaN")
            if abs(shares.sum() - 1) > 1e-4:
                raise ValueError(f"Advice's probabilities must sum to 1, not {shares.sum():g}")
            shares /= shares.sum()
        object.__setattr__(self, "rows", positions)
        object.__setattr__(self, "probabilities", shares)


class Uniform(Advice):
    """Every available row alike. A blend draws from it without listing them."""

    _available: Mask

    def __init__(self, available: Mask) -> None:
        object.__setattr__(self, "_available", available)

    @cached_property
    def rows(self) -> Indices:
        return np.flatnonzero(self._available)

    @cached_property
    def probabilities(self) -> Doubles:
        return np.full(len(self.rows), 1 / len(self.rows))
