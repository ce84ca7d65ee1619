"""The columns in which a project's sources come with its rows, and leave in an export.

They are no cells of the rows, so no feature, page, search or file of questions has them.
"""

from collections.abc import Iterable, Mapping

import pandas as pd

from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.labeling.suggestions import names_at
from albl.labeling.tasks import Task
from albl.tables.labels import CHANCE, CONFIDENCE, DUPLICATE_OF, HIGH, LABEL, LOW, MARGIN, SOURCE
from albl.tables.spelling import fold
from albl.tables.suggested import note_strays, read_suggestions
from albl.tables.table import Table

_SUFFIX = "_suggested"
_OURS = (LABEL, SOURCE, MARGIN, CONFIDENCE, LOW, HIGH, DUPLICATE_OF)


def heading(project: Project, source: str) -> str:
    """Return the name of a source's column in an export, where its own may be taken."""
    is_ours = fold(source) in _OURS or fold(source).startswith(CHANCE)
    return source + _SUFFIX * (is_ours or is_own_column(project, source))


def is_own_column(project: Project, name: str) -> bool:
    settings = project.settings
    names = [project.id_name, settings.label_column or "", *(c.name for c in settings.columns)]
    return fold(name) in map(fold, names)


def columns_in(table: Table, project: Project, sources: Iterable[str]) -> dict[str, str]:
    """Return the column of each of these sources that a later table has."""
    found = {
        source: table.find(heading(project, source))
        or (None if is_own_column(project, source) else table.find(source))
        for source in sources
    }
    return {source: column for source, column in found.items() if column}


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
