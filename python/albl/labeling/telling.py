"""Record a file of answers in a project."""

from dataclasses import dataclass, field
from pathlib import Path

from albl._messages import listing, quoted
from albl.labeling.answers import Answer, Answers, read_answers
from albl.labeling.bases import Basis, bases
from albl.labeling.classes import Classes, successor, twin_warnings
from albl.labeling.conflicts import settle
from albl.labeling.entries import Entry, answer_entry
from albl.labeling.finding import placeholder, sought
from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.labeling.review import CURRENT
from albl.labeling.source_columns import columns_in
from albl.labeling.tasks import Task
from albl.tables.labels import SKIP
from albl.tables.options import UNGUIDED, Reading
from albl.tables.table import Table


@dataclass
class Told:
    """What a file of answers did. `changes` holds the id, the old answer and the new.

    `kept` counts the skips and the stale answers whose rows keep another label.
    """

    labeled: int = 0
    skipped: int = 0
    confirmed: int = 0
    known: int = 0
    kept: int = 0
    empty: int = 0
    changes: list[tuple[str, str, str]] = field(default_factory=list)
    new_classes: list[str] = field(default_factory=list)
    disagreements: int = 0


def tell(
    project: Project,
    path: Path,
    *,
    new_classes: bool = False,
    label: str | None = None,
    reading: Reading = UNGUIDED,
) -> Told:
    """Record all the answers in a file, or none."""
    answers = read_answers(project, path, reading, label)
    with project.writing() as writer:
        telling = _Telling(project, answers, new_classes)
        for line, basis in bases(telling.ledger, answers).items():
            telling.take(line, basis)
        writer.append(telling.entries)
    told, table, before = telling.told, answers.table, telling.ledger.classes
    told.empty = sum(not line.text for line in answers.lines)
    told.new_classes = telling.classes.names[len(before) :]
    told.disagreements = len(set(project.ledger().disagreements).intersection(answers.rows))
    table.notes += telling.notes()
    table.notes += twin_warnings(before, told.new_classes, project.task)
    if told.empty == len(answers.lines):
        suggested = columns_in(table, project, telling.ledger.sources).values()
        _note_misplaced(table, telling.classes, [CURRENT, *suggested])
    table.log_notes()
    return told


class _Telling:
    """Turns the lines of a file into entries, given the log as it stands."""

    def __init__(self, project: Project, answers: Answers, new_classes: bool) -> None:
        self.ledger = ledger = project.ledger()
        self.classes, self.told, self.entries = (
            Classes(ledger.classes, ledger.task),
            Told(),
            list[Entry](),
        )
        self._answers, self._new_classes = answers, new_classes
        self._ids, self._sought = project.ids, sought(project.settings, ledger)
        self._placeholder = placeholder(project.settings, ledger)
        self._histories: dict[int, list[Entry]] = {}
        self._outdated: list[Answer] = []

    def take(self, line: Answer, basis: Basis) -> None:
        ledger, told, row, key = self.ledger, self.told, line.row, self.ledger.task.key
        history = self._histories.setdefault(row, list(ledger.history.get(row, ())))
        before = settle(history).answer
        if before and not before.label and before.number <= ledger.length:
            before = ledger.answers.get(row)  # An audit asks a skipped row again.
        if not basis.is_edited and (before or basis.text != SKIP):
            if key(basis.text) in (key(ledger.answer(row)), SKIP):
                told.known += 1
            else:
                self._outdated.append(line)
            return
        answer = self._label_of(line, basis.text)
        entry = answer_entry(
            "file",
            row,
            answer,
            basis.file,
            person=line.person,
            basis=basis.entry,
            reviewed=basis.is_review,
        )
        self.entries.append(entry)
        history.append(entry._replace(number=ledger.length + len(self.entries)))
        after = settle(history)
        if (after.label or SKIP) != answer:
            told.kept += 1
        elif not before:
            told.skipped += answer == SKIP
            told.labeled += answer != SKIP
        elif answer != before.answer:
            told.changes.append((self._ids[row], before.answer, answer))
        elif after.is_confirmed and after.label:
            told.confirmed += 1
        else:
            told.known += 1

    def notes(self) -> list[str]:
        """Say which lines were left out, because their rows were corrected elsewhere."""
        if not self._outdated:
            return []
        first, more = self._outdated[0], len(self._outdated) - 1
        now = self.ledger.answer(first.row)
        change = f"corrected to {quoted(now)}" if now else "withdrawn"
        return [
            f"left out line {first.line}{f' and {more:,} more' if more else ''}: it still says "
            f"{quoted(first.text)}, which has since been {change}; to go back, use the page, or "
            "a new file of ids and labels"
        ]

    def _label_of(self, line: Answer, text: str) -> str:
        table, task = self._answers.table, self.ledger.task
        if task.key(text) != task.key(line.text):
            _note_renamed(table, task, line.text, text)
        is_the_rest = self._names_the_rest(text)
        try:
            label = label_of(
                text, self.ledger, self.classes, table, self._new_classes or is_the_rest
            )
        except ValueError as error:
            raise table.error(line.line, str(error)) from None
        if is_the_rest and self._placeholder:
            self.entries.append(Entry("file", "remove", label=self._placeholder))
        return label

    def _names_the_rest(self, text: str) -> bool:
        """--find names one class, and the first answers may name the other."""
        classes, labels = self.classes, (entry.label for entry in self.entries)
        return (
            set(classes.names) - {self._placeholder} == {self._sought}
            and not (classes.find(text) or successor(self.ledger, text))
            and classes.meant_by(text) != self._sought
            and not (self._placeholder and self._placeholder in labels)
        )


def label_of(text: str, ledger: Ledger, classes: Classes, table: Table, new_classes: bool) -> str:
    """Return what a label in a file stands for. A new class is added to `classes`."""
    if classes.find(text) == SKIP:
        return SKIP
    return ledger.task.respelled(text, lambda n: _class_of(n, ledger, classes, table, new_classes))


def _class_of(text: str, ledger: Ledger, classes: Classes, table: Table, new_classes: bool) -> str:
    task = ledger.task
    if new_classes or classes.find(text):
        return classes.add(text)
    if name := successor(ledger, text):
        _note_renamed(table, task, text, name)
        return name
    task.check_name(text, classes.find)
    known = (
        f"the {task.nouns} are {listing(classes.names)}" if classes.names else "there is none yet"
    )
    if twin := classes.meant_by(text):
        known = f"did you mean {quoted(twin)}?"
    raise ValueError(
        f"{quoted(text)} is not a known {task.noun} ({known}); correct it, or pass --new-classes"
    )


def _note_renamed(table: Table, task: Task, old: str, new: str) -> None:
    if (note := f"the {task.noun} {quoted(old)} has become {quoted(new)}") not in table.notes:
        table.notes.append(note)


def _note_misplaced(table: Table, classes: Classes, no_answers: list[str]) -> None:
    for name, cells in table.cells.items():
        if name not in no_answers and any(cells) and all(map(classes.find, filter(None, cells))):
            table.notes.append(f"column {name!r} holds {classes.task.noun} names; --label reads it")
