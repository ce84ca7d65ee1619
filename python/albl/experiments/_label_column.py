"""A file's labels and suggestions, read for the task that ``--task`` names."""

from typing import Any

import numpy as np
import pandas as pd

from albl._messages import listing
from albl.experiments._labels import names_in
from albl.tables.labels import (
    SKIP,
    SOURCE,
    apparent_task,
    in_one_spelling,
    read_numbers,
    take_labels,
)
from albl.tables.suggested import Names, meaning, note_strays
from albl.tables.table import Table
from albl.tables.tags import NO_TAG, read_tags, tags_of

_ROWS_TO_JUDGE = 100_000


def table_labels(table: Table, column: str, task: str | None) -> pd.Series:
    """Take the column out of the table, and return the labels of the rows that have one."""
    if task is None:
        _check_are_classes(table.name, table.cells[column])
    had_source = table.find(SOURCE)
    cells = take_labels(table, column, task or "classes")
    given = cells[~cells.isin(["", SKIP])]
    if task == "number":
        given = read_numbers(table, given)
    if given.empty:
        raise table.error(table.header_line, f"column {column!r} is empty; a replay needs labels")
    if task == "tags":
        is_export = bool(had_source) and not table.find(SOURCE)
        given = _tags(table, cells[cells != SKIP], is_export)
    if missing := len(cells) - len(given):
        table.notes.append(f"left out {missing:,} of {len(cells):,} rows, which have no label")
    return given if task in ("tags", "number") else in_one_spelling(table, given)


def table_suggestions(table: Table, texts: pd.Series, labels: pd.Series, task: str) -> list[Any]:
    """Return what a column suggests for each labelled row, or None, as a project would read it."""
    texts, names = texts[labels.index], Names({name: name for name in names_in(labels, task)})
    note_strays(table, texts, task, names)
    meant = {text: meaning(text, task, names).label for text in texts.unique()}
    if all(label is None for label in meant.values()):
        raise table.error(table.header_line, f"column {texts.name!r} suggests no label")
    return [meant[text] for text in texts]


def _tags(table: Table, cells: pd.Series, is_export: bool) -> pd.Series:
    """An empty cell means "no tag", unless the table has another way to say so."""
    tags = read_tags(table, cells)
    if is_export or not all(tags) or len(tags) == len(cells):
        return tags
    table.notes.append(
        f"an empty cell counts as a row to which no tag applies ({len(cells) - len(tags):,} of "
        f"{len(cells):,} rows); write {SKIP} where a row is unlabelled, and {NO_TAG} for no tag"
    )
    return pd.Series([tags.get(line, frozenset()) for line in cells.index], cells.index, object)


def array_labels(name: str, y: Any, task: str | None) -> Any:
    """Return an array's labels, in which a text may list tags as a table's cell does."""
    if not isinstance(y, np.ndarray) or y.ndim != 1 or y.dtype.kind not in "iufSU":
        return y
    y = np.strings.decode(y) if y.dtype.kind == "S" else y
    if task is None:
        _check_are_classes(name, pd.Series(y[:_ROWS_TO_JUDGE].tolist(), dtype=object).map(str))
    if task == "tags" and y.dtype.kind == "U":
        return [tags_of(cell) or frozenset() for cell in y.tolist()]
    return y


def _check_are_classes(name: str, cells: pd.Series) -> None:
    """Each measurement, or each mixture of tags, would silently become a class of its own."""
    if task := apparent_task(given := cells[~cells.isin(["", SKIP])]):
        examples = sorted(given.unique()[:100], key=lambda text: not {";", ","} & set(text))[:2]
        raise ValueError(f"{name}: the labels, such as {listing(examples)}, {looking_like(task)}")


def looking_like(task: str) -> str:
    looks = "lists of tags" if task == "tags" else "ids or measurements"
    return f"look like {looks}; pass --task {task}, or --task classes if each is one class"
