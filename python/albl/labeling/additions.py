"""Add the rows of another table to a project."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl.labeling.classes import Classes, twin_warnings
from albl.labeling.embedded import NewRows, embedding_of, image_columns, later_table, new_rows
from albl.labeling.ids import distinct_ids, loose_id
from albl.labeling.ledger import Entry, answer_entry
from albl.labeling.project import Project
from albl.labeling.telling import class_of
from albl.labeling.vectors import read_new_vectors
from albl.tables.kinds import FEATURE_KINDS, Column, convert, respell, settle_styles
from albl.tables.labels import LABEL, take_labels
from albl.tables.limits import check_shape
from albl.tables.messages import listing, quoted
from albl.tables.options import UNGUIDED, Reading
from albl.tables.spelling import fold
from albl.tables.table import Table


@dataclass
class Added:
    rows: int
    known: int
    labels: int
    total: int


def add(
    project: Project,
    data: Path,
    *,
    label: str | None = None,
    new_classes: bool = False,
    features: Path | None = None,
    reading: Reading = UNGUIDED,
) -> Added:
    """Add all the new rows of `data` with their labels, or none."""
    settings = project.settings
    needed = [c.name for c in settings.columns if c.kind in (*FEATURE_KINDS, "id")]
    table = later_table(project, data, needed, reading)
    with new_rows() as embedded:
        embedded.read_images(table, image_columns(settings.columns), data)
        return _add(project, table, embedded, needed, label, new_classes, features)


def _add(
    project: Project,
    table: Table,
    embedded: NewRows,
    needed: list[str],
    label: str | None,
    new_classes: bool,
    features: Path | None,
) -> Added:
    settings = project.settings
    labels = _labels(project, table, label)
    vectors = read_new_vectors(project, features, table)
    if settings.id_column:
        distinct_ids(table, table.require(settings.id_column))
    cells = _as_stored(table, settings.columns, needed)
    unknown = cells[~cells[project.id_name].isin(project.ids)] if settings.id_column else cells
    embedded.embed(unknown, settings.columns, embedding_of(project))  # Too slow for the lock.
    with project.writing() as writer:
        is_new = (
            _new_by_id(project, table, cells) if settings.id_column else _new(project, table, cells)
        )
        embedded.check_known(project, cells.index[~is_new], table)
        new, first = cells[is_new], project.size
        total, width = first + len(new), cells.shape[1]
        check_shape(project.path, total, width, total * width)
        entries = _imported(project, table, labels[is_new], first, new_classes)
        if len(new):
            ids = new[settings.id_column] if settings.id_column else map(str, range(first, total))
            rows = zip(ids, new.to_numpy().tolist(), strict=True)
            writer.add_rows(rows, None if vectors is None else vectors[is_new])
            embedded.write(writer, new.index, first)
            writer.append([Entry("file", "add", first, file=table.name), *entries])
    if any(labels[~is_new]):
        table.notes.append("the labels of known rows were left out; `albl tell` reads them")
    table.log_notes()
    imported = sum(entry.action == "label" for entry in entries)
    return Added(len(new), len(cells) - len(new), imported, total)


def _labels(project: Project, table: Table, name: str | None) -> pd.Series:
    """Take out the column of labels that was named now, or else at `albl init`."""
    own = {fold(column.name) for column in project.settings.columns}
    if name is not None and fold(name) in own:
        raise ValueError(f"--label: {name!r} is one of the project's own columns")
    first_name = project.settings.label_column
    if column := table.require(name) if name is not None else first_name and table.find(first_name):
        return take_labels(table, column)
    if LABEL not in own and (found := table.find(LABEL)) and any(take_labels(table, found)):
        table.notes.append(f"column {found!r} was left out; `albl tell` reads labels")
    return pd.Series("", table.cells.index, dtype=object)


def _as_stored(table: Table, columns: list[Column], needed: list[str]) -> pd.DataFrame:
    """Return the cells under the project's names, in its order and its styles."""
    found = {c: table.require(c.name) if c.name in needed else table.find(c.name) for c in columns}
    present = {column: name for column, name in found.items() if name}
    settled = settle_styles(table, [replace(c, name=n) for c, n in present.items()], known=True)
    cells = pd.DataFrame("", table.cells.index, [column.name for column in columns], dtype=object)
    for stored, now in zip(present, settled, strict=True):
        cells[stored.name] = respell(table.cells[now.name], now, stored)
    if missing := [column.name for column in columns if column not in present]:
        table.notes.append(f"it lacks {listing(missing)}, which stays empty in the new rows")
    if extra := [name for name in table.cells.columns if name not in present.values()]:
        table.notes.append(f"left out {listing(extra)}: the project has no such column")
    return cells


