"""What the log of a project adds up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from albl.tables.labels import SKIP

Action = Literal["class", "ask", "audit", "label", "skip", "undo", "write"]
Origin = Literal["init", "file", "page"]


class Entry(NamedTuple):
    """One line of the log. The store gives it its number.

    `file` is the name of the file that an answer came from, or the SHA-256 of a written one.
    """

    origin: Origin
    action: Action
    row: int = -1
    label: str = ""
    undoes: int = 0
    file: str = ""
    number: int = 0

    @property
    def answer(self) -> str:
        """The label, or the mark of a skip."""
        return SKIP if self.action == "skip" else self.label


def answer_entry(origin: Origin, row: int, answer: str, file: str = "") -> Entry:
    if answer == SKIP:
        return Entry(origin, "skip", row, file=file)
    return Entry(origin, "label", row, answer, file=file)


@dataclass(frozen=True)
class Ledger:
    """The state after the first `length` entries. It never changes, so threads can share it.

    Attributes
    ----------
    last_answer
        The number of the last entry that gave or undid an answer.
    standing
        The answers that were not undone, by entry number. A row's last one counts.
    asked
        The rows that were asked for, oldest first, and whether for an audit.
    named
        Every class that was ever named, and whether it stays on offer while no row has it.
    """

    length: int = 0
    last_answer: int = 0
    standing: dict[int, Entry] = field(default_factory=dict)
    asked: dict[int, bool] = field(default_factory=dict)
    named: dict[str, bool] = field(default_factory=dict)

    def after(self, entries: Sequence[Entry]) -> "Ledger":
        if not entries:
            return self
        standing, asked, named = dict(self.standing), dict(self.asked), dict(self.named)
        for entry in entries:
            if entry.action == "class":
                named[entry.label] = True
            elif entry.action == "undo":
                standing.pop(entry.undoes, None)
            elif entry.action in ("ask", "audit"):
                asked[entry.row] = entry.action == "audit"
            elif entry.action in ("label", "skip"):
                standing[entry.number] = entry
                if entry.action == "label":
                    named.setdefault(entry.label, False)
        answers = (e.number for e in entries if e.action in ("label", "skip", "undo"))
        return Ledger(
            entries[-1].number, max(answers, default=self.last_answer), standing, asked, named
        )

    @cached_property
    def answers(self) -> dict[int, Entry]:
        """The answer that counts for each row, oldest first."""
        answers: dict[int, Entry] = {}
        for entry in self.standing.values():
            answers.pop(entry.row, None)
            answers[entry.row] = entry
        return answers

    @cached_property
    def labels(self) -> dict[int, str]:
        return {row: entry.label for row, entry in self.answers.items() if entry.action == "label"}

    @cached_property
    def skipped(self) -> list[int]:
        return [row for row, entry in self.answers.items() if entry.action == "skip"]

    @cached_property
    def pending(self) -> list[int]:
        """The open questions: those of an audit first, then oldest first."""
        rows = [row for row in self.asked if row not in self.answers]
        return sorted(rows, key=lambda row: not self.asked[row])

    @cached_property
    def pending_audit(self) -> list[int]:
        return [row for row in self.pending if self.asked[row]]

    @cached_property
    def classes(self) -> dict[str, int]:
        """The classes on offer, with their counts. A mistyped one goes with its last row."""
        counts = Counter(self.labels.values())
        return {name: counts[name] for name, kept in self.named.items() if kept or counts[name]}

    @cached_property
    def spent(self) -> int:
        """How many labels count against the budget: all but the imported ones."""
        return sum(e.action == "label" and e.origin != "init" for e in self.answers.values())

    def answer(self, row: int) -> str:
        """Return the row's label, the mark of a skip, or an empty string."""
        return self.answers[row].answer if row in self.answers else ""

    def replaced(self, entry: Entry) -> str:
        """Return the answer that undoing `entry` would bring back, or an empty string."""
        earlier = (e for e in reversed(self.standing.values()) if e.number < entry.number)
        return next((e.answer for e in earlier if e.row == entry.row), "")
