"""Which answers deserve a second look: disagreements, then the labels that the model doubts."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from albl.labeling.ledger import REVIEWED, Ledger
from albl.tables.labels import SKIP

if TYPE_CHECKING:
    from albl.labeling.model import ProjectModel

# The columns that a file of rows to review has besides the usual ones.
CURRENT, DOUBT = "current_label", "doubt"


def opinions(ledger: Ledger, row: int) -> dict[str, str]:
    """Return each person's last answer since the row was reviewed. Imported labels are no one's."""
    answers: dict[str, str] = {}
    for entry in ledger.by_row.get(row, ()):
        if entry.detail == REVIEWED:
            answers.clear()
        if entry.origin != "init":
            answers[entry.person] = entry.answer
    skipped = ledger.answer(row) == SKIP
    # One who could not tell contradicts nobody, unless the skip took a label away.
    return {name: text for name, text in answers.items() if text != SKIP or skipped}


def disagreements(ledger: Ledger) -> list[int]:
    repeated = (row for row in ledger.answers if len(ledger.by_row[row]) > 1)
    return [row for row in repeated if len(set(opinions(ledger, row).values())) > 1]


def confirmed(ledger: Ledger) -> set[int]:
    """Return the rows that were reviewed, or whose last two answers agree."""
    return {
        row
        for row, (*earlier, last) in ledger.by_row.items()
        if last.detail == REVIEWED or (earlier and earlier[-1].answer == last.answer)
    }


def suspects(model: "ProjectModel", count: int) -> dict[int, str]:
    """Return unconfirmed rows whose labels the model doubts, worst first, with its next choice."""
    ledger = model.update()
    if not model.can_predict:
        return {}
    settled, learner = confirmed(ledger), model.learner
    rows = [row for row in learner.suspects(count + len(settled)) if row not in settled][:count]
    if not rows:
        return {}
    chances = model.probabilities(learner.own_rows(np.array(rows)))
    return {
        int(row): str(line.drop(ledger.labels[row]).idxmax())
        for row, (_, line) in zip(rows, chances.iterrows(), strict=True)
    }


def queue(ledger: Ledger, doubted: Iterable[int], person: str) -> list[int]:
    """Return what is left for this person to review, in order."""
    settled = confirmed(ledger)
    rows = [
        *disagreements(ledger),
        *(r for r in doubted if r in ledger.labels and r not in settled),
    ]
    taken = {row for row, entry in ledger.in_review.items() if entry.person not in ("", person)}
    return [row for row in dict.fromkeys(rows) if not (person and row in taken)]


def doubt(ledger: Ledger, row: int, next_choice: str | None) -> str:
    """Say why a row is up for review."""
    answers = opinions(ledger, row)
    if len(set(answers.values())) < 2:
        return f"The model doubts this label. Its next choice: {next_choice}"
    return "; ".join(f"{name or 'No name'}: {text}" for name, text in answers.items())
