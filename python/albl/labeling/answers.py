"""Read a file of answers, and match its lines to a project's rows."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from albl.labeling import label_studio
from albl.labeling.ids import Ids
from albl.labeling.project import ROW, Project
from albl.labeling.review import CURRENT, DOUBT
from albl.labeling.sheets import free_names
from albl.tables.labels import LABEL, take_labels
from albl.tables.messages import quoted
from albl.tables.options import UNGUIDED, Reading
from albl.tables.read import read_table
from albl.tables.spelling import fold
from albl.tables.table import Table

_NOT_PLAIN = re.compile(r"[^a-z0-9]")


class Answer(NamedTuple):
    """One line. `person` is empty unless the file names one; `reviews` if it shows a label."""

    line: int
    row: int
    text: str
    person: str
    reviews: bool


@dataclass
class Answers:
    """The lines of a file. `source` is the name by which the log knows the file."""

    table: Table
    source: str
    lines: list[Answer]

    @property
    def rows(self) -> list[int]:
        return [answer.row for answer in self.lines]


def read_answers(
    project: Project, path: Path, reading: Reading = UNGUIDED, label: str | None = None
) -> Answers:
    """Read a table or an export of Label Studio. `label` names the column of answers."""
    people: dict[int, str] = {}
    if export := label_studio.read_export(project, path, label):
        table, people, label = *export, LABEL
    else:
        table = read_table(path, [project.id_name, label or LABEL], reading)
    # Label Studio's flat exports put its own numbers in place of a column called "id".
    is_users = any(column.name == label_studio.ID for column in project.settings.columns)
    own_ids = table.find(label_studio.ID) if export or not is_users else None
    id_column = own_ids or table.require(project.id_name)
    label_column = _label_column(project, table, label)
    if label_column == id_column:
        raise ValueError(f"--label: {id_column!r} is the id column")
    texts = take_labels(table, label_column)
    shown = table.find(CURRENT)
    ids, first_lines, lines = Ids(project, table.cells[id_column]), dict[object, int](), []
    for line, text in table.cells[id_column].items():
        try:
            row, person = ids.row(text), people.get(line, "")
        except ValueError as error:
            raise table.error(line, str(error)) from None
        if (first := first_lines.setdefault((row, person), line)) != line:
            raise table.error(line, f"duplicate id {quoted(text)}: it is on line {first} too")
        reviews = bool(shown and table.cells.at[line, shown])
        lines.append(Answer(line, row, texts[line], person, reviews))
    # Each of its exports has a new name, and repeats all that went before.
    answers = Answers(table, label_studio.NAME if own_ids else path.name, lines)
    _check_same_rows(project, answers, exclude={id_column, label_column})
    return answers


def _label_column(project: Project, table: Table, name: str | None) -> str:
    if name is not None:
        return table.require(name)
    first_name = project.settings.label_column
    if found := table.find(LABEL) or (first_name and table.find(first_name)):
        return found
    try:
        return table.require(LABEL)
    except ValueError as error:
        raise ValueError(f"{error}; --label names another column") from None


def _check_same_rows(project: Project, answers: Answers, exclude: set[str]) -> None:
    """Refuse a file of another table, or one whose ids were sorted apart from their rows.

    People edit a cell here and there, and spreadsheets respell whole columns, so it takes
    several cells on most lines to raise the alarm.
    """
    table, rows = answers.table, answers.rows[:200]
    stored = project.cells(rows)
    compared: list[list[bool]] = [[] for _ in rows]
    for column in project.settings.columns:
        name = table.find(column.name)
        if name and name not in exclude and column.kind in ("number", "category", "text"):
            pairs = zip(compared, stored[column.name], table.cells[name], strict=False)
            for differences, first, second in pairs:
                if first and second:
                    differences.append(_gist(first, column.kind) != _gist(second, column.kind))
    foreign = [i for i, d in enumerate(compared) if 3 * sum(d) > len(d)]
    if len(foreign) > max(2, len(rows) / 2):
        raise table.error(
            answers.lines[foreign[0]].line,
            f"this is not the row with id {quoted(project.ids[rows[foreign[0]]])}, and most other "
            "lines do not match either. Is the file from another project, or was one column "
            f"sorted alone? If the ids are right, keep only {project.id_name!r} and {LABEL!r}",
        )


def has_other_edits(project: Project, answers: Answers) -> bool:
    """Tell whether anything was typed outside the label column."""
    stored, cells = project.cells(answers.rows), answers.table.cells
    names = free_names(
        list(stored.columns), [LABEL, *([] if project.settings.id_column else [ROW])]
    )
    columns = {fold(names[column.name]): column for column in project.settings.columns}
    for name in cells.columns.drop(answers.table.require(project.id_name)):
        if (column := columns.get(fold(name))) is None:
            if name not in (CURRENT, DOUBT) and any(cells[name]):
                return True
            continue
        # A spreadsheet respells numbers and dates by itself, but puts no words in them.
        key = _letters if column.kind in ("number", "date") else fold
        if list(map(key, cells[name])) != list(map(key, stored[column.name])):
            return True
    return False


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _gist(text: str, kind: str) -> str:
    """Return what is left of a cell in any encoding or number format."""
    plain = _NOT_PLAIN.sub("", text.lower()).strip("0")
    return plain.lstrip("0")[:1] if kind == "number" else plain
