"""The first step of a project's model. Pickled models name this module and its class."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.base import BaseEstimator, TransformerMixin

from albl._data.given import as_frame
from albl.labeling.pools import as_written, new_pool
from albl.tables.kinds import Column
from albl.tables.spelling import fold
from albl.tables.table import Table


class RowReader(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Read rows as `albl predict` reads a file: by column name, in the project's styles.

    It takes a DataFrame or a list of dictionaries, or a list of cells if there is one column.

    Parameters
    ----------
    columns
        The columns that the model learns from.
    medians
        What stands in for a missing number.
    """

    def __init__(self, columns: list[Column], medians: dict[str, float]) -> None:
        self.columns, self.medians = columns, medians

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: object = None) -> Self:
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        frame = self._frame(X)
        names = {fold(str(name)): name for name in frame.columns}
        cells = {}
        for column in self.columns:
            if fold(column.name) not in names:
                raise ValueError(f"the rows lack the column {column.name!r}")
            cells[column.name] = [_text(value, column) for value in frame[names[fold(column.name)]]]
        table = Table("X", pd.DataFrame(cells, range(1, len(frame) + 1), dtype=object))
        rows = new_pool(table, self.columns, as_written(table, self.columns))
        table.log_notes()
        return rows.fillna(self.medians)

    def _frame(self, X: Any) -> pd.DataFrame:
        if isinstance(X, str | Mapping):
            raise ValueError("X must hold rows: put a single one in a list")
        if hasattr(X, "to_pandas"):
            X = as_frame(X)
        if isinstance(X, pd.DataFrame):
            return X
        rows = list(X)
        if rows and all(isinstance(row, Mapping) for row in rows):
            return pd.DataFrame(rows, dtype=object)
        if len(self.columns) == 1 and (self.columns[0].kind == "vector" or np.ndim(rows) == 1):
            return pd.DataFrame({self.columns[0].name: rows}, dtype=object)
        names = ", ".join(repr(column.name) for column in self.columns)
        raise ValueError(f"X must be a DataFrame, or a list of dictionaries, with {names}")


def _text(value: Any, column: Column) -> str:
    """Spell a value as the project's files do."""
    if column.kind == "vector" and isinstance(value, np.ndarray | list | tuple):
        return str(np.ravel(value).tolist())
    if pd.isna(value) is True:
        return ""
    if column.kind == "number" and column.style[0] == "," and types.is_number(value):
        return str(value).replace(".", ",")
    return str(value).strip()
