"""A division of a data set's rows that the user gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, init=False, eq=False)
class Split:
    """Which rows may be asked for, which are tested on, and which are labelled at the start.

    Parameters
    ----------
    pool, test
        Positions in the data set. Rows that are in neither are not used. The pool keeps its order,
        on which a solver such as LIBSVM's depends a little.
    first
        Rows of the pool that are labelled at the start; empty for a cold start. With None, each
        seed draws the protocol's ``first_labels``.
    """

    pool: NDArray[np.intp]
    test: NDArray[np.intp]
    first: NDArray[np.intp] | None

    def __init__(self, pool: ArrayLike, test: ArrayLike, first: ArrayLike | None = None) -> None:
        object.__setattr__(self, "pool", _positions("pool", pool))
        object.__setattr__(self, "test", _positions("test", test))
        object.__setattr__(self, "first", None if first is None else _positions("first", first))
        if not (len(self.pool) and len(self.test)):
            raise ValueError("a Split needs at least one row in pool and one in test")
        if len(both := np.intersect1d(self.pool, self.test)):
            raise ValueError(f"a Split's pool and test overlap: row {both[0]} is in both")
        if self.first is not None and len(outside := np.setdiff1d(self.first, self.pool)):
            raise ValueError(f"a Split's first rows must be in its pool; row {outside[0]} is not")


def _positions(name: str, rows: ArrayLike) -> NDArray[np.intp]:
    given = np.asarray(rows)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        hint = "; numpy.flatnonzero turns a mask into them" * (given.dtype == bool)
        raise ValueError(f"a Split's {name} must be a list of row positions, as integers{hint}")
    positions = given.astype(np.intp)
    distinct, counts = np.unique(positions, return_counts=True)
    if (positions < 0).any():
        raise ValueError(f"a Split's {name} has the negative row {distinct[0]}")
    if (counts > 1).any():
        raise ValueError(f"a Split's {name} has row {distinct[counts.argmax()]} more than once")
    positions.flags.writeable = False
    return positions
