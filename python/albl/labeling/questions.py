"""Write a file of rows to label or to review."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from albl.labeling import audits, holds, label_studio, review
from albl.labeling.answers import MATCH, has_other_edits, read_answers
from albl.labeling.bases import bases
from albl.labeling.holds import Holder, Holding
from albl.labeling.ledger import Ledger
from albl.labeling.model import ProjectModel
from albl.labeling.project import Project
from albl.labeling.searching import ProjectSearch
from albl.labeling.sheets import check_no_input, check_output, write_bytes, write_rows
from albl.tables.labels import LABEL, SKIP


class Asked(NamedTuple):
    """How many rows a file got, and how many of them were open already.

    `held` is what others hold, and `taken` counts the rows that an audit took from each of them.
    """

    rows: int
    again: int
    held: list[Holding]
    taken: Counter[str]


def ask(project: Project, count: int, path: Path) -> Asked:
    """Write up to `count` questions for the project's person."""
    check_questions_file(project, path)
    holder, model, drawn = Holder("file", file=path.name), ProjectModel(project), set[int]()
    before = project.ledger()
    if len(holds.available(project, before)) < count:
        drawn.update(model.draw(count, holder))
    with project.writing() as writer:
        rows = holds.available(project, project.ledger())[:count]
        again = [row for row in rows if row not in drawn]
        writer.append(holder.entry("hold", row) for row in again)
    write_questions(project, before, model, rows, path)
    return Asked(len(rows), len(again), _held(project), Counter())


def ask_for_audit(project: Project, count: int, path: Path) -> Asked:
    """Write the rows of a new audit, or up to `count` of the one that is open."""
    check_questions_file(project, path)
    before, model = project.ledger(), ProjectModel(project)
    rows, is_new, taken = audits.take_part(project, model, count, Holder("file", file=path.name))
    write_questions(project, before, model, rows, path)
    return Asked(len(rows), 0 if is_new else len(rows), _held(project), taken)


def ask_by_search(project: Project, text: str, count: int, path: Path) -> int:
    """Write up to `count` rows that match, which become questions, and return how many."""
    check_questions_file(project, path)
    holder = Holder("file", file=path.name)
    matches = {match.row: str(match) for match in ProjectSearch(project).matches(text, count)}
    with project.writing() as writer:
        ledger = project.ledger()
        taken = holds.of_others(project, ledger)
        rows = [row for row in matches if row not in ledger.answers and row not in taken]
        writer.append(
            holder.entry("hold", row)
            if row in ledger.questions
            else holder.entry("ask", row, "search")
            for row in rows
        )
    added = {MATCH: [matches[row] for row in rows]}
    write_questions(project, ledger, ProjectModel(project), rows, path, added)
    return len(rows)


def ask_for_review(project: Project, count: int, path: Path) -> Asked:
    """Write up to `count` answered rows that deserve a second look."""
    check_questions_file(project, path)
    holder, model = Holder("file", file=path.name), ProjectModel(project)
    doubted = review.suspects(model, count + len(project.ledger().in_review))
    with project.writing() as writer:
        ledger = project.ledger()
        rows = review.queue(project, ledger, doubted)[:count]
        current = [ledger.answer(row) for row in rows]
        doubts = [review.doubt(ledger, row, doubted.get(row)) for row in rows]
        marks = map(review.mark, current, doubts)
        writer.append(holder.entry("review", *pair) for pair in zip(rows, marks, strict=True))
    added = {review.CURRENT: current, review.DOUBT: doubts}
    write_questions(project, ledger, model, rows, path, added)
    return Asked(len(rows), 0, [held for held in _held(project) if held.in_review], Counter())


def _held(project: Project) -> list[Holding]:
    return holds.holdings(holds.of_others(project, project.ledger()).values())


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
    if not (project.task.is_numeric or project.ledger().classes):
        raise ValueError(
            f"Label Studio needs the {project.task.nouns}, and this project has none yet"
        )


def write_questions(
    project: Project,
    before: Ledger,
    model: ProjectModel,
    rows: Sequence[int],
    path: Path,
    added: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write these rows as a table with an empty label, or as tasks for Label Studio.

    `before` is the state before they were handed out, to which a file in the way belongs.
    """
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
        replaceable=partial(_is_all_told, project, before),
        choices=[*ledger.task.choices(ledger.classes), SKIP] if ledger.classes else [],
    )


def _is_all_told(project: Project, ledger: Ledger, path: Path) -> bool:
    """Tell whether a file holds only questions of this project, and answers that it has."""
    answers = read_answers(project, path)
    if has_other_edits(project, answers) or any(row not in ledger.sent for row in answers.rows):
        return False
    key = project.task.key
    return all(
        key(basis.text) in (key(entry.answer) for entry in ledger.by_row.get(line.row, ()))
        for line, basis in bases(ledger, answers).items()
    )
