"""Match a file's lines to rows. Refuse one of another table, or whose ids were sorted apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from albl._messages import quoted
from albl.labeling.ids import Ids
from albl.labeling.project import Project
from albl.tables.kinds import Column
from albl.tables.labels import LABEL
from albl.tables.table import Table

_NOT_PLAIN = re.compile(r"[^a-z0-9]")
_SAMPLE = 200
_UNCHANGED_SHARE = 0.9  # Of the cells of a column that still counts as the project's.

_Pair = tuple[Sequence[str], Sequence[str]]  # A column in the project, and in the file.


def rows_of_lines(
    project: Project, table: Table, id_column: str, people: Mapping[int, str] | None = None
) -> dict[int, int]:
    """Return the row of each line. An id may be repeated only for the lines of other `people`."""
    ids, row_ids = Ids(project, table.cells[id_column]), project.ids
    first_lines, rows, compared = dict[object, int](), {}, {}
    for line, text in table.cells[id_column].items():
        try:
            name = ids.name(text)
        except ValueError as error:
            raise table.error(line, str(error)) from None
        if (first := first_lines.setdefault((name, people[line] if people else ""), line)) != line:
            raise table.error(line, f"duplicate id {quoted(text)}: it is on line {first} too")
        rows[line] = row = ids.row(text)
        if row_ids[row] == name:  # A duplicate of a reference has cells of its own.
            compared[line] = row
    _check_same_rows(project, table, compared, shared_columns(project, table, id_column))
    return rows


def shared_columns(project: Project, table: Table, id_column: str) -> dict[Column, str]:
    """Return the table's name for each of the project's columns that it has besides the id."""
    found = {column: table.find(column.name) for column in project.settings.columns}
    return {column: name for column, name in found.items() if name and name != id_column}


def _check_same_rows(
    project: Project, table: Table, lines: Mapping[int, int], columns: Mapping[Column, str]
) -> None:
    """Compare these lines of the table with their rows, in the `columns` that both have."""
    if not columns:
        return
    rows = list(lines.values())
    stored, found = project.cells(rows), table.cells.loc[list(lines)]
    pairs = {
        column: (stored[column.name].tolist(), found[name].tolist())
        for column, name in columns.items()
    }
    if moved := _moved(pairs):
        at, cause = moved[0], "but it has the cells of another. Was one column sorted alone?"
    elif foreign := _foreign(pairs, min(len(rows), _SAMPLE)):
        at = foreign[0]
        cause = (
            "and most other lines do not match either. Is the file from another project, or was "
            "one column sorted alone?"
        )
    else:
        return
    raise table.error(
        found.index[at],
        f"this is not the row with id {quoted(project.id_of(rows[at]))}, {cause} "
        f"If the ids are right, keep only {project.id_name!r} and {LABEL!r}",
    )


def _moved(pairs: Mapping[Column, _Pair]) -> list[int]:
    """Return the lines that have changed places, however few of their cells show it."""
    kept = [pair for column, both in pairs.items() if (pair := _comparable(both, column.kind))]
    if not kept:
        return []
    stored, found = (list(zip(*side, strict=True)) for side in zip(*kept, strict=True))
    changed = [at for at, line in enumerate(found) if line != stored[at]]
    lost = {stored[at] for at in changed}
    moved = [at for at in changed if found[at] in lost]
    # Edits of a table with few columns can make one line like another by chance.
    return moved if len(moved) >= max(2, len(changed) / 2) else []


def _comparable(pair: _Pair, kind: str) -> _Pair | None:
    """Return a column in a form that saving has left alone, if the file has it in any order."""
    if pair[0] == pair[1] or _has_same_cells(pair):
        return pair
    gists = [_gist(text, kind) for text in pair[0]], [_gist(text, kind) for text in pair[1]]
    return gists if _has_same_cells(gists) else None


def _has_same_cells(pair: _Pair) -> bool:
    return (Counter(pair[0]) & Counter(pair[1])).total() >= _UNCHANGED_SHARE * len(pair[0])


def _foreign(pairs: Mapping[Column, _Pair], count: int) -> list[int]:
    """Return the first lines that are unlike their rows, if most are.

    People edit a cell here and there, and spreadsheets respell whole columns, so it takes
    several cells on most lines to raise the alarm.
    """
    compared: list[list[bool]] = [[] for _ in range(count)]
    for column, (stored, found) in pairs.items():
        if column.kind in ("number", "category", "text"):
            for differences, first, second in zip(compared, stored, found, strict=False):
                if first and second:
                    differences.append(_gist(first, column.kind) != _gist(second, column.kind))
    foreign = [at for at, differ in enumerate(compared) if 3 * sum(differ) > len(differ)]
    return foreign if len(foreign) > max(2, count / 2) else []


def _gist(text: str, kind: str) -> str:
    """Return what is left of a cell in any encoding or number format."""
    plain = _NOT_PLAIN.sub("", text.lower()).strip("0")
    return plain[:1] if kind == "number" else plain
