"""The columns in which a project's sources come with its rows, and leave in an export.

They are no cells of the rows, so no feature, page, search or file of questions has them.
"""

from collections.abc import Iterable

import pandas as pd

from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.labeling.suggestions import names_at
from albl.tables.labels import LABEL, SUGGESTED, is_suggested
from albl.tables.spelling import fold
from albl.tables.suggested import note_strays
from albl.tables.table import Table


def heading(project: Project, source: str) -> str:
    """Return the name of a source's column in an export, by which later commands know it."""
    name, others = source, {fold(other) for other in project.ledger().sources if other != source}
    while not is_suggested(name) or is_own_column(project, name) or fold(name) in others:
        name += f"_{SUGGESTED}"
    return name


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
