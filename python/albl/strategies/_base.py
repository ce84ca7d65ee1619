"""What a strategy sees, and what it answers."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from albl._checks import as_rows, read_only
from albl._engine.engine import Engine
from albl._engine.ledger import Askable
from albl.backends.interface import Array, Doubles, Indices, Mask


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


class PoolView:
    """A read-only view of the learner, which holds for one call of ``advise``."""

    def __init__(self, engine: Engine, askable: Askable, rng: np.random.Generator) -> None:
        self._engine, self._askable, self._rng = engine, askable, rng

    @property
    def X(self) -> Any:
        """The pool: the DataFrame, or else an array or a CSR array."""
        pool = self._engine.pool
        if isinstance(pool.raw, pd.DataFrame):
            return pool.raw.copy(deep=False)
        if not pool.features.is_sparse:
            return read_only(pool.raw)
        view = pool.features.tile(slice(0, pool.size))
        view.data, view.indices = read_only(view.data), read_only(view.indices)
        return view

    @property
    def labeled(self) -> Indices:
        """The labelled rows, in the order in which they were told."""
        return read_only(self._engine.labeled.rows)

    @property
    def labels(self) -> Array:
        """The labels of ``labeled``."""
        return read_only(self._engine.labeled.labels)

    @property
    def available(self) -> Mask:
        """Whether each row may be advised. At least one may."""
        return read_only(self._askable.mask)

    @property
    def model(self) -> Any:
        """The current model, as a fitted scikit-learn estimator."""
        return self._engine.fitted.standalone

    @property
    def margins(self) -> Doubles:
        """Each row's distance from the decision boundary; computed when first read."""
        return self._engine.fitted.pool_margins

    @property
    def rng(self) -> np.random.Generator:
        """The learner's generator. Draw from it, and runs can be repeated and resumed."""
        return self._rng


class Strategy(Protocol):
    def advise(self, pool: PoolView) -> Advice:
        """Say which row to ask for. Called at most once per new question, and with a model.

        ``Auto`` calls only the expert that it has drawn.
        """
