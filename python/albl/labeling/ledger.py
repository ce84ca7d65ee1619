"""What the log of a project adds up to."""

import copy
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Literal, NamedTuple

from albl.tables.labels import SKIP

_AboutTheTable = Literal["class", "rename", "remove", "add", "write"]
_Question = Literal["ask", "audit", "cancel", "review"]
Action = Literal[_AboutTheTable, _Question, "label", "skip", "undo"]
Origin = Literal["init", "file", "page"]
REVIEWED = "reviewed"


class Entry(NamedTuple):
    """One line of the log. The store gives it its number and time, and by default its person.

    Attributes
    ----------
    file
        The name of the file that an answer or rows came from, or the SHA-256 of a written one.
    tab
        The browser tab that gave or undid an answer.
    detail
        A class's description or new name, how a question was chosen if not by the strategy, or
        `REVIEWED` on an answer that settles its row.
    """

    origin: Origin
    action: Action
    row: int = -1
    label: str = ""
    undoes: int = 0
    file: str = ""
    person: str = ""
    tab: str = ""
    detail: str = ""
    number: int = 0
    time: str = ""
    basis: int | None = None

    @property
    def answer(self) -> str:
        """The label, or the mark of a skip."""
        return SKIP if self.action == "skip" else self.label


def answer_entry(
    origin: Origin, row: int, answer: str, file: str = "", tab: str = "", reviewed: bool = False
) -> Entry:
    entry = Entry(origin, "skip", row, file=file, tab=tab, detail=REVIEWED if reviewed else "")
    return entry if answer == SKIP else entry._replace(action="label", label=answer)


@dataclass
class Ledger:
    """The state after the first `length` entries. Once made it never changes, so threads share it.

    Attributes
    ----------
    last_change
        The number of the last entry that gave the model something to take in.
    standing
        The answers that were not undone, by entry number, under today's class names.
    asked, audited, in_review
        By row, oldest first: its last ordinary question, that of an audit, and that of a review.
    named
        Every class that was ever named, and whether it stays on offer while no row has it.
    withdrawn
        For each tab whose last act was an undo, the answer that it took back.
    """

    length: int = 0
    last_change: int = 0
    last_cancel: int = 0
    standing: dict[int, Entry] = field(default_factory=dict)
    asked: dict[int, Entry] = field(default_factory=dict)
    audited: dict[int, Entry] = field(default_factory=dict)
    in_review: dict[int, Entry] = field(default_factory=dict)
    named: dict[str, bool] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    renames: list[Entry] = field(default_factory=list)
    removals: list[Entry] = field(default_factory=list)
    people: dict[str, None] = field(default_factory=dict)
    withdrawn: dict[str, Entry] = field(default_factory=dict)

    def after(self, entries: Sequence[Entry]) -> "Ledger":
        if not entries:
            return self
        ledger = Ledger(*(copy.copy(getattr(self, part.name)) for part in fields(self)))
        for entry in entries:
            Ledger._take(ledger, entry)
        return ledger

    def _take(self, entry: Entry) -> None:
        self.length = entry.number
        if entry.action not in ("ask", "review", "write"):
            self.last_change = entry.number
        if entry.person:
            self.people[entry.person] = None
        match entry.action:
            case "label" | "skip":
                self.standing[entry.number] = entry
                self.in_review.pop(entry.row, None)
                self.withdrawn.pop(entry.tab, None)
                if entry.label:
                    self.named.setdefault(entry.label, False)
            case "undo" if entry.undoes in self.standing:
                self.withdrawn[entry.tab] = self.standing.pop(entry.undoes)
            case "ask":
                self.asked[entry.row] = entry
            case "audit":
                self.audited.pop(entry.row, None)
                self.audited[entry.row] = entry
            case "cancel":
                self.audited = {r: e for r, e in self.audited.items() if e.number < entry.undoes}
                self.last_cancel = entry.number
            case "review":
                self.in_review[entry.row] = entry
            case "class":
                self.named[entry.label] = True
                if entry.detail:
                    self.descriptions[entry.label] = entry.detail
            case "remove":
                self.named[entry.label] = False
                self.descriptions.pop(entry.label, None)
                self.removals.append(entry)
            case "rename":
                self._rename(entry.label, entry.detail)
                self.renames.append(entry)

    def _rename(self, old: str, new: str) -> None:
        for number, entry in self.standing.items():
            if entry.label == old:
                self.standing[number] = entry._replace(label=new)
        if new in self.named:
            self.named[new] |= self.named.pop(old)
        else:  # It keeps its place, and so its key.
            self.named = {new if name == old else name: kept for name, kept in self.named.items()}
        if description := self.descriptions.pop(old, ""):
            self.descriptions.setdefault(new, description)

    def renamed(self, name: str, since: int = 0) -> str:
        """Return today's name of the class that had this one at the entry `since`."""
        for entry in self.renames:
            if entry.number > since and entry.label == name:
                name = entry.detail
        return name

    @cached_property
    def answers(self) -> dict[int, Entry]:
        """The answer that counts for each row, oldest first. An audit asks a skipped row again."""
        answers: dict[int, Entry] = {}
        for entry in self.standing.values():
            answers.pop(entry.row, None)
            if entry.label or self.audited.get(entry.row, entry).number <= entry.number:
                answers[entry.row] = entry
        return answers

    @cached_property
    def by_row(self) -> dict[int, list[Entry]]:
        """All standing answers of each row, oldest first."""
        rows = defaultdict(list)
        for entry in self.standing.values():
            rows[entry.row].append(entry)
        return dict(rows)

    @cached_property
    def labels(self) -> dict[int, str]:
        return {row: entry.label for row, entry in self.answers.items() if entry.action == "label"}

    @cached_property
    def skipped(self) -> list[int]:
        return [row for row, entry in self.answers.items() if entry.action == "skip"]

    @cached_property
    def questions(self) -> dict[int, Entry]:
        """Everyone's open questions: those of an audit first, then oldest first."""
        questions = self.audited | self.asked | self.audited
        return {row: entry for row, entry in questions.items() if row not in self.answers}

    @property
    def pending(self) -> list[int]:
        return list(self.questions)

    @cached_property
    def pending_audit(self) -> list[int]:
        return [row for row in self.questions if row in self.audited]

    def pending_for(self, person: str, *, audit: bool = False) -> list[int]:
        rows = self.pending_audit if audit else self.questions
        return [row for row in rows if self.questions[row].person == person]

    @cached_property
    def classes(self) -> dict[str, int]:
        """The classes on offer, with their counts. A mistyped one goes with its last row."""
        counts = Counter(self.labels.values())
        return {name: counts[name] for name, kept in self.named.items() if kept or counts[name]}

    @cached_property
    def spent(self) -> int:
        """How many labels count against the budget: all but those that are as imported."""
        imported = {e.row: e.label for e in self.standing.values() if e.origin == "init"}
        return sum(imported.get(row) != label for row, label in self.labels.items())

    def answer(self, row: int) -> str:
        """Return the row's label, the mark of a skip, or an empty string."""
        return self.answers[row].answer if row in self.answers else ""

    def replaced(self, entry: Entry) -> str:
        """Return the answer that undoing `entry` would bring back, or an empty string."""
        earlier = (e for e in reversed(self.by_row[entry.row]) if e.number < entry.number)
        return next((e.answer for e in earlier), "")
