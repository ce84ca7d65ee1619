"""The lines of a project's log."""

from typing import Literal, NamedTuple

from albl.tables.labels import SKIP

_AboutTheTable = Literal["class", "rename", "remove", "add", "write", "suggest", "retract"]
_Question = Literal["ask", "audit", "review", "hold", "release", "withdraw", "cancel"]
Action = Literal[_AboutTheTable, _Question, "label", "skip", "undo"]
Origin = Literal["init", "file", "page"]

_REVIEWED = "reviewed"


class Entry(NamedTuple):
    """One line of the log. The store gives it its number and time, and by default its person.

    Attributes
    ----------
    file
        The name of the file that an answer, rows or suggestions came from, or that a question
        went to; or the SHA-256 of a written one.
    tab
        The browser tab that gave or undid an answer, or the page that holds a question.
    detail
        A class's description or new name, how a question was chosen if not by the strategy, that
        an answer is a review, what tells a written file from others, or a source of suggestions.
    basis
        The last entry that the author knew of: a person, a written file, or the model that drew.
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

    @property
    def is_review(self) -> bool:
        return self.detail == _REVIEWED


def answer_entry(
    origin: Origin,
    row: int,
    answer: str,
    file: str = "",
    *,
    tab: str = "",
    person: str = "",
    basis: int | None = None,
    reviewed: bool = False,
) -> Entry:
    detail = _REVIEWED if reviewed else ""
    entry = Entry(origin, "skip", row, "", 0, file, person, tab, detail, basis=basis)
    return entry if answer == SKIP else entry._replace(action="label", label=answer)
