"""Write a file of rows to label."""

from functools import partial
from pathlib import Path

from albl.labeling.answers import has_other_edits, read_answers
from albl.labeling.classes import Classes
from albl.labeling.model import Model
from albl.labeling.project import Project
from albl.labeling.sheets import check_output, write_rows
from albl.tables.labels import LABEL, SKIP


def ask(project: Project, count: int, path: Path, *, audit: bool = False) -> tuple[int, int]:
    """Write up to `count` questions. Return how many, and how many of them were open already."""
    check_output(path, project.path)
    before = project.ledger()
    if len(before.pending_audit if audit else before.pending) < count:
        Model(project).draw(count, "file", audit=audit)
    ledger = project.ledger()
    rows = (ledger.pending_audit if audit else ledger.pending)[:count]
    write_rows(
        project,
        project.cells(rows),
        {LABEL: [""] * len(rows)},
        path,
        replaceable=partial(_is_all_told, project),
        choices=[*ledger.classes, SKIP] if ledger.classes else [],
    )
    return len(rows), sum(row in before.questions for row in rows)


def _is_all_told(project: Project, path: Path) -> bool:
    """Tell whether a file holds only questions of this project, and answers that it has."""
    ledger = project.ledger()
    classes = Classes(ledger.named)
    given = {(entry.row, entry.answer) for entry in ledger.standing.values()}
    answers = read_answers(project, path)
    return not has_other_edits(project, answers) and all(
        (row in ledger.asked or row in ledger.audited)
        and (not text or (row, classes.find(text)) in given)
        for _, row, text in answers
    )
