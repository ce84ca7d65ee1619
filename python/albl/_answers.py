"""Turns what users pass as labels into each task's own, or says what is wrong with it."""

from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from albl import _checks
from albl._labels.labeled import Answer, Label, names_in
from albl.backends.interface import Array, Indices

_KINDS = {str: "strings", int: "integers", bool: "booleans"}
_LARGEST = 1e100  # Sums of squares must stay finite.
_BOTH_FLAGS = {"[0, 1]", "[1, 0]"}
_LIKE_A_MATRIX = (
    "looks like a line of an indicator matrix; pass the whole matrix as a two-dimensional array, "
    "or else each row's tags by name"
)
_MISSING = "has a missing label; for a row without one, use skip or forget"


def as_labels(values: Any, name: str) -> list[Label]:
    """Return names of classes or tags."""
    array = _checks.as_vector(values, name, dtype=object)
    # Asking pandas costs more than the rest of a small call.
    if not _KINDS.keys() >= set(map(type, array)) and pd.isna(array).any():
        raise ValueError(f"{name} {_MISSING}")
    return [_as_class(value) for value in array.tolist()]


def as_classes(classes: Any, task: str) -> list[Label]:
    if task == "number":
        raise ValueError("numbers have no classes; leave out classes= with task='number'")
    labels = list(dict.fromkeys(as_labels(classes, "classes")))
    check_classes(labels, None)
    if len(labels) < (1 if task == "tags" else 2):
        least = "one tag" if task == "tags" else "two labels"
        raise ValueError(f"classes must list at least {least}, not {labels}")
    return labels


def as_answers(
    rows: Indices, labels: Any, task: str, classes: list[Label] | None, is_one: bool
) -> dict[int, Answer]:
    """If ``is_one``, the row was given by itself, and so is its label."""
    if task == "classes":
        _check_not_tags(labels)
        values: list[Any] = as_labels(_checks.in_order(labels), "labels")
        check_not_blank(values, "labels")
    else:
        entries = _entries(_in_a_list(labels, task, is_one), "labels", task, classes)
        if pd.isna(entries).any():
            raise ValueError(f"labels {_MISSING}")
        values = list(map(_READERS[task], entries.tolist()))
    return _paired(rows, values)


def as_suggestions(
    rows: Indices, labels: Any, task: str, classes: list[Label] | None, is_one: bool
) -> dict[int, Answer | None]:
    """A missing one is None. So are all, if ``labels`` is."""
    if labels is None:
        return dict.fromkeys(rows.tolist())
    known = known_labels(_in_a_list(labels, task, is_one), len(rows), task, classes, "labels")
    return _paired(rows, list(map(known.get, range(len(rows)))))


def _in_a_list(labels: Any, task: str, is_one: bool) -> Any:
    if task != "tags" or not is_one or _is_matrix(labels):
        return _checks.in_order(labels)
    own = _listed(labels) if _is_collection(labels) and not isinstance(labels, Mapping) else labels
    return own if isinstance(own, list) and any(map(_is_collection, own)) else [own]


def _paired(rows: Indices, values: list[Any]) -> dict[int, Any]:
    if len(rows) != len(values):
        raise ValueError(f"rows has length {len(rows)}, but labels has length {len(values)}")
    answers: dict[int, Any] = {}
    for row, label in zip(rows.tolist(), values, strict=True):
        if answers.setdefault(row, label) != label:
            raise ValueError(f"row {row} has two labels, {answers[row]!r} and {label!r}")
    return answers


def known_labels(
    y: Any, size: int, task: str, classes: list[Label] | None, name: str = "y"
) -> dict[int, Answer]:
    """Return the entries of ``y`` that are not missing."""
    if task == "classes":
        _check_not_tags(y)
    entries, read = _entries(y, name, task, classes), _READERS[task]
    if len(entries) != size:
        others = f"X has {size} rows" if name == "y" else f"rows has length {size}"
        raise ValueError(f"{name} has length {len(entries)}, but {others}")
    rows = np.flatnonzero(~pd.isna(entries))
    given = zip(rows.tolist(), entries[rows].tolist(), strict=True)
    return {row: read(label) for row, label in given if not _is_blank(label)}


def check_not_blank(labels: Iterable[Label], name: str) -> None:
    if any(map(_is_blank, labels)):
        raise ValueError(f"{name} has an empty label; for a row without one, use skip or forget")


def check_classes(labels: Collection[Answer], classes: Collection[Label] | None) -> None:
    """Refuse names of mixed types, and those outside ``classes`` if it is given."""
    has_tags = isinstance(next(iter(labels), None), frozenset)
    names = names_in(labels) if has_tags else labels  # A set would take True for 1.
    examples = {type(name): name for name in (*(classes or ()), *names)}
    if len(examples) > 1:
        kinds = " and ".join(f"{_KINDS[kind]} ({name!r})" for kind, name in examples.items())
        raise ValueError(f"labels must be of one type, but there are mixed types: {kinds}")
    if classes is not None and (unknown := names_in(labels).difference(classes)):
        raise ValueError(f"label {min(unknown)!r} is not among the classes {list(classes)}")


