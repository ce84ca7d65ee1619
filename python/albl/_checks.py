"""Turns what users pass into rows and counts, or says what is wrong with it."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from albl.backends.interface import Array, Indices

A = TypeVar("A", bound=Array)
_FEW_ROWS = 8


def read_only(array: A) -> A:
    view = array.view()
    view.flags.writeable = False
    return view


def as_count(value: object, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def as_seed(random_state: object) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**63, dtype=np.int64))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**63))
    return as_count(random_state, "random_state", least=0)


def as_rows(rows: Any, name: str, size: int | None = None) -> Indices:
    """Return positions in a pool of this size."""
    array = as_vector(rows, name, dtype=None)
    if array.dtype.kind not in "iu":
        for value in array.tolist():
            if isinstance(value, bool | np.bool_):
                raise TypeError(f"{name} must be positions, not a mask; pass np.flatnonzero(mask)")
            if not isinstance(value, Integral):
                raise TypeError(f"{name} must be integer positions in X, not {value!r}")
    end = size or 2**63 - 1
    # A question has few rows, and for those NumPy's calls cost most.
    if len(array) > _FEW_ROWS or not all(0 <= row < end for row in array.tolist()):
        if not len(outside := array[(array < 0) | (array >= end)]):
            return array.astype(np.int64)
        span = f"; the pool's rows are 0 to {size - 1}" if size else ""
        raise ValueError(f"row {outside[0]} is out of range{span}")
    return array.astype(np.int64)


def in_order(given: Any) -> Any:
    if isinstance(given, set | frozenset) and len(given) > 1:
        raise TypeError("a set has no order in which to pair rows with labels; pass lists")
    return given


def check_paired(labels: Any, X: Any, rows: Any = slice(None)) -> None:
    """Refuse labels of pandas whose index shows that they are not those of X's ``rows``."""
    pandas = pd.Series | pd.DataFrame
    if not (isinstance(labels, pandas) and isinstance(X, pandas)):
        return
    given, own = labels.index, X.index[rows]
    if len(given) != len(own) or given.nlevels != own.nlevels or given.equals(own):
        return
    # An index that only counts its rows shows nothing, unless the other has them in another order.
    is_named = not (_only_counts(given) or _only_counts(X.index))
    if given.isin(X.index if is_named else own).all():
        at = next((at for at in range(len(own)) if given[at] != own[at]), 0)
        raise ValueError(
            f"the labels belong to other rows: one has the index {given[at]}, but its row of X has "
            f"{own[at]}. Rows are positions, so pass y.iloc[rows] and not y[rows]; or, if the "
            "labels are in order already, their .to_numpy()"
        )


def _only_counts(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)


def as_vector(values: Any, name: str, dtype: Any) -> Array:
    if type(values) is np.ndarray and values.ndim == 1:
        return np.asarray(values, dtype)
    if isinstance(values, Mapping):
        raise TypeError(f"{name} must be a sequence, not a mapping")
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()  # None where masked.
    elif isinstance(values, Iterable) and not isinstance(values, str | bytes):
        values = values if hasattr(values, "__array__") else list(values)
    array = np.array(values, dtype, copy=None, ndmin=1)
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must have one dimension, but its shape is {array.shape}")
    return array.reshape(-1)
