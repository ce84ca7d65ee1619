"""Read a file of answers, and match its lines to a project's rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from albl.labeling import label_studio
from albl.labeling.measurements import read_later
from albl.labeling.project import ROW, Project
from albl.labeling.review import CURRENT, DOUBT, mark
from albl.labeling.same_rows import rows_of_lines, shared_columns
from albl.labeling.sheets import free_names
from albl.labeling.source_columns import columns_in
from albl.tables.labels import GIVEN, LABEL, MARGIN, PREDICTED, SOURCE, take_labels
from albl.tables.options import UNGUIDED, Reading
from albl.tables.read import read_table
from albl.tables.spelling import fold
from albl.tables.table import Table

MATCH = "match"  # The column that says why a search found a row.


class Answer(NamedTuple):
    """One line. `review` and `margin` are what albl wrote beside the label, if anything."""

    line: int
    row: int
    text: str
    person: str
    review: str
    margin: float | None


@dataclass
class Answers:
    """The lines of a file.

    Attributes
    ----------
    source
        The name by which the log knows the file.
    is_export, has_cells
        Whether it has the columns that an export adds, and any of the project's besides the id.
    """

    table: Table
    source: str
    lines: list[Answer]
    is_export: bool
    has_cells: bool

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
    label_column = _label_column(project, table, label, path)
    if label_column == id_column:
        raise ValueError(f"--label: {id_column!r} is the id column")
    margins, had_source = _margins(table), table.find(SOURCE) not in (None, label_column)
    if margins:
        _tidy_sources(table)
    texts = take_labels(table, label_column, project.task.name)
    texts = label_studio.unwrapped(texts) if own_ids else texts
    texts = read_later(table, project.ledger(), texts, typed=True)
    is_export = had_source and not table.find(SOURCE)  # That goes with an export's labels.
    reviews = _reviews(table)
    people = {line: people.get(line) or project.by for line in table.cells.index}
    rows = rows_of_lines(project, table, id_column, people)
    lines = [
        Answer(line, row, text, people[line], reviews.get(line, ""), margins.get(line))
        for (line, row), text in zip(rows.items(), texts, strict=True)
    ]
    # Each of its exports has a new name, and repeats all that went before.
    source = label_studio.NAME if own_ids else path.name
    return Answers(table, source, lines, is_export, bool(shared_columns(project, table, id_column)))


def _margins(table: Table) -> dict[int, float]:
    if not (name := table.find(MARGIN)):
        return {}
    return dict(pd.to_numeric(table.cells[name].str.replace(",", "."), "coerce").dropna().items())


def _tidy_sources(table: Table) -> None:
    """A word of one's own in an export's source, such as "checked", is as good as an empty cell."""
    if name := table.find(SOURCE):
        sources = table.cells[name].map(fold).str.extract(f"^({GIVEN}|{PREDICTED})", expand=False)
        if sources.notna().any():
            table.cells[name] = sources.fillna("")


def _reviews(table: Table) -> dict[int, str]:
    current, doubt = table.find(CURRENT), table.find(DOUBT)
    if not current:
        return {}
    pairs = zip(table.cells[current].items(), table.cells[doubt or current], strict=True)
    return {line: mark(label, why) for (line, label), why in pairs if label}


def _label_column(project: Project, table: Table, name: str | None, path: Path) -> str:
    """A source's column is never taken for answers, though it may be called "label" too."""
    ledger, first_name = project.ledger(), project.settings.label_column
    suggested = columns_in(table, project, ledger.live_sources)
    if name is not None:
        if (column := table.require(name)) in suggested.values() and fold(column) != LABEL:
            raise ValueError(f"--label: {name!r} holds this project's suggestions")
        return column
    if sources := [source for source, column in suggested.items() if fold(column) == LABEL]:
        if found := first_name and table.find(first_name):
            return found
        if any(ledger.sources[source].file == path.name for source in sources):
            raise ValueError(
                f"{path.name}: column {LABEL!r} gave this project its suggestions; "
                f"if it now holds answers, pass --label {LABEL}"
            )
    if found := table.find(LABEL) or (first_name and table.find(first_name)):
        return found
    try:
        return table.require(LABEL)
    except ValueError as error:
        raise ValueError(f"{error}; --label names another column") from None


def has_other_edits(project: Project, answers: Answers) -> bool:
    """Tell whether anything was typed outside the label column."""
    stored, cells = project.cells(answers.rows), answers.table.cells
    names = free_names(
        list(stored.columns), [LABEL, *([] if project.settings.id_column else [ROW])]
    )
    columns = {fold(names[column.name]): column for column in project.settings.columns}
    for name in cells.columns.drop(answers.table.require(project.id_name)):
        if (column := columns.get(fold(name))) is None:
            if name not in (CURRENT, DOUBT, MATCH) and any(cells[name]):
                return True
            continue
        # A spreadsheet respells numbers and dates by itself, but puts no words in them.
        key = _letters if column.kind in ("number", "date") else fold
        if list(map(key, cells[name])) != list(map(key, stored[column.name])):
            return True
    return False


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))
