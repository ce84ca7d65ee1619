"""Write a file of rows to label or to review."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from albl.labeling import label_studio, review
from albl.labeling.answers import has_other_edits, read_answers
from albl.labeling.classes import Classes, successor
from albl.labeling.ledger import Entry
from albl.labeling.model import ProjectModel
from albl.labeling.project import Project
from albl.labeling.searching import ProjectSearch
from albl.labeling.sheets import check_no_input, check_output, write_bytes, write_rows
from albl.tables.labels import LABEL, SKIP


class Asked(NamedTuple):
    """How many rows a file got, how many of them were open already, and what others hold."""

    rows: int
    again: int
    held: Counter[str]


def ask(project: Project, count: int, path: Path, *, audit: bool = False) -> Asked:
    """Write up to `count` questions for the project's person."""
    check_questions_file(project, path)
    before, model = project.ledger(), ProjectModel(project)
    if len(before.pending_for(project.by, audit=audit)) < count:
        model.draw(count, "file", audit=audit)
    ledger = project.ledger()
    rows = ledger.pending_for(project.by, audit=audit)[:count]
    write_questions(project, model, rows, path)
    open_before = set(before.pending_for(project.by, audit=audit))
    held = Counter(e.person for e in ledger.questions.values() if e.person != project.by)
    return Asked(len(rows), len(open_before.intersection(rows)), held)


def ask_by_search(project: Project, text: str, count: int, path: Path) -> int:
    """Write up to `count` rows that match, which become questions, and return how many."""
    check_questions_file(project, path)
    matches = ProjectSearch(project).rows(text, count)
    with project.writing() as writer:
        ledger = project.ledger()
        own = set(ledger.pending_for(project.by))
        new = [row for row in matches if row not in ledger.answers and row not in ledger.questions]
        writer.append(Entry("file", "ask", row, detail="search") for row in new)
    own.update(new)
    rows = [row for row in matches if row in own]
    write_questions(project, ProjectModel(project), rows, path)
    return len(rows)


def ask_for_review(project: Project, count: int, path: Path) -> int:
    """Write up to `count` answered rows that deserve a second look, and return how many."""
    check_questions_file(project, path)
    model = ProjectModel(project)
    doubted = review.suspects(model, count + len(project.ledger().in_review))
    with project.writing() as writer:
        ledger = project.ledger()
        rows = review.queue(ledger, doubted, project.by)[:count]
        writer.append(Entry("file", "review", row) for row in rows)
    added = {
        review.CURRENT: [ledger.answer(row) for row in rows],
        review.DOUBT: [review.doubt(ledger, row, doubted.get(row)) for row in rows],
    }
    write_questions(project, model, rows, path, added)
    return len(rows)


def check_questions_file(project: Project, path: Path) -> None:
    """Refuse a file that questions cannot be written to, before any is drawn."""
    if path.suffix.lower() == ".ris":
        raise ValueError("RIS has no column to fill in; write the questions to a table")
    if path.suffix.lower() != label_studio.SUFFIX:
        check_output(path, project.path)
        return
    check_no_input(path, project.path)
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"no file can be written at {str(path)!r}")
    if not project.ledger().classes:
        raise ValueError("Label Studio needs the classes, and this project has none yet")


def write_questions(
    project: Project,
    model: ProjectModel,
    rows: Sequence[int],
    path: Path,
    added: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write these rows as a table with an empty label, or as tasks for Label Studio."""
    ledger = project.ledger()
    if path.suffix.lower() == label_studio.SUFFIX:
        # An audit is worth nothing if its answers lean on the model.
        guesses = model.guesses([row for row in rows if row not in ledger.audited])
        tasks, config = label_studio.documents(project, rows, added or {}, guesses)
        write_bytes(project, config, label_studio.config_path(path))
        write_bytes(project, tasks, path)
        return
    vectors = [column.name for column in project.settings.columns if column.kind == "vector"]
    write_rows(
        project,
        project.cells(rows).drop(columns=vectors),
        {**(added or {}), LABEL: [""] * len(rows)},
        path,
        replaceable=partial(_is_all_told, project),
        choices=[*ledger.classes, SKIP] if ledger.classes else [],
    )


def _is_all_told(project: Project, path: Path) -> bool:
    """Tell whether a file holds only questions of this project, and answers that it has."""
    ledger = project.ledger()
    classes = Classes(ledger.named)
    given = {(entry.row, entry.answer) for entry in ledger.standing.values()}
    answers = read_answers(project, path)
    return not has_other_edits(project, answers) and all(
        (line.reviews or line.row in ledger.asked or line.row in ledger.audited)
        and (
            not line.text
            or (line.row, classes.find(line.text) or successor(ledger, line.text)) in given
        )
        for line in answers.lines
    )
