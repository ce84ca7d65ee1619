"""A project of numbers: their range, and the best so far if it seeks one."""

from statistics import median
from typing import NamedTuple

from albl.labeling.ledger import Ledger
from albl.labeling.project import Project


class Spread(NamedTuple):
    lowest: float
    median: float
    highest: float


class BestSoFar(NamedTuple):
    """`aim` is "high" or "low", and `since` counts the labels that came after the best."""

    aim: str
    label: float | None = None
    id: str | None = None
    since: int = 0


def spread(ledger: Ledger) -> Spread | None:
    if not (ledger.task.is_numeric and ledger.labels):
        return None
    numbers = list(map(float, ledger.labels.values()))
    return Spread(min(numbers), median(numbers), max(numbers))


def best_so_far(project: Project, ledger: Ledger) -> BestSoFar | None:
    if not (aim := project.settings.best):
        return None
    rows = [
        row for row in ledger.by_row if row in ledger.labels
    ]  # A corrected row keeps its place.
    if not rows:
        return BestSoFar(aim)
    best = min(rows, key=lambda row: rank(aim, ledger.labels[row]))
    later = sum(ledger.by_row[row][0].origin != "init" for row in rows[rows.index(best) + 1 :])
    return BestSoFar(aim, float(ledger.labels[best]), project.id_of(best), later)


def rank(aim: str, label: str) -> float:
    """Return a key that sorts the best labels first, and the empty ones last."""
    return float(label) * (-1 if aim == "high" else 1) if label else float("inf")
