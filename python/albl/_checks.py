"""Turns what users pass into rows, labels and counts, or says what is wrong with it."""

from collections.abc import Collection, Iterable, Mapping
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from albl._labels.labeled import Label
from albl.backends.interface import Array, Indices

A = TypeVar("A", bound=Array)
_FEW_ROWS = 8
_KINDS = {str: "strings", int: "integers", bool: "booleans"}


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
    array = _as_vector(rows, name, dtype=None)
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


def as_labels(values: Any, name: str) -> list[Label]:
    array = _as_vector(values, name, dtype=object)
    # Asking pandas costs more than the rest of a small call.
    if not _KINDS.keys() >= set(map(type, array)) and pd.isna(array).any():
        raise ValueError(f"{name} has a missing label; for a row without one, use skip or forget")
    return [_as_label(value) for value in array.tolist()]


def as_classes(classes: Any) -> list[Label]:
    labels = as_labels(classes, "classes")
    check_classes(labels, None)
    if len(set(labels)) < 2:
        raise ValueError(f"classes must list at least two labels, not {labels}")
    return list(dict.fromkeys(labels))


def in_order(given: Any) -> Any:
    if isinstance(given, set | frozenset) and len(given) > 1:
        raise TypeError("a set has no order in which to pair rows with labels; pass lists")
    return given


def as_answers(rows: Indices, labels: Any) -> dict[int, Label]:
    positions, values = rows.tolist(), as_labels(in_order(labels), "labels")
    check_not_blank(values, "labels")
    if len(positions) != len(values):
        raise ValueError(f"rows has length {len(positions)}, but labels has length {len(values)}")
    answers: dict[int, Label] = {}
    for row, label in zip(positions, values, strict=True):
        if answers.setdefault(row, label) != label:
            raise ValueError(f"row {row} has two labels, {answers[row]!r} and {label!r}")
    return answers


def known_labels(y: Any, size: int) -> dict[int, Label]:
    """Return the entries of ``y`` that are not missing."""
    is_plain = type(y) in (np.ndarray, np.memmap) and y.dtype.kind in "biuf"
    array = _as_vector(y, "y", dtype=None if is_plain else object)
    if len(array) != size:
        raise ValueError(f"y has length {len(array)}, but X has {size} rows")
    rows = np.flatnonzero(~pd.isna(array))
    given = zip(rows.tolist(), map(_as_label, array[rows].tolist()), strict=True)
    return {row: label for row, label in given if not _is_blank(label)}


def check_not_blank(labels: Iterable[Label], name: str) -> None:
    if any(map(_is_blank, labels)):
        raise ValueError(f"{name} has an empty label; for a row without one, use skip or forget")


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


def check_classes(labels: Collection[Label], classes: Collection[Label] | None) -> None:
    """Refuse labels of mixed types, and those outside ``classes`` if it is given."""
    examples = {type(label): label for label in (*(classes or ()), *labels)}
    if len(examples) > 1:
        kinds = " and ".join(f"{_KINDS[kind]} ({label!r})" for kind, label in examples.items())
        raise ValueError(f"labels must be of one type, but there are mixed types: {kinds}")
    if classes is not None and (unknown := set(labels).difference(classes)):
        raise ValueError(f"label {min(unknown)!r} is not among the classes {list(classes)}")


def _is_blank(label: Label) -> bool:
    return isinstance(label, str) and not label.strip()


def _only_counts(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)


def _as_vector(values: Any, name: str, dtype: Any) -> Array:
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


def _as_label(value: object) -> Label:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        if value.endswith("\0"):  # NumPy's strings would drop it.
            raise ValueError(f"label {value!r} ends in a NUL character")
        return str.__str__(value)
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    if is_whole or isinstance(value, Integral):
        number: int = int(value)  # type: ignore[call-overload]
        if abs(number) < 2**63:
            return number
    raise ValueError(
        f"label {value!r} of type {type(value).__name__} is not a class: "
        "labels are strings, 64-bit integers or booleans"
    )
