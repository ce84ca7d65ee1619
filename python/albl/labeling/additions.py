"""Add the rows of another table to a project, and the columns that it lacked."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl._files import restrict
from albl._messages import listing
from albl.labeling import duplicates, records
from albl.labeling.classes import Classes, twin_warnings
from albl.labeling.embedded import NewRows, embedding_of, image_columns, later_table, new_rows
from albl.labeling.entries import Entry, answer_entry
from albl.labeling.finding import placeholder
from albl.labeling.ids import distinct_ids
from albl.labeling.known_rows import NEW, known_rows
from albl.labeling.measurements import read_later
from albl.labeling.pools import measured
from albl.labeling.project import Project
from albl.labeling.settings import ProjectSettings
from albl.labeling.source_columns import by_row, columns_in, note_left_out
from albl.labeling.store import Writer
from albl.labeling.suggestions import stored_source, write_suggestions
from albl.labeling.telling import label_of
from albl.labeling.vectors import read_new_vectors
from albl.tables.kinds import FEATURE_KINDS, NO_VALUES, Column, respell, settle_styles
from albl.tables.labels import LABEL, take_labels
from albl.tables.limits import check_shape
from albl.tables.options import UNGUIDED, Reading
from albl.tables.spelling import fold
from albl.tables.suggested import take_suggestions
from albl.tables.table import Table

_CONTENT = ("title", "abstract", "keywords")
_CAME_LATER = "it came with a later file"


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
    # The work is too slow for the lock, so it starts again if another `add` was faster.
    while True:
        before, project = records.additions(project), Project(project.path, project.by)
        columns = project.settings.columns
        needed = [c.name for c in columns if c.kind in (*FEATURE_KINDS, "id")]
        table = later_table(project, data, needed, reading)
        with new_rows() as embedded:
            embedded.read_images(table, image_columns(columns), data)
            addition = _Addition(project, table, embedded, label, features)
            with project.writing() as writer:
                if records.additions(project) != before:
                    continue
                added = addition.write(writer, new_classes)
                sources = [data, *filter(None, [features]), *embedded.files]
                if addition.changes_anything and restrict(project.path, sources):
                    table.notes.append("it is closed to other accounts, so the project now is too")
        note_left_out(table, project.ledger(), addition.new_suggestions)
        table.log_notes()
        return added


class _Addition:
    """What a table brings: new rows, duplicates of references, and cells for the gaps of rows."""

    def __init__(
        self,
        project: Project,
        table: Table,
        embedded: NewRows,
        label: str | None,
        features: Path | None,
    ) -> None:
        self._project, self._table, self._embedded = project, table, embedded
        settings, size, known = project.settings, project.size, records.every_line(project)
        self._suggestions = _suggestions(project, table, label)
        self._labels = _labels(project, table, label)
        self._vectors = read_new_vectors(project, features, table)
        if settings.id_column:
            distinct_ids(table, table.require(settings.id_column))
        self._are_references = (
            bool(table.records)
            or records.has_records(project)
            or duplicates.are_references(settings.columns, bool(settings.find))
        )
        if self._are_references:
            duplicates.under_known_names(table, settings.columns)
        self._columns = _widened(project, table, self._are_references)
        self._cells = cells = _as_stored(table, self._columns, self._are_references)
        shared = [column for column in settings.columns if table.find(column.name)]
        self._rows = rows = known_rows(known, table, cells, shared)
        self._is_new = is_new = rows == NEW
        embedded.check_known(project, cells.index[~is_new], table)
        positions = map(str, range(len(known.ids), len(known.ids) + is_new.sum()))
        self._ids = list(cells[settings.id_column][is_new] if settings.id_column else positions)
        if self._are_references:
            rows[is_new] = duplicates.rows_for(cells[is_new], known.cells, size)
        else:
            rows[is_new] = size + np.arange(is_new.sum())
        self._is_first = (rows >= size) & ~pd.Index(rows).duplicated()
        self._new = cells[self._is_first]
        if self._are_references:
            records.note_duplicates(table, int(is_new.sum()), len(self._new))
            self._new = duplicates.merged(cells[rows >= size], rows[rows >= size])
            self._new.index = cells.index[self._is_first]
        self._changed = _filled(project, cells[rows < size], rows[rows < size], self._columns)
        embedding = embedding_of(project)
        embedded.embed(self._new, self._columns, embedding)
        texts = [column for column in self._columns if column.kind == "text"]
        if self._are_references and len(self._changed):
            self._changed_vectors = embedding.vectors(self._changed, texts)
        else:
            self._changed_vectors = {}

    @property
    def changes_anything(self) -> bool:
        return bool(self._is_new.any() or len(self._changed))

    @property
    def new_suggestions(self) -> list[pd.Series]:
        return [texts[self._is_new] for texts in self._suggestions.values()]

    def write(self, writer: Writer, new_classes: bool) -> Added:
        project, table, is_new, new = self._project, self._table, self._is_new, self._new
        first, width = project.size, len(self._columns)
        check_shape(project.path, first + len(new), width, (first + len(new)) * width)
        entries = _imported(project, table, self._labels[is_new], self._rows[is_new], new_classes)
        if any(self._labels[~is_new]):
            table.notes.append("the labels of known rows were left out; `albl tell` reads them")
        if self.changes_anything:
            self._write_changes(writer)
            ids = np.array(self._ids, object)[self._is_first[is_new]]
            vectors = self._vectors if self._vectors is None else self._vectors[self._is_first]
            if len(new):
                writer.add_rows(zip(ids, new.to_numpy().tolist(), strict=True), vectors)
            self._embedded.write(writer, new.index, first)
            if self._are_references:
                lines, rows = self._cells[is_new], self._rows[is_new]
                records.write_records(writer, table, lines, self._ids, rows)
            writer.append([Entry("file", "add", first, file=table.name), *entries])
        self._write_suggestions(writer, first + len(new))
        imported = sum(entry.action == "label" for entry in entries)
        return Added(len(new), int(np.sum(~is_new)), imported, first + len(new))

    def _write_suggestions(self, writer: Writer, size: int) -> None:
        """Known rows keep theirs, which may be newer than those of a table that keeps growing."""
        project, table, is_new, rows = self._project, self._table, self._is_new, self._rows
        ledger = project.ledger()
        for name, texts in self._suggestions.items():
            old = stored_source(project, ledger, name, size)
            known = zip(rows[~is_new].tolist(), texts[~is_new], strict=True)
            if any(t and t not in (old.texts[r], old.text(r, ledger.task)) for r, t in known):
                table.notes.append(
                    f"column {texts.name!r}: known rows keep the suggestions that they have; "
                    "`albl suggest` changes them"
                )
            offered = by_row(texts[is_new], rows[is_new].tolist())
            if new := {row: text for row, text in offered.items() if text and not old.texts[row]}:
                entry = Entry("file", "suggest", file=table.name, detail=name, basis=ledger.length)
                write_suggestions(writer, entry, new)

    def _write_changes(self, writer: Writer) -> None:
        """Store the columns, and the known rows that have changed."""
        rows = self._changed.index.tolist()
        columns = json.dumps(list(map(asdict, self._columns)))
        writer.execute("UPDATE settings SET value = ? WHERE name = 'columns'", [[columns]])
        cells = (json.dumps(line, ensure_ascii=False) for line in self._changed.to_numpy().tolist())
        writer.execute("UPDATE rows SET cells = ? WHERE row = ?", zip(cells, rows, strict=True))
        for name, vectors in self._changed_vectors.items():
            writer.execute(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                ((name, row, bytes(vector)) for row, vector in zip(rows, vectors, strict=True)),
            )


def _suggestions(project: Project, table: Table, label: str | None) -> dict[str, pd.Series]:
    """Take out the columns of the project's sources. That of a removed one becomes no cell."""
    ledger = project.ledger()
    columns = columns_in(table, project, ledger.sources)
    if label is not None and table.find(label) in columns.values():
        raise ValueError(f"--label: {label!r} holds this project's suggestions")
    if missing := [name for name in ledger.live_sources if name not in columns]:
        table.notes.append(
            f"it has no suggestions from {listing(missing)}; `albl suggest` adds them"
        )
    for name in [name for name in columns if name not in ledger.live_sources]:
        table.notes.append(f"left out column {columns[name]!r}, since that source was removed")
        del table.cells[columns.pop(name)]
    return take_suggestions(table, columns, project.task.name)


