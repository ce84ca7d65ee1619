"""Record a file of answers in a project."""

from dataclasses import dataclass, field
from pathlib import Path

from albl.labeling.answers import Answer, Answers, read_answers
from albl.labeling.classes import Classes, successor, twin_warnings
from albl.labeling.ledger import REVIEWED, Entry, Ledger, answer_entry
from albl.labeling.project import Project
from albl.labeling.review import CURRENT, disagreements
from albl.tables.labels import SKIP
from albl.tables.messages import listing, quoted
from albl.tables.options import UNGUIDED, Reading
from albl.tables.table import Table


@dataclass
class Told:
    """What a file of answers did. `changes` holds the id, the old answer and the new."""

    labeled: int = 0
    skipped: int = 0
    confirmed: int = 0
    known: int = 0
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
        # --find names one class, and the first answers name the other.
        new_classes |= bool(project.settings.find) and len(project.ledger().classes) == 1
        telling = _Telling(project, answers, new_classes)
        for answer in answers.lines:
            telling.take(answer)
        writer.append(telling.entries)
    told, table, before = telling.told, answers.table, telling.ledger.classes
    told.new_classes = telling.classes.names[len(before) :]
    told.disagreements = len(set(disagreements(project.ledger())).intersection(answers.rows))
    table.notes += twin_warnings(before, told.new_classes)
    if told.empty == len(answers.lines):
        _note_misplaced(table, telling.classes)
    table.log_notes()
    return told


class _Telling:
    """Turns the lines of a file into entries, given the log as it stands."""

    def __init__(self, project: Project, answers: Answers, new_classes: bool) -> None:
        self.ledger = ledger = project.ledger()
        self.classes, self.told, self.entries = Classes(ledger.classes), Told(), list[Entry]()
        self._answers, self._new_classes = answers, new_classes
        self._ids, self._by = project.ids, project.by
        self._now: dict[int, str] = {}
        # An old batch may hold a row that is now in review, but it holds others too.
        self._is_review = all(
            row in ledger.in_review or any(e.detail == REVIEWED for e in ledger.by_row.get(row, ()))
            for row in answers.rows
        )

    def take(self, line: Answer) -> None:
        ledger, told, source, row = self.ledger, self.told, self._answers.source, line.row
        if not line.text:
            told.empty += 1
            return
        try:
            answer = class_of(
                line.text, ledger, self.classes, self._answers.table, self._new_classes
            )
        except ValueError as error:
            raise self._answers.table.error(line.line, str(error)) from None
        old, person = self._now.get(row, ledger.answer(row)), line.person or self._by
        own = [e for e in ledger.by_row.get(row, ()) if not person or e.person in ("", person)]
        reviewed = row in ledger.in_review and (line.reviews or self._is_review)
        if not reviewed:
            seconds = person and not any((e.person, e.answer) == (person, answer) for e in own)
            if answer == old and not seconds:
                told.known += 1
                return
            earlier = [e.answer for e in own if e.file == source]
            if earlier[-1:] == [answer] and self._stays_corrected(line, answer, old):
                return
        entry = answer_entry("file", row, answer, source, reviewed=reviewed)
        self.entries.append(entry._replace(person=person))
        self._now[row] = answer
        if answer == old:
            told.confirmed += 1
        elif old:
            told.changes.append((self._ids[row], old, answer))
        elif answer == SKIP:
            told.skipped += 1
        else:
            told.labeled += 1

    def _stays_corrected(self, line: Answer, answer: str, old: str) -> bool:
        """Keep a file that is told again from undoing what was corrected elsewhere."""
        if answer == old:
            self.told.known += 1
        elif old:
            self._answers.table.notes.append(
                f"left out line {line.line}: this file gave {quoted(answer)} before, and it was "
                f"corrected to {quoted(old)}; to go back, use the page or another file"
            )
        return bool(old)


def class_of(text: str, ledger: Ledger, classes: Classes, table: Table, new_classes: bool) -> str:
    """Return what a label in a file stands for. A new class is added to `classes`."""
    if new_classes or classes.find(text):
        return classes.add(text)
    if name := successor(ledger, text):
        note = f"the class {quoted(text)} has become {quoted(name)}"
        if note not in table.notes:
            table.notes.append(note)
        return name
    known = f"the classes are {listing(classes.names)}" if classes.names else "there is none yet"
    if twin := classes.twin(text):
        known = f"did you mean {quoted(twin)}?"
    raise ValueError(
        f"{quoted(text)} is not a known class ({known}); correct it, or pass --new-classes"
    )


def _note_misplaced(table: Table, classes: Classes) -> None:
    for name, cells in table.cells.items():
        if name != CURRENT and any(cells) and all(map(classes.find, filter(None, cells))):
            table.notes.append(f"column {name!r} holds class names; --label reads it")
