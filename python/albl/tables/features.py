"""Features for a DataFrame of numbers, dates, categories and text.

Columns are scaled so that Euclidean distance weighs them alike: two random rows differ by
about 2, squared, in a number, and by 2 in a category where they disagree.
"""

import logging
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from albl._data.given import TEXT_COLUMNS, as_frame, with_hours
from albl.tables.dates import DAY_FIRST, MONTH_FIRST, YEAR_FIRST
from albl.tables.kinds import Column, convert, guess_column
from albl.tables.percent import magnitude, other_unit
from albl.tables.text import TextFeatures
from albl.tables.values import best_readings, is_number
from albl.tables.vectors import vector_width
from albl.tables.vocabulary import Categories

_MOST_DENSE_COLUMNS = 256
_FARTHEST = 6.0  # In standard deviations. One wild cell must not hide the rest of its row.
_DWARFED = 1e-4


def make_transformer(frame: pd.DataFrame) -> "TableFeatures":
    """Return an unfitted transformer for frames with the columns of this one."""
    columns = column_kinds(frame)
    used = {name: column for name, column in columns.items() if column.kind != "unused"}
    if not used:
        raise ValueError("no column is left to learn from: each is empty or looks like an id")
    for name in (name for name, column in used.items() if column.style == DAY_FIRST):
        if len(best_readings(texts_of(frame[name]), "date", [DAY_FIRST, MONTH_FIRST])) > 1:
            logging.getLogger("albl").warning(
                "note: column %r is read day first, though the month could come first; "
                "convert it with pandas.to_datetime to say which",
                name,
            )
    return TableFeatures(used)


def column_kinds(frame: pd.DataFrame) -> dict[Any, Column]:
    """Return how each column is read, by its label in the frame."""
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"several columns are called {repeated!r}")
    text = frame.attrs.get(TEXT_COLUMNS, ())
    return {
        name: Column(str(name), "text") if name in text else _column(str(name), frame[name])
        for name in frame.columns
    }


def _column(name: str, values: pd.Series) -> Column:
    values = values.infer_objects()
    if values.dtype.kind == "m":
        return Column(name, "number", ".¤")
    if types.is_numeric_dtype(values):
        return Column(name, "number", ".¤", largest=magnitude(values))
    if types.is_datetime64_any_dtype(values):
        return Column(name, "date", YEAR_FIRST)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return Column(name, "category")
    if width := vector_width(values):
        return Column(name, "vector", str(width))
    return guess_column(name, texts_of(values))


class TableFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Scale numbers and dates, encode categories one-hot, and weigh text by TF-IDF.

    Parameters
    ----------
    columns
        How to read each column, by its label in the frame. Other columns are left out.
    """

    def __init__(self, columns: dict[Any, Column]) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> Any:
        inputs = self._inputs(X)
        self.encoders_ = [_encoder(kind) for kind, _ in inputs]
        pairs = zip(self.encoders_, inputs, strict=True)
        blocks = [encoder.fit_transform(values) for encoder, (_, values) in pairs]
        kinds, widths = [kind for kind, _ in inputs], [block.shape[1] for block in blocks]
        *_, start = edges = np.cumsum([0, *widths[: kinds.count("text")]]).tolist()
        texts = [name for name, column in self.columns.items() if column.kind == "text"]
        self.texts_ = dict(zip(texts, map(slice, edges, edges[1:]), strict=True))
        count = widths[kinds.index("number")] if "number" in kinds else 0
        self.numbers_ = slice(start, start + count)  # The features that are standardised.
        return self._join(inputs, blocks)

    def transform(self, X: pd.DataFrame) -> Any:
        inputs = self._inputs(X, is_later=True)
        pairs = zip(self.encoders_, inputs, strict=True)
        return self._join(inputs, [encoder.transform(values) for encoder, (_, values) in pairs])

    def _inputs(self, X: pd.DataFrame, is_later: bool = False) -> list[tuple[str, Any]]:
        """Return what each encoder takes: all numbers, all categories, and each text."""
        if not isinstance(X := as_frame(X, self.columns), pd.DataFrame):
            raise ValueError(f"rows must be a DataFrame like the pool, not {type(X).__name__}")
        numbers, categories, inputs = [], [], list[tuple[str, Any]]()
        for name, column in self.columns.items():
            if name not in X.columns:
                raise ValueError(f"the rows lack the column {name!r}")
            if column.kind == "number":
                numbers.append(_numbers(X[name], column))
                if is_later:
                    _check_unit(X[name], numbers[-1], column)
            elif column.kind == "date":
                numbers += _date_parts(X[name], column)
            elif column.kind == "category":
                categories.append(convert(texts_of(X[name]), column).to_numpy(dtype=object))
            else:
                inputs.append(("text", texts_of(X[name]).tolist()))
        for kind, arrays in (("number", numbers), ("category", categories)):
            if arrays:
                inputs.append((kind, np.column_stack(arrays)))
        return inputs

    def _join(self, inputs: list[tuple[str, Any]], blocks: list[Any]) -> Any:
        kinds = [kind for kind, _ in inputs]
        # Any two texts are almost equally far apart, so the short columns would drown what little
        # they share. This is for other estimators: the default model weighs texts by the labels.
        text_weight = max(1, 4 * (len(self.columns) - kinds.count("text"))) ** 0.5
        for position, kind in enumerate(kinds):
            if kind == "number":
                blocks[position] = blocks[position].clip(-_FARTHEST, _FARTHEST)
            elif kind == "text":
                blocks[position] = blocks[position] * text_weight
        if "text" in kinds or sum(b.shape[1] for b in blocks if sparse.issparse(b)) > (
            _MOST_DENSE_COLUMNS
        ):
            return sparse.hstack([sparse.csr_matrix(b) for b in blocks], "csr", np.float32)
        dense = [b.toarray() if sparse.issparse(b) else b for b in blocks]
        return np.hstack(dense, dtype=np.float32)


class _Standardiser(StandardScaler):  # type: ignore[misc]
    """Where a sentinel dwarfs a column's other values, it centres on their median.

    Around the mean, float32 would round them all to one number.
    """

    def fit(self, X: Any, y: object = None, sample_weight: object = None) -> Self:
        super().fit(X)
        low, median, high = np.quantile(X, [0.25, 0.5, 0.75], axis=0)
        is_dwarfed = (high - low < _DWARFED * self.scale_) & (np.abs(X).max(axis=0) > 1 / _DWARFED)
        self.mean_ = np.where(is_dwarfed, median, self.mean_)  # type: ignore[has-type]
        return self


def _encoder(kind: str) -> Any:
    if kind == "number":
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        return make_pipeline(imputer, _Standardiser()).set_output(transform="default")
    return Categories() if kind == "category" else TextFeatures()


def texts_of(values: pd.Series) -> pd.Series:
    texts = [
        "" if absent else str(v).strip() for v, absent in zip(values, values.isna(), strict=True)
    ]
    return pd.Series(texts, dtype=object)


def _numbers(values: pd.Series, column: Column) -> NDArray[np.float64]:
    values = values.infer_objects()
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    elif not types.is_numeric_dtype(values):
        texts = texts_of(values.replace({True: 1, False: 0}))
        values = convert(texts, column)
        lost = texts[values.isna().to_numpy()]
        if len(lost := lost[lost.map(is_number).astype(bool)]) > values.count():
            logging.getLogger("albl").warning(
                "note: column %r: numbers such as %r are not written as in the pool, and count as "
                "empty; convert them first",
                *(column.name, lost.iloc[0]),
            )
    numbers: NDArray[np.float64] = values.to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(numbers).any():
        raise ValueError(f"column {column.name!r} holds infinity")
    return numbers.clip(-1e100, 1e100)  # Their squares must stay finite.


def _check_unit(values: pd.Series, numbers: NDArray[np.float64], column: Column) -> None:
    is_plain = types.is_numeric_dtype(values) and not column.style.endswith("%")
    if is_plain or not column.largest:
        return
    if odd := other_unit(values, pd.Series(numbers), column.style, column.largest):
        at, cause = odd
        raise ValueError(f"{str(values.iloc[at])!r} in column {column.name!r} {cause}")


def _date_parts(values: pd.Series, column: Column) -> list[NDArray[np.float64]]:
    """Return the time in years, whether it is a weekend, and the time of day."""
    if not types.is_datetime64_any_dtype(values):
        values = convert(texts_of(values), column)
    dates = with_hours(values).dt
    weekend = (dates.day_of_week >= 5).astype(float).where(values.notna())
    parts = (dates.year + dates.day_of_year / 366, weekend, dates.hour + dates.minute / 60)
    return [part.to_numpy(dtype=float, na_value=np.nan) for part in parts]