def _labels(project: Project, table: Table, name: str | None) -> pd.Series:
    """Take out the column of labels that was named now, or else at `albl init`."""
    own = {fold(column.name) for column in project.settings.columns}
    if name is not None and fold(name) in own:
        raise ValueError(f"--label: {name!r} is one of the project's own columns")
    task, first_name = project.task, project.settings.label_column
    column = table.require(name) if name is not None else records.decisions_in(table, own)
    if column := column or (first_name and table.find(first_name)):
        return read_later(
            table, project.ledger(), take_labels(table, column, task.name), typed=False
        )
    if (
        LABEL not in own
        and (found := table.find(LABEL))
        and any(take_labels(table, found, task.name))
    ):
        table.notes.append(f"column {found!r} was left out; `albl tell` reads labels")
    return pd.Series("", table.cells.index, dtype=object)


def _widened(project: Project, table: Table, are_references: bool) -> list[Column]:
    """Return the columns with the table's new ones, of which only a reference's text is learnt."""
    settings = project.settings
    taken = {fold(name) for name in (project.id_name, *(c.name for c in settings.columns))}
    if (name := table.find(project.id_name)) and all(
        fold(c.name) != fold(name) for c in settings.columns
    ):
        table.notes.append(f"left out {name!r}, which is what albl calls its own ids")
    new = [name for name in table.cells.columns if fold(name) not in taken]
    if new and not table.records:
        table.notes.append(f"the project gains {listing(new)}, which its other rows lack")
    columns = [*measured(project), *(Column(name, "unused", _CAME_LATER) for name in new)]
    return [
        Column(column.name, "text")
        if are_references and _is_text(column, table, settings)
        else column
        for column in columns
    ]