def _meanings(project: Project, table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of the table's columns in a form that saving them anew does not change."""
    meanings = {}
    for column in project.settings.columns:
        texts = cells[column.name]
        if column.kind in ("number", "date"):
            meanings[column.name] = convert(texts, column).map("{}".format).to_numpy()
        elif column.kind == "vector":
            meanings[column.name] = list(map(bytes, convert(texts, column)))
        elif column.kind == "text":
            meanings[column.name] = [
                unicodedata.normalize("NFC", " ".join(t.split())) for t in texts
            ]
        elif column.kind != "id" and table.find(column.name):
            meanings[column.name] = list(map(_plain, texts))
    return pd.DataFrame(meanings, range(len(cells)), dtype=object)


def _plain(text: str) -> str:
    return loose_id(text).removesuffix("00:00:00")


def _new_by_id(project: Project, table: Table, cells: pd.DataFrame) -> NDArray[np.bool_]:
    """Tell which lines are new, and refuse one that gives a known id other cells."""
    known, ids = project.ids, cells[project.id_name].tolist()
    exact = {name: row for row, name in enumerate(known)}
    alike = {loose_id(name): row for name, row in exact.items()}  # A spreadsheet drops zeros.
    rows = np.array([exact.get(name, alike.get(loose_id(name), -1)) for name in ids])
    matched = np.flatnonzero(rows >= 0)
    stored = project.cells(rows[matched].tolist())
    differ = _meanings(project, table, stored) != _meanings(project, table, cells.iloc[matched])
    is_new = rows < 0
    for at in np.flatnonzero(differ.any(axis=1)):
        position, name = matched[at], differ.iloc[at].idxmax()
        if ids[position] in exact:
            there, here = _differing(stored[name].iloc[at], cells[name].iloc[position])
            raise table.error(
                cells.index[position],
                f"the project has the id {quoted(ids[position])} with other cells: {name!r} is "
                f"{there} there, and {here} here; give the row a new id, or delete the line",
            )
        is_new[position] = True
    return is_new


def _differing(first: str, second: str) -> list[str]:
    """Quote long texts from shortly before they part."""
    start = next(at for at, (a, b) in enumerate(zip_longest(first, second)) if a != b) - 20
    return [quoted(f"...{text[start:]}" if start > 20 else text) for text in (first, second)]


def _new(project: Project, table: Table, cells: pd.DataFrame) -> NDArray[np.bool_]:
    """Without ids, equal rows are known only in a file that repeats or extends the project."""
    before, now = (_meanings(project, table, rows) for rows in (project.cells(), cells))
    unmatched, is_new = Counter(map(tuple, before.to_numpy())), np.ones(len(cells), bool)
    for position, line in enumerate(map(tuple, now.to_numpy())):
        if line and unmatched[line]:
            unmatched[line] -= 1
            is_new[position] = False
    if is_new.any() and unmatched.total() and (equal := np.sum(~is_new)):
        table.notes.append(
            f"{equal:,} of its rows have the cells of known ones; without ids, they count as new"
        )
        is_new[:] = True
    return is_new


def _imported(
    project: Project, table: Table, labels: pd.Series, first: int, new_classes: bool
) -> list[Entry]:
    ledger = project.ledger()
    classes, entries = Classes(ledger.classes), []
    for row, (line, text) in enumerate(labels.items(), start=first):
        if text:
            try:
                answer = class_of(text, ledger, classes, table, new_classes)
            except ValueError as error:
                raise table.error(line, str(error)) from None
            entries.append(answer_entry("init", row, answer))
    table.notes += twin_warnings(ledger.classes, classes.names[len(ledger.classes) :])
    return entries
