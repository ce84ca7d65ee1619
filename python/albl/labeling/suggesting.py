"""Record a file of suggestions in a project, or remove a source."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from albl._messages import listing, quoted
from albl.labeling.entries import Entry
from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.labeling.same_rows import rows_of_lines
from albl.labeling.source_columns import by_row, columns_in, note_left_out
from albl.labeling.store import Writer
from albl.labeling.suggestions import delete_source, names_at, stored_source, write_suggestions
from albl.tables.labels import LABEL
from albl.tables.options import UNGUIDED, Reading
from albl.tables.read import read_table
from albl.tables.spelling import fold
from albl.tables.suggested import meaning, take_suggestions
from albl.tables.table import Table

_UNNAMED = "suggested"


class Suggested(NamedTuple):
    """What a column did to a source: how many rows are "new", "changed", "withdrawn" and so on."""

    source: str
    column: str
    rows: Counter[str]


def suggest(
    project: Project,
    path: Path,
    *,
    source: str | None = None,
    label: str | None = None,
    reading: Reading = UNGUIDED,
) -> list[Suggested]:
    """Record all the suggestions in a file, or none."""
    table = read_table(path, [project.id_name, *filter(None, [label])], reading)
    id_column = _id_column(project, table)
    columns = _columns(project, table, id_column, source, label)
    for own in project.settings.columns:
        if table.find(own.name) in columns.values():
            table.notes.append(
                f"{own.name!r} is one of the project's own columns too, so audits show it; "
                "to prevent that, make the project anew with --suggested"
            )
    texts = take_suggestions(table, columns, project.task.name)
    rows = rows_of_lines(project, table, id_column).values()
    with project.writing() as writer:
        ledger, results = project.ledger(), []
        for name, column in columns.items():
            entry = Entry(
                "file", "suggest", label=column, file=path.name, detail=name, basis=ledger.length
            )
            counts = _record(project, writer, entry, by_row(texts[name], rows))
            results.append(Suggested(name, column, counts))
    note_left_out(table, ledger, texts.values())
    table.log_notes()
    return results


def remove_source(project: Project, text: str) -> str:
    """Withdraw all suggestions of a source, and return its exact name."""
    with project.writing() as writer:
        ledger = project.ledger()
        if (name := _known_as(ledger, text)) not in ledger.live_sources:
            known = listing(ledger.live_sources) or "none yet"
            raise ValueError(f"there is no source {quoted(text)}; the sources are {known}")
        delete_source(writer, name)
    return name


def _record(project: Project, writer: Writer, entry: Entry, texts: dict[int, str]) -> Counter[str]:
    ledger = project.ledger()
    old, names = (
        stored_source(project, ledger, entry.detail, project.size),
        names_at(ledger, ledger.length),
    )
    labels = {text: meaning(text, ledger.task.name, names).label for text in set(texts.values())}
    changes, counts = {}, Counter[str]()
    for row, text in texts.items():
        before, now = old.labels[row], labels[text]
        if text != old.texts[row] or now != before:
            changes[row] = text
        if now is not None:
            counts["new" if before is None else "unchanged" if now == before else "changed"] += 1
        elif before is not None:
            counts["withdrawn"] += 1
        else:
            counts["left out" if text else "empty"] += 1
    if changes:
        write_suggestions(writer, entry, changes)
    return counts


def _id_column(project: Project, table: Table) -> str:
    try:
        return table.require(project.id_name)
    except ValueError as error:
        hint = "; the project was made without --id, and `albl export` writes its rows' numbers"
        raise ValueError(f"{error}{'' if project.settings.id_column else hint}") from None


def _columns(
    project: Project, table: Table, id_column: str, source: str | None, label: str | None
) -> dict[str, str]:
    """Return the column of each source in the file."""
    ledger = project.ledger()
    sources = [_known_as(ledger, source)] if source else ledger.live_sources
    if label is None and (found := columns_in(table, project, sources)):
        return found
    column = _only_column(project, table, id_column) if label is None else table.require(label)
    if column == id_column:
        raise ValueError(f"--label: {id_column!r} is the id column")
    return {_known_as(ledger, source or (_UNNAMED if fold(column) == LABEL else column)): column}


def _only_column(project: Project, table: Table, id_column: str) -> str:
    """Return the column that has a usual name, or else the only one that the project lacks."""
    own = {id_column, *(table.find(column.name) for column in project.settings.columns)}
    others = [str(name) for name in table.cells.columns if name not in own]
    usual = [name for wanted in (_UNNAMED, LABEL) for name in others if fold(name) == wanted]
    if not usual and len(others) != 1:
        raise table.error(
            table.header_line,
            "name the column of suggestions with --label; "
            f"the header has {listing(list(table.cells.columns))}",
        )
    return [*usual, *others][0]


def _known_as(ledger: Ledger, text: str) -> str:
    return next((name for name in ledger.sources if fold(name) == fold(text)), text)
