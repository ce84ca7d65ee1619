"""A data set's labels under each task: the different ones, and each row's position among them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl import _answers

Coded = tuple[NDArray[Any], NDArray[np.int32]]

_FOR_TAGS = "for several tags a row, pass task='tags' or --task tags"


def coded(y: Any, n_rows: int, task: str) -> Coded:
    if task not in ("classes", "tags", "number"):
        raise ValueError(f"task must be 'classes', 'tags' or 'number', not {task!r}")
    if task == "classes":
        return _classes(y, n_rows)
    labels = labels_in(y, n_rows, task)
    if None in labels:
        raise _no_label(labels.index(None))
    distinct = sorted(set(labels), key=sorted if task == "tags" else None)
    if len(distinct) < 2:
        raise ValueError("every row has the same label, so there is nothing to learn")
    code_of = {label: code for code, label in enumerate(distinct)}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.int32, n_rows)
    return np.fromiter(distinct, object if task == "tags" else float), codes


def labels_in(y: Any, n_rows: int, task: str) -> list[Any]:
    """Read labels as a learner does. A row that has none gets None."""
    try:
        known = _answers.known_labels(y, n_rows, task, None)
    except TypeError as error:
        raise ValueError(str(error)) from None
    if task != "number":
        _answers.check_classes(known.values(), None)
    return [known.get(row) for row in range(n_rows)]


def names_in(labels: Iterable[Any], task: str) -> list[Any]:
    """Return the classes or the tags, sorted. Numbers have no names."""
    if task == "number":
        return []
    return sorted(set().union(*labels) if task == "tags" else set(labels))


def _classes(y: Any, n_rows: int) -> Coded:
    shape = y.shape if hasattr(y, "shape") else (y := np.asarray(y, dtype=object)).shape
    if shape not in ((n_rows,), (n_rows, 1)):
        hint = f"; {_FOR_TAGS}" * (len(shape) == 2 and shape[0] == n_rows)
        raise ValueError(
            f"{n_rows} rows need {n_rows} labels, but those have the shape {shape}{hint}"
        )
    y = np.asarray(y, dtype=None if hasattr(y, "dtype") else object).ravel()
    if y.dtype.kind not in "biufOSUT":
        raise ValueError(f"the labels must be strings, integers or booleans, not {y.dtype}")
    if y.dtype.kind == "O" and any(map(pd.api.types.is_list_like, y)):
        raise ValueError(f"the labels must be classes, but one is a collection; {_FOR_TAGS}")
    if y.dtype.kind == "S":
        y = np.strings.decode(y)
    codes, found = pd.factorize(y if y.dtype.isnative else y.astype(object))
    if (codes < 0).any():
        raise _no_label(np.argmin(codes))
    if len({isinstance(label, str) for label in found}) > 1:
        raise ValueError("the labels mix text and numbers")
    classes = np.array(found.tolist())
    if classes.dtype.kind == "f":
        whole = np.isfinite(classes) & (classes == np.round(classes))
        if not whole.all():
            raise ValueError(
                f"the labels must be classes, but one is {classes[~whole][0]}; "
                "for measurements, pass task='number' or --task number"
            )
        classes = classes.astype(np.int64)
    if len(classes) < 2:
        raise ValueError(f"every row has the label {classes.tolist()[0]!r}; two classes are needed")
    classes, order = np.unique(classes, return_inverse=True)
    return classes, order.astype(np.int32)[codes]


def _no_label(row: Any) -> ValueError:
    return ValueError(f"row {row} has no label; a replay needs them all")
