"""Read a file of answers into a project."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from albl.labeling.classes import Classes
from albl.labeling.ledger import answer_entry
from albl.labeling.project import ROW, Project
from albl.labeling.sheets import free_names
from albl.tables.labels import LABEL, SKIP, take_labels
from albl.tables.messages import listing, quoted
from albl.tables.options import UNGUIDED, Reading
from albl.tables.read import read_table
from albl.tables.spelling import fold
from albl.tables.table import Table

_DECIMAL = re.compile(r"0*(\d+)(?:[.,](\d*?)0*)?")
_SPARE_ZERO = re.compile(r"0\d+([.,]\d+)?|\d+[.,]\d*[1-9]0+")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_NOT_PLAIN = re.compile(r"[^a-z0-9]")


@dataclass
class Told:
    """What a file of answers did. `changes` holds the id, the old answer and the new."""

    labeled: int = 0
    skipped: int = 0
    known: int = 0
    empty: int = 0
    changes: list[tuple[str, str, str]] = field(default_factory=list)
    new_classes: list[str] = field(default_factory=list)


@dataclass
class Answers:
    """The lines of a file, matched to the rows of a project."""

    table: Table
    lines: list[int]
    rows: list[int]
    texts: list[str]

    def __iter__(self) -> Iterator[tuple[int, int, str]]:
        return zip(self.lines, self.rows, self.texts, strict=True)


def tell(
    project: Project, path: Path, *, new_classes: bool = False, reading: Reading = UNGUIDED
) -> Told:
    """Record all the answers in a file, or none."""
    answers, told = read_answers(project, path, reading), Told()
    with project.writing() as writer:
        ledger, ids = project.ledger(), project.ids
        classes, entries = Classes(ledger.classes), []
        earlier = {e.row: e.answer for e in ledger.standing.values() if e.file == path.name}
        for line, row, text in answers:
            if not text:
                told.empty += 1
                continue
            try:
                answer = classes.add(text) if new_classes else _known_class(classes, text)
            except ValueError as error:
                raise answers.table.error(line, str(error)) from None
            if answer == (old := ledger.answer(row)):
                told.known += 1
                continue
            if answer == earlier.get(row):
                answers.table.notes.append(
                    f"left out line {line}: this file gave {quoted(answer)} before, and it was "
                    f"corrected to {quoted(old)}; to go back, use the page or another file"
                )
                continue
            entries.append(answer_entry("file", row, answer, path.name))
            if old:
                told.changes.append((ids[row], old, answer))
            elif answer == SKIP:
                told.skipped += 1
            else:
                told.labeled += 1
        writer.append(entries)
    told.new_classes = classes.names[len(ledger.classes) :]
    if not any(answers.texts):
        _note_misplaced(answers.table, classes)
    answers.table.log_notes()
    return told


def _note_misplaced(table: Table, classes: Classes) -> None:
    for name, cells in table.cells.items():
        if any(cells) and all(map(classes.find, filter(None, cells))):
            table.notes.append(f"column {name!r} holds class names, but only {LABEL!r} is read")


def _known_class(classes: Classes, text: str) -> str:
    if found := classes.find(text):
        return found
    known = f"the classes are {listing(classes.names)}" if classes.names else "there is none yet"
    raise ValueError(
        f"{quoted(text)} is not a known class ({known}); correct it, or pass --new-classes"
    )


def read_answers(project: Project, path: Path, reading: Reading = UNGUIDED) -> Answers:
    table = read_table(path, [project.id_name, LABEL], reading)
    id_column = table.require(project.id_name)
    first_name = project.settings.label_column
    label_column = table.find(LABEL) or (first_name and table.find(first_name))
    texts = take_labels(table, label_column or table.require(LABEL))
    ids, lines = _Ids(project, table.cells[id_column]), dict[int, int]()
    for line, text in table.cells[id_column].items():
        try:
            row = ids.row(text)
        except ValueError as error:
            raise table.error(line, str(error)) from None
        if lines.setdefault(row, line) != line:
            raise table.error(line, f"duplicate id {quoted(text)}: it is on line {lines[row]} too")
    answers = Answers(table, list(lines.values()), list(lines), list(texts))
    _check_same_rows(project, answers, exclude={id_column, str(texts.name)})
    return answers


class _Ids:
    """Finds a row by its id, even if a spreadsheet took the id for a number."""

    def __init__(self, project: Project, texts: Iterable[str]) -> None:
        self._project = project
        self._exact = {name: row for row, name in enumerate(project.ids)}
        self._pending = set(project.ledger().pending)
        self._zeros_survived = any(map(_SPARE_ZERO.fullmatch, texts))

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for name, row in self._exact.items():
            rows[_loose_id(name)].append(row)
        return rows

    def row(self, text: str) -> int:
        if not text:
            raise ValueError("this line has no id; fill it in, or delete the line")
        exact = self._exact.get(text)
        if exact is not None and (exact in self._pending or self._zeros_survived):
            return exact
        alike = self._loose.get(_loose_id(text), [])
        # "7" is taken at its word, unless it is "007" that was asked for.
        if exact is not None and (not _DECIMAL.fullmatch(text) or self._pending.isdisjoint(alike)):
            return exact
        if len(alike) == 1:
            return alike[0]
        if alike:
            names = listing([self._project.ids[row] for row in alike])
            raise ValueError(
                f"the id {quoted(text)} could be any of {names}; xlsx keeps ids intact"
            )
        hint = "; a spreadsheet rounded it, which xlsx avoids" if _ROUNDED.fullmatch(text) else ""
        raise ValueError(f"unknown id {quoted(text)}{hint}")


def _loose_id(text: str) -> str:
    key = fold(text).lstrip("'")
    number = _DECIMAL.fullmatch(key)
    return f"{number[1]}.{number[2] or ''}" if number else key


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
            answers.lines[foreign[0]],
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
            if any(cells[name]):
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
