"""A copy of the labelled rows, so that a model can be fitted again without the pool."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
from sklearn.pipeline import make_pipeline

from albl._data.features import Matrix
from albl._data.pool import Pool
from albl.backends.interface import Indices


@dataclass(frozen=True, eq=False)
class Examples:
    numbers: Matrix  # The rows' features, in float64.
    transformer: Any  # What makes features of raw rows, if they are no matrix of numbers.
    names: pd.Index | None  # Of the columns, if the raw rows are a frame of numbers.

    @classmethod
    def of(cls, pool: Pool, rows: Indices) -> Self:
        is_named = pool.encoder is None and isinstance(pool.raw, pd.DataFrame)
        names = pool.raw.columns if is_named else None
        return cls(pool.features.take(rows), pool.transformer, names)

    def inputs(self, order: Indices) -> Any:
        """Return the features in this order, as the estimator after the transformer gets them."""
        numbers = self.numbers[order]
        return numbers if self.names is None else pd.DataFrame(numbers, columns=self.names)

    def for_raw_rows(self, fitted: Any) -> Any:
        """Return an estimator that was fitted on ``inputs`` as one that takes raw rows."""
        return make_pipeline(self.transformer, fitted) if self.transformer else fitted
