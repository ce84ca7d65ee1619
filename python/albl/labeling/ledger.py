"""What the log of a project adds up to."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property

from albl.labeling.conflicts import Verdict, settle
from albl.labeling.entries import Entry
from albl.labeling.keys import KEYS, with_keys
from albl.labeling.tasks import Task
from albl.tables.spelling import fold


@dataclass
class Ledger:
    """The state after the first `length` entries. Once made it never changes, so threads share it.

    Attributes
    ----------
    last_change
        The number of the last entry that gave the model something to do.
    standing
        The answers that were not undone, by entry number, under today's class names.
    history, verdicts
        By row: all its answers and undos, under today's class names, and what they come to.
    asked, audited, in_review
        By row, oldest first: its last ordinary question, that of an audit, and that of a review.
        The `origin`, `person`, `tab`, `file` and `time` of each are those of its last holder.
    sent
        By row: the entries by which it went into a file of questions.
    audit_log
        All entries that drew rows for an audit or cancelled them.
    named
        Every class that was ever named, and whether it stays on offer while no row has it.
    withdrawn
        For each tab whose last act was an undo, the answer that it took back.
    sources
        For each source of suggestions that there ever was, the last entry that changed it.
    """

    task: Task
    length: int = 0
    last_change: int = 0
    standing: dict[int, Entry] = field(default_factory=dict)
    history: dict[int, tuple[Entry, ...]] = field(default_factory=dict)
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    asked: dict[int, Entry] = field(default_factory=dict)
    audited: dict[int, Entry] = field(default_factory=dict)
    in_review: dict[int, Entry] = field(default_factory=dict)
    sent: dict[int, tuple[Entry, ...]] = field(default_factory=dict)
    audit_log: list[Entry] = field(default_factory=list)
    writes: list[Entry] = field(default_factory=list)
    named: dict[str, bool] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    class_changes: list[Entry] = field(default_factory=list)
    people: dict[str, None] = field(default_factory=dict)
    withdrawn: dict[str, Entry] = field(default_factory=dict)
    sources: dict[str, Entry] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)
    _key_owners: dict[str, str] = field(default_factory=dict)

    def after(self, entries: Sequence[Entry]) -> "Ledger":
        if not entries:
            return self
        parts = (copy.copy(getattr(self, part.name)) for part in fields(self)[1:])
        ledger = Ledger(self.task, *parts)
        for entry in entries:
            Ledger._take(ledger, entry)
        return ledger

    def _take(self, entry: Entry) -> None:
        self.length = entry.number
        if entry.action not in ("ask", "review", "hold", "withdraw", "write"):
            self.last_change = entry.number
        if entry.person:
            self.people[entry.person] = None
        match entry.action:
            case "label" | "skip" | "undo":
                self._take_answer(entry)
            case "class" | "rename" | "remove":
                self._take_class(entry)
            case "suggest" | "retract":
                self.sources[entry.detail] = entry
            case "write":
                self.writes.append(entry)
            case _:
                self._take_question(entry)

    def _take_answer(self, entry: Entry) -> None:
        self.in_review.pop(entry.row, None)
        if entry.action != "undo":
            self.standing[entry.number] = entry
            self.withdrawn.pop(entry.tab, None)
            for name in self.task.names(entry.label):
                self.named.setdefault(name, False)
        elif entry.undoes in self.standing:
            self.withdrawn[entry.tab] = self.standing.pop(entry.undoes)
        self._settle(entry.row, (*self.history.get(entry.row, ()), entry))
        if any(self._counts[name] == 1 for name in self._names_of(entry.row)):
            self._give_keys()

    def _settle(self, row: int, history: tuple[Entry, ...]) -> None:
        if row in self.verdicts:
            self._counts.subtract(self._names_of(row))
        self.history[row], self.verdicts[row] = history, settle(history)
        self._counts.update(self._names_of(row))

    def _names_of(self, row: int) -> tuple[str, ...]:
        return self.task.names(self.verdicts[row].label)

    def _take_question(self, entry: Entry) -> None:
        row = entry.row
        if entry.origin == "file" and entry.action in ("ask", "audit", "review", "hold"):
            self.sent[row] = (*self.sent.get(row, ()), entry)
        match entry.action:
            case "ask":
                self.asked[row] = entry
            case "audit":
                if row in self.asked and self.asked[row].origin == "page":  # Only a file keeps it.
                    self.asked[row] = self.asked[row]._replace(person="", tab="")
                self.audited.pop(row, None)
                self.audited[row] = entry
                self.audit_log.append(entry)
            case "review":
                if entry.tab:  # A page holds only the row that it shows.
                    self.in_review = {r: e for r, e in self.in_review.items() if e.tab != entry.tab}
                self.in_review[row] = entry
            case "release" if row in self.in_review:
                del self.in_review[row]
            case "hold" | "release":
                self._pass_on(entry)
            case "withdraw":
                self.asked.pop(row, None)
            case "cancel":
                # No undo reopens it. Up to format 2, `undoes` named the first of its entries.
                self.audited = {r: e for r, e in self.audited.items() if e.number < entry.undoes}
                self.audit_log.append(entry)

    def _pass_on(self, entry: Entry) -> None:
        """Give a question another holder. One that was released is like that of a stopped page."""
        questions = self.audited if entry.row in self.audited else self.asked
        if old := questions.get(entry.row):
            new = entry if entry.action == "hold" else Entry("page", "release", entry.row)
            basis = old.basis if new.basis is None else new.basis
            questions[entry.row] = new._replace(
                action=old.action, detail=old.detail, number=old.number, basis=basis
            )

    def _take_class(self, entry: Entry) -> None:
        if entry.action == "class":
            self.named[entry.label], self._key_owners = True, {}  # All are declared at the start.
            if entry.detail:
                self.descriptions[entry.label] = entry.detail
        elif entry.action == "remove":
            self.named[entry.label] = False
            self.descriptions.pop(entry.label, None)
            self.class_changes.append(entry)
        else:
            self._rename(entry.label, entry.detail)
            self.class_changes.append(entry)
        self._give_keys()

    def _rename(self, old: str, new: str) -> None:
        def renamed(entry: Entry) -> Entry:
            label = self.task.replaced(entry.label, old, new)
            return entry if label == entry.label else entry._replace(label=label)

        if not (self.named.get(new) or self._counts[new]):  # No merge, so it keeps its key.
            names = {new: "", old: new}
            self._key_owners = {key: names.get(n, n) for key, n in self._key_owners.items()}
        self.standing = {number: renamed(entry) for number, entry in self.standing.items()}
        for row, history in self.history.items():
            if any(old in self.task.names(entry.label) for entry in history):
                self._settle(row, tuple(map(renamed, history)))
        if new in self.named:
            self.named[new] |= self.named.pop(old)
        else:  # It keeps its place.
            self.named = {new if name == old else name: kept for name, kept in self.named.items()}
        if description := self.descriptions.pop(old, ""):
            self.descriptions.setdefault(new, description)

    def _give_keys(self) -> None:
        self._key_owners = with_keys(self._key_owners, self.classes)

    @property
    def classes(self) -> dict[str, int]:
        """The classes or tags on offer, with counts. A mistyped one goes with its last row."""
        counts = self._counts
        return {name: counts[name] for name, kept in self.named.items() if kept or counts[name]}

    @cached_property
    def keys(self) -> dict[str, str]:
        """The digit of each class on offer, unless there are too many."""
        if len(classes := self.classes) > len(KEYS):
            return {}
        owners = with_keys(self._key_owners, classes)
        return {name: key for key, name in owners.items() if name in classes}

    @property
    def live_sources(self) -> list[str]:
        return [name for name, entry in self.sources.items() if entry.action == "suggest"]

    def class_changes_since(self, basis: int) -> list[Entry]:
        return [entry for entry in self.class_changes if entry.number > basis]

    def renamed(self, label: str, since: int = 0) -> str:
        """Return a label of the entry `since` under today's class names."""
        return self.task.respelled(label, lambda name: self.name_now(name, since))

    def name_now(self, name: str, since: int) -> str:
        """Return today's name of the class that had this one at the entry `since`."""
        for entry in self.class_changes_since(since):
            if entry.action == "rename" and fold(entry.label) == fold(name):
                name = entry.detail
        return name

    @cached_property
    def answers(self) -> dict[int, Entry]:
        """The answer that counts for each row, oldest first. An audit asks a skipped row again."""
        counted = {v.answer.number: v.answer for v in self.verdicts.values() if v.answer}
        return {
            entry.row: entry
            for entry in map(counted.__getitem__, sorted(counted))
            if entry.label or self.audited.get(entry.row, entry).number <= entry.number
        }

    @cached_property
    def by_row(self) -> dict[int, list[Entry]]:
        """All standing answers of each row, oldest first."""
        rows: dict[int, list[Entry]] = {}
        for entry in self.standing.values():
            rows.setdefault(entry.row, []).append(entry)
        return rows

    @cached_property
    def labels(self) -> dict[int, str]:
        return {row: entry.label for row, entry in self.answers.items() if entry.action == "label"}

    @cached_property
    def skipped(self) -> list[int]:
        return [row for row, entry in self.answers.items() if entry.action == "skip"]

    @cached_property
    def disagreements(self) -> list[int]:
        return [row for row in self.answers if self.verdicts[row].is_disputed]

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

    @cached_property
    def spent(self) -> int:
        """How many labels count against the budget: all but those that are as imported."""
        imported = {e.row: e.label for e in self.standing.values() if e.origin == "init"}
        return sum(imported.get(row) != label for row, label in self.labels.items())

    def answer(self, row: int) -> str:
        """Return the row's label, the mark of a skip, or an empty string."""
        return self.answers[row].answer if row in self.answers else ""

    def verdict_at(self, row: int, basis: int) -> Verdict:
        """Return the verdict on a row as of an earlier entry, under today's class names."""
        history = self.history.get(row, ())
        if history and history[-1].number <= basis:
            return self.verdicts[row]
        return settle([entry for entry in history if entry.number <= basis])