def _entries(values: Any, name: str, task: str, classes: list[Label] | None) -> Array:
    """Return one entry for each row."""
    if task != "tags":
        is_plain = type(values) in (np.ndarray, np.memmap) and values.dtype.kind in "biuf"
        return _checks.as_vector(values, name, dtype=None if is_plain else object)
    if _is_matrix(values):
        values = _tags_in_matrix(values, name, classes)
    elif isinstance(values, Mapping) or not _is_collection(values):
        raise TypeError(f"{name} must hold a collection of tags for each row, not be {values!r}")
    entries = _listed(values)
    if {type(one) is list and len(one) == 2 and str(one) for one in entries} == _BOTH_FLAGS:
        raise ValueError(f"each line of {name} {_LIKE_A_MATRIX}")
    return np.fromiter(entries, object)


def _tags_in_matrix(matrix: Any, name: str, classes: list[Label] | None) -> list[Any]:
    """Its columns are a table's, or else the declared tags, or else numbered."""
    width = matrix.shape[1]
    columns = getattr(matrix, "column_names", getattr(matrix, "columns", None))
    names = list(classes or range(width) if columns is None else columns)
    if columns is None and names != sorted(names):
        raise ValueError(
            f"the columns of {name} may be in the order of classes=, or sorted as the model's "
            "are; pass a DataFrame that names them, or sort classes="
        )
    if len(names) != width:
        raise ValueError(f"{name} has {width} columns, but classes lists {len(names)} tags")
    cells = matrix.toarray() if sparse.issparse(matrix) else np.asanyarray(matrix)
    is_missing = pd.isna(np.asarray(cells)) | np.ma.getmaskarray(cells)
    cells = np.where(is_missing, 0, cells)
    if len(odd := cells[(cells != 0) & (cells != 1)]):
        raise ValueError(
            f"{name} is a matrix, which must hold only 0 and 1, and has {odd[:1].tolist()[0]!r}. "
            "For the tags themselves, pass a list of lists"
        )
    if len(partly := np.flatnonzero(is_missing.any(axis=1) & ~is_missing.all(axis=1))):
        raise ValueError(f"line {partly[0]} of {name} lacks some tags' entries, but not all")
    lines = zip(cells, is_missing.any(axis=1), strict=True)
    return [None if gap else [names[at] for at in line.nonzero()[0]] for line, gap in lines]


def _check_not_tags(labels: Any) -> None:
    if _is_matrix(labels):
        has_several = labels.shape[1] > 1 and labels.shape[0] > 1
    else:
        some = labels if isinstance(labels, list | tuple) else ()
        has_several = any(isinstance(one, list | tuple) and len(one) != 1 for one in some)
    if has_several:
        raise ValueError(
            "labels must have one dimension, with a class for each row; for several tags a row, "
            "make the learner with task='tags'"
        )


def _is_matrix(values: Any) -> bool:
    return len(getattr(values, "shape", ())) == 2


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _listed(values: Any) -> list[Any]:
    return list(values.to_pylist() if hasattr(values, "to_pylist") else values)


def _is_blank(label: object) -> bool:
    return isinstance(label, str) and not label.strip()


def _as_class(value: object) -> Label:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        if value.endswith("\0"):  # NumPy's strings would drop it.
            raise ValueError(f"label {value!r} ends in a NUL character")
        return str.__str__(value)
    is_float = isinstance(value, float | np.floating)
    if isinstance(value, Integral) or (is_float and float(value).is_integer()):  # type: ignore[arg-type]
        number: int = int(value)  # type: ignore[call-overload]
        if abs(number) < 2**63:
            return number
    hint = ". For measurements, make the learner with task='number'" if is_float else ""
    if _is_collection(value):
        hint = ". For several tags a row, make the learner with task='tags'"
    raise ValueError(
        f"label {value!r} of type {type(value).__name__} is not a class: "
        f"labels are strings, 64-bit integers or booleans{hint}"
    )


def _as_tags(value: Any) -> frozenset[Label]:
    if isinstance(value, Mapping) or not _is_collection(value):
        split = "; split a text that lists several" if isinstance(value, str) else ""
        raise TypeError(f"a row's tags are a collection, such as [{value!r}], not {value!r}{split}")
    given = list(value)
    are_flags = all(isinstance(tag, Real | np.bool_) and tag in (0, 1) for tag in given)
    is_bool = any(isinstance(tag, bool | np.bool_) for tag in given)
    if is_bool or (are_flags and len(given) > len(set(given))):
        raise ValueError(f"{given} {_LIKE_A_MATRIX}")
    if odd := [tag for tag in given if not isinstance(tag, str | Integral) or _is_blank(tag)]:
        raise ValueError(f"a tag is a string or an integer, and is not empty; {odd[0]!r} is none")
    return frozenset(map(_as_class, given))


def _as_number(value: object) -> float:
    if isinstance(value, bool | np.bool_) or not isinstance(value, Real | Decimal):
        raise TypeError(f"label {value!r} of type {type(value).__name__} is not a number")
    number = value if isinstance(value, int) else float(value)  # An integer may be too large.
    if not abs(number) <= _LARGEST:
        raise ValueError(f"label {value!r} is not a finite number of at most 1e100")
    return number + 0.0  # Minus zero becomes zero.


_READERS: dict[str, Any] = {"classes": _as_class, "tags": _as_tags, "number": _as_number}
