"""The tables and texts of other libraries as DataFrames, and back.

Such a frame notes in its attrs what it was made from, which follows it through slices and pickles.
"""

import importlib
import os
from collections.abc import Collection
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

TEXT_COLUMNS = "albl.text"  # In attrs: the columns that are known to be text.
_FORM = "albl.form"
_TABLES = ("polars", "pyarrow")


def as_frame(X: Any, columns: Collection[Any] = ()) -> Any:
    """Return a polars or Arrow table, or a sequence of texts or paths, as a DataFrame.

    Anything else comes back as it is. If `columns` has one name, a sequence's column gets it.
    """
    library = type(X).__module__.partition(".")[0]
    if library in _TABLES and len(getattr(X, "shape", ())) == 2:
        if library == "polars":  # Neither Arrow nor pandas has integers of 128 bits.
            wide = [name for name, kind in X.schema.items() if str(kind) in ("Int128", "UInt128")]
            X = X.cast(dict.fromkeys(wide, float))
        if library == "pyarrow" or find_spec("pyarrow"):
            frame = X.to_pandas(date_as_object=False)
        else:
            frame = pd.DataFrame(X.to_dict(as_series=False))
        frame.attrs[_FORM] = library
        return frame
    cells = _texts_or_paths(X, library)
    if cells is None or not (len(cells) or len(columns) == 1):
        return X
    name = next(iter(columns)) if len(columns) == 1 else getattr(X, "name", None) or "text"
    frame = pd.DataFrame({name: pd.Series(cells, getattr(X, "axes", [None])[0], object)})
    is_text = any(isinstance(cell, str) for cell in cells)
    form = "series" if library == "pandas" else "array" if library == "numpy" else "list"
    frame.attrs = {_FORM: form, TEXT_COLUMNS: [name] if is_text else []}
    return frame


def _texts_or_paths(X: Any, library: str) -> list[Any] | None:
    if library == "pyarrow" and hasattr(X, "to_pylist"):
        X = X.to_pylist()
    elif library in ("pandas", "polars", "numpy") and len(getattr(X, "shape", ())) == 1:
        X = list(X)
    if not isinstance(X, list | tuple):
        return None
    others = (cell for cell in X if not isinstance(cell, str | os.PathLike))
    if not all(pd.isna(cell) is True for cell in others):
        return None
    return list(X) if not X or any(isinstance(cell, str | os.PathLike) for cell in X) else None


def form_of(frame: Any) -> str | None:
    """Return what `as_frame` made this frame from, or None if it is not of its making."""
    return frame.attrs.get(_FORM) if isinstance(frame, pd.DataFrame) else None


def in_form(frame: Any, form: str | None) -> Any:
    """Undo `as_frame`."""
    if form is None:
        return frame
    if form == "pyarrow":
        return importlib.import_module(form).Table.from_pandas(frame, preserve_index=False)
    if form == "polars":
        polars = importlib.import_module(form)
        return polars.DataFrame(frame if find_spec("pyarrow") else frame.to_dict("list"))
    cells = frame.iloc[:, 0]
    return cells if form == "series" else cells.tolist() if form == "list" else np.asarray(cells)


def reshaped(X: Any, columns: list[Any], form: str | None) -> Any:
    """Return rows of any kind with just these columns, in this form. Pickled models name this."""
    return in_form(as_frame(X, columns)[columns], form)


def with_hours(times: pd.Series) -> pd.Series:
    """Return Arrow's dates as timestamps, since they have neither an hour nor a zone."""
    is_date = isinstance(times.dtype, pd.ArrowDtype) and not hasattr(
        times.dtype.pyarrow_dtype, "tz"
    )
    return times.astype("datetime64[s]") if is_date else times
