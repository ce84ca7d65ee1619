"""The columns in which a project's sources come with its rows, and leave in an export.

They are no cells of the rows, so no feature, page, search or file of questions has them.
"""

from collections.abc import Iterable, Mapping

import pandas as pd

from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.labeling.suggestions import names_at
from albl.labeling.tasks import Task
from albl.tables.labels import LABEL, SUGGESTED
from albl.tables.spelling import fold
from albl.tables.suggested import note_strays, read_suggestions
from albl.tables.table import Table


def heading(project: Project, source: str) -> str:
    """Return the name of a source's column in an export, by which later commands know it."""
    is_marked = fold(source).endswith(SUGGESTED) and not is_own_column(project, source)
    return source if is_marked else f"{source}_{SUGGESTED}"


def is_own_column(project: Project, name: str) -> bool:
    settings = project.settings
    names = [project.id_name, settings.label_column or "", *(c.name for c in settings.columns)]
    return fold(name) in map(fold, names)


def columns_in(table: Table, project: Project, sources: Iterable[str]) -> dict[str, str]:
    """Return the column of each of these sources that a later table has."""
    entries, found = project.ledger().sources, {}
    for source in sources:
        came_from = entries[source].label if source in entries else ""
        names = [source] if fold(came_from) in ("", LABEL) else [source, came_from]
        names = [heading(project, source), *(n for n in names if not is_own_column(project, n))]
        if column := next(filter(None, map(table.find, names)), None):
            found[source] = column
    return found


def take_suggestions(table: Table, columns: Mapping[str, str], task: Task) -> dict[str, pd.Series]:
    """Remove the sources' columns from the table, and return their texts."""
    texts = {source: read_suggestions(table, name, task.name) for source, name in columns.items()}
    table.cells = table.cells.drop(columns=list(columns.values()))
    return texts


def by_row(texts: pd.Series, rows: Iterable[int]) -> dict[int, str]:
    """Return each row's text. Of a reference's copies, the first that has one speaks."""
    found: dict[int, str] = {}
    for row, text in zip(rows, texts, strict=True):
        found[row] = found.get(row) or text
    return found


def note_left_out(table: Table, ledger: Ledger, columns: Iterable[pd.Series]) -> None:
    task, names = ledger.task, names_at(ledger, ledger.length)
    advice = f"; they count once the project has such a {task.noun}"
    if not ledger.classes:
        advice += f", and it has none yet: name the {task.nouns} with `albl init --classes`, or as "
        advice += "you answer"
    for texts in columns:
        note_strays(table, texts, task.name, names, "" if task.is_numeric else advice)
