"""Which answers deserve a second look: disagreements, then the labels that the model doubts."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from albl.labeling import holds
from albl.labeling.entries import Entry
from albl.labeling.ledger import Ledger
from albl.labeling.project import Project

if TYPE_CHECKING:
    from albl.labeling.model import ProjectModel

# The columns that a file of rows to review has besides the usual ones.
CURRENT, DOUBT = "current_label", "doubt"


def suspects(model: "ProjectModel", count: int) -> dict[int, str]:
    """Return unconfirmed rows whose labels the model doubts, worst first, with its next choice."""
    ledger = model.update()
    if not model.can_predict:
        return {}
    settled = {row for row, verdict in ledger.verdicts.items() if verdict.is_confirmed}
    passed = sum(not ledger.by_row[row][-1].label for row in ledger.labels)
    learner, count = model.learner, count + passed
    rows = [row for row in learner.suspects(count + len(settled)) if row not in settled][:count]
    if not rows:
        return {}
    part, task = learner.own_rows(np.array(rows)), ledger.task
    guesses = dict(zip(map(int, rows), model.predict(part), strict=True))
    if task.is_numeric:
        return guesses
    chances = model.probabilities(part).set_axis(rows)
    return {r: task.next_choice(ledger.labels[r], guesses[r], chances.loc[r]) for r in guesses}


def queue(project: Project, ledger: Ledger, doubted: Iterable[int]) -> list[int]:
    """Return what is left for the project's person to review. What they skipped comes last."""

    def was_skipped(row: int) -> bool:
        last = ledger.by_row[row][-1]
        return (last.action, last.person, last.is_review) == ("skip", project.by, True)

    unsettled = (r for r in doubted if r in ledger.labels and not ledger.verdicts[r].is_confirmed)
    taken = holds.of_others(project, ledger)
    rows = dict.fromkeys([*ledger.disagreements, *unsettled])
    return sorted((row for row in rows if row not in taken), key=was_skipped)


def doubt(ledger: Ledger, row: int, next_choice: str | None) -> str:
    """Say why a row is up for review."""
    verdict, shown = ledger.verdicts[row], ledger.task.shown
    if not verdict.is_disputed:
        return f"The model doubts this label. Its next choice: {shown(next_choice or '')}"
    return "; ".join(dict.fromkeys(f"{_author(e)}: {shown(e.answer)}" for e in verdict.opinions))


def mark(current: str, doubt: str) -> str:
    """Return what a line of a review shows, by which it is known when it comes back."""
    return f"{current} | {doubt}"


def _author(entry: Entry) -> str:
    return "Imported" if entry.origin == "init" else entry.person or "No name"
