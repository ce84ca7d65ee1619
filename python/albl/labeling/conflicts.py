"""Settle the answers of one row: which one counts, and whether people disagree.

Every answer has a basis, the last entry of the log that its author saw. It is stale if someone
else has labelled the row since, or withdrawn a label. The rules are these:

- The latest answer counts, unless it is a skip of a labelled row, or is stale and only repeats
  what its author saw.
- An answer takes the place of its own person's earlier one, and of an imported label. A review
  takes the place of everyone's.
- A stale answer takes the place of none. If it contradicts one, only a review settles the row.
"""

from collections.abc import Sequence
from typing import NamedTuple

from albl.labeling.entries import Entry


class Verdict(NamedTuple):
    """What a row's history comes to.

    Attributes
    ----------
    answer
        The answer that counts.
    opinions
        The answers whose place no other took, oldest first.
    is_confirmed
        Whether the label has had a second look.
    """

    answer: Entry | None = None
    opinions: Sequence[Entry] = ()
    is_confirmed: bool = False

    @property
    def label(self) -> str:
        return self.answer.label if self.answer else ""

    @property
    def is_disputed(self) -> bool:
        return len(self.opinions) > 1 and len({entry.answer for entry in self.opinions}) > 1


def settle(history: Sequence[Entry]) -> Verdict:
    """Return the verdict on a row's answers and undos, which are in the order of the log."""
    undone = {entry.undoes: entry.number for entry in history if entry.action == "undo"}
    counted: list[Entry] = []
    opinions: list[Entry] = []
    awaits_review = is_confirmed = False
    for entry in history:
        if entry.action == "undo" or entry.number in undone:
            continue
        last = counted[-1] if counted else None
        # Up to format 2, a skip had no basis, and did take a label away.
        if last and last.label and not entry.label and entry.basis is not None:
            continue
        is_stale = _is_stale(entry, history, undone)
        if is_stale:
            awaits_review |= any(other.label not in ("", entry.label) for other in opinions)
        elif entry.is_review:
            opinions, awaits_review = [], False
        elif not awaits_review:
            opinions = [e for e in opinions if e.origin != "init" and e.person != entry.person]
        opinions.append(entry)
        if not (is_stale and _repeats(entry, counted)):
            counted.append(entry)
        is_confirmed = entry.is_review or bool(last and _seconds(entry, last))
    if not counted:
        return Verdict()
    if counted[-1].label:  # One who could not tell contradicts nobody.
        opinions = [entry for entry in opinions if entry.label]
    return Verdict(counted[-1], opinions, is_confirmed)


def _is_stale(entry: Entry, history: Sequence[Entry], undone: dict[int, int]) -> bool:
    if entry.basis is None:
        return False
    return any(
        entry.basis < undone.get(other.number, other.number) < entry.number
        and not (other.number in undone and other.number > entry.basis)
        for other in history
        if other.label and not _has_same_author(other, entry)
    )


def _repeats(entry: Entry, counted: Sequence[Entry]) -> bool:
    """Tell whether an answer gives the label that its author saw."""
    seen = [e for e in counted if e.number <= (entry.basis or 0) or _has_same_author(e, entry)]
    return bool(seen) and seen[-1].label == entry.label


def _has_same_author(first: Entry, second: Entry) -> bool:
    """A tab knows its own answers, and so does one copy of a file, whatever their basis says."""
    if (first.origin, first.person) != (second.origin, second.person):
        return False
    if first.origin == "page":
        return first.tab == second.tab
    return first.file == second.file and first.basis in (None, second.basis)


def _seconds(entry: Entry, last: Entry) -> bool:
    """The same label in one more file of the same person may be a mere copy."""
    is_second_look = entry.origin == "page" or entry.person not in ("", last.person)
    return entry.answer == last.answer and is_second_look