def _is_text(column: Column, table: Table, settings: ProjectSettings) -> bool:
    name = table.find(column.name)
    is_content = duplicates.field_of(column.name) in _CONTENT and not settings.own_features
    return (
        is_content and column.style in (NO_VALUES, _CAME_LATER) and any(table.cells.get(name, ()))
    )


def _as_stored(table: Table, columns: list[Column], are_references: bool) -> pd.DataFrame:
    """Return the cells under the project's names, in its order and its styles."""
    present = {column: name for column in columns if (name := table.find(column.name))}
    # Without these, nobody could tell what a row is about. Perhaps they have other names there.
    main = [c for c in columns if c.kind == "text"] or [
        c for c in columns if c.kind in FEATURE_KINDS
    ]
    if main and present.keys().isdisjoint(main):
        table.require(main[0].name)
    settled = settle_styles(table, [replace(c, name=n) for c, n in present.items()], known=True)
    cells = pd.DataFrame("", table.cells.index, [column.name for column in columns], dtype=object)
    for stored, now in zip(present, settled, strict=True):
        cells[stored.name] = respell(table.cells[now.name], now, stored)
    missing = [c for c in columns if c not in present]
    if names := [c.name for c in missing if c.kind != "unused" or not are_references]:
        table.notes.append(f"it lacks {listing(names)}, which stays empty in the new rows")
    return cells


def _filled(
    project: Project, cells: pd.DataFrame, rows: NDArray[np.intp], columns: Sequence[Column]
) -> pd.DataFrame:
    """Return the known rows that change: by cells in their gaps, or all if the columns do."""
    is_same = list(columns) == project.settings.columns
    stored = project.cells(sorted(set(rows.tolist())) if is_same else None)
    stored = stored.reindex(columns=cells.columns, fill_value="").astype(object)
    offered = duplicates.merged(cells, rows).reindex(stored.index, fill_value="")
    filled = stored.where(stored != "", offered)
    return filled[(filled != stored).any(axis=1)] if is_same else filled


def _imported(
    project: Project, table: Table, labels: pd.Series, rows: NDArray[np.intp], new_classes: bool
) -> list[Entry]:
    ledger = project.ledger()
    spare = placeholder(project.settings, ledger)
    classes, entries, overruled = Classes(ledger.classes, ledger.task), [], 0
    for row, line in records.labels_by_row(table, labels, rows).items():
        try:
            answer = label_of(labels[line], ledger, classes, table, new_classes)
        except ValueError as error:
            raise table.error(line, str(error)) from None
        if row not in ledger.labels:
            entries.append(answer_entry("init", row, answer, table.name))
        else:
            overruled += answer != ledger.labels[row]
    if overruled:
        table.notes.append(
            f"{overruled:,} duplicates have another label than the project's, which stays"
        )
    new = classes.names[len(ledger.classes) :]
    table.notes += twin_warnings(ledger.classes, new, ledger.task)
    if spare and new and all(entry.label != spare for entry in entries):
        entries.append(Entry("init", "remove", label=spare))
    return entries
