"""The X of a pool with further rows: what the user would get by joining the two."""

from typing import Any

import pandas as pd
from pandas.api import types
from scipy import sparse

from albl._data import frames
from albl._data.features import as_matrix
from albl._data.given import as_frame, with_hours
from albl._data.pool import Pool
from albl._data.tiled import Tiled, stacked


def joined(pool: Pool, X: Any) -> Any:
    """Return the pool's rows and then those of X, or say why they do not belong together."""
    if isinstance(pool.given, pd.DataFrame):
        return _joined_frames(pool, as_frame(X, pool.given.columns if pool.encoder else ()))
    if pool.features.is_remote and not sparse.issparse(X):
        rows = as_matrix(frames.numbers(X))  # The workers will check the values.
        pool.check_shape(X, rows.shape[1])
    else:
        rows = pool.new_rows(X).features.data
    if pool.features.is_sparse:
        return sparse.vstack([pool.raw, sparse.csr_array(rows[:])], format="csr")
    rows = rows.toarray() if sparse.issparse(rows) else rows
    if isinstance(pool.raw, Tiled):
        return pool.raw.followed_by(rows)
    return stacked([pool.raw], rows, pool.row_shape)


def _joined_frames(pool: Pool, X: Any) -> pd.DataFrame:
    old = pool.given
    if not isinstance(X, pd.DataFrame):
        features = pool.new_rows(X).features
        values = features.data.toarray() if features.is_sparse else features.data
        X = pd.DataFrame(values, columns=old.columns)
    if unknown := [name for name in X.columns if name not in old.columns]:
        raise ValueError(f"the rows have a column {unknown[0]!r}, which the pool lacks")
    X = frames.aligned(X, old)
    if X.shape[1] != old.shape[1]:
        raise ValueError(f"several columns are called {X.columns[X.columns.duplicated()][0]!r}")
    if not len(X):
        return old
    if pool.encoder:
        pool.encoder.transform(X)  # It names a cell that does not fit its column's kind.
    columns = [_joined_column(old.iloc[:, at], X.iloc[:, at]) for at in range(old.shape[1])]
    frame = pd.concat(columns, axis=1).set_axis(old.columns, axis=1)
    frame.attrs = dict(old.attrs)
    return frame


def _joined_column(old: pd.Series, new: pd.Series) -> pd.Series:
    """Keep the column's type, so that one odd cell cannot change how all of it is read."""
    if isinstance(old.dtype, pd.CategoricalDtype):
        unseen = pd.Index(new.dropna().astype(object).unique()).difference(old.cat.categories)
        old = old.cat.add_categories(unseen)
        new = new.astype(object).astype(old.dtype)
    elif new.dtype != old.dtype:
        try:
            old, new = _of_one_type(old, new)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"column {old.name!r} holds {old.dtype} in the pool, and the new rows' "
                f"{new.dtype} does not fit: {error}"
            ) from error
    return pd.concat([old, new], ignore_index=True)


def _of_one_type(old: pd.Series, new: pd.Series) -> tuple[pd.Series, pd.Series]:
    if types.is_datetime64_any_dtype(old):
        if not types.is_datetime64_any_dtype(new):
            new = pd.to_datetime(new, format="ISO8601")
        old, new = with_hours(old), with_hours(new)
        return old, new.astype(old.dtype) if new.dt.tz or not old.dt.tz else _local(new, old)
    if types.is_timedelta64_dtype(old):
        return old, pd.to_timedelta(new.astype(object))
    if not types.is_numeric_dtype(old):
        return old, new.astype(object)
    if new.dtype.kind in "mM":
        raise TypeError("times are not numbers")
    new = pd.to_numeric(new.astype(object) if not types.is_numeric_dtype(new) else new)
    if types.is_bool_dtype(old) != types.is_bool_dtype(new) or new.dtype == object:
        return old.astype(float), new.astype(float)  # pandas would make objects of the two.
    return old, new


def _local(times: pd.Series, like: pd.Series) -> pd.Series:
    return times.dt.tz_localize(like.dt.tz)
