"""Start an audit, join it or cancel it, and count the rows that it left out."""

import math
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from albl.labeling import holds
from albl.labeling.entries import Entry, Origin
from albl.labeling.holds import Holder
from albl.labeling.ledger import Ledger
from albl.labeling.project import Project

if TYPE_CHECKING:
    from albl.labeling.model import ProjectModel


class Share(NamedTuple):
    """A person's rows of the open audit, and how many of them each colleague held before."""

    rows: list[int]
    is_new: bool
    taken: Counter[str]


def take_part(project: Project, model: "ProjectModel", size: int, holder: Holder) -> Share:
    """Start an audit of `size` rows, or take up to so many from the one that is open."""
    before = project.ledger()
    others = holds.of_others(project, before)
    rows = [] if before.pending_audit else model.draw(size, holder, audit=True)
    if not (is_new := bool(rows)):
        with project.writing() as writer:
            ledger = project.ledger()
            others = holds.of_others(project, ledger)
            rows = _share(ledger, others, size)
            writer.append(holder.entry("hold", row) for row in rows)
    return Share(rows, is_new, Counter(others[row].person for row in rows if row in others))


def _share(ledger: Ledger, others: dict[int, Entry], size: int) -> list[int]:
    """Return one's own and the free rows. One who has none gets the last half of a colleague's."""
    if own := [row for row in ledger.pending_audit if row not in others]:
        return own[:size]
    busiest = Counter(others[row].person for row in ledger.pending_audit).most_common(1)
    theirs = [
        row for name, _ in busiest for row in ledger.pending_audit if others[row].person == name
    ]
    return theirs[len(theirs) - min(size, math.ceil(len(theirs) / 2)) :]


def progress(ledger: Ledger) -> tuple[int, int]:
    """Return how many rows of the open audit have a label, and how many are still to go."""
    if not ledger.pending_audit:
        raise ValueError("no audit is open")
    drawn = _rows_drawn_with(ledger, ledger.pending_audit)
    return sum(row in ledger.labels for row in drawn), len(ledger.pending_audit)


def cancel_audit(project: Project, origin: Origin, basis: int) -> int:
    """Withdraw the open audit's questions, and return their number. Its answers are its result."""
    with project.writing() as writer:
        ledger = project.ledger()
        if not (rows := ledger.pending_audit):
            raise ValueError("no audit is open")
        if any(ledger.audited[row].number > basis for row in rows):
            raise ValueError("nothing was cancelled, because another audit has begun since")
        writer.append(Entry(origin, "cancel", row, basis=basis) for row in rows)
    return len(rows)


def left_out(ledger: Ledger, scored: Collection[int]) -> dict[str, int]:
    """Return how many rows of the audit that `scored` these were skipped, and got no answer."""
    rest = set(_rows_drawn_with(ledger, scored)).difference(scored)
    unanswered = {entry.row for entry in ledger.audit_log if entry.action == "cancel"}
    unanswered.update(row for row in ledger.pending_audit if row not in ledger.by_row)
    return {"skipped": len(rest - unanswered), "unanswered": len(rest & unanswered)}


def _rows_drawn_with(ledger: Ledger, rows: Collection[int]) -> list[int]:
    """The entries of one draw follow each other in the log."""
    drawn = [entry for entry in ledger.audit_log if entry.action == "audit"]
    draws = [(entry.row, entry.number - place) for place, entry in enumerate(drawn)]
    wanted = set(map(dict(draws).get, rows))
    return [row for row, draw in draws if draw in wanted]
