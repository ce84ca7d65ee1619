"""A project of numbers: their range, labels that seem to be on another scale, and the best."""

from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

import pandas as pd

from albl._messages import listing, quoted
from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.tables.labels import SKIP
from albl.tables.table import Table
from albl.tables.values import unit_of

_ENOUGH_LABELS, _FAR = 5, 10


class Spread(NamedTuple):
    lowest: float
    median: float
    highest: float

    def check_percent(self, text: str) -> None:
        """Among yields such as 45 and 61, one who types 52% does not mean 0.52."""
        if "%" in text and abs(self.median) > 1:
            raise ValueError(
                f"{quoted(text)} has a percent sign, but the labels so far are no fractions; "
                "write it as they are written"
            )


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


def far_out(ledger: Ledger, labels: Iterable[str]) -> list[str]:
    """Return the labels on another scale than all so far, as in another unit or without a point."""
    if len(ledger.labels) < _ENOUGH_LABELS or not (known := spread(ledger)):
        return []
    most = _FAR * max(-known.lowest, known.highest)
    least = known.lowest / _FAR if known.median < _FAR * known.lowest else 0
    sizes = {label: abs(float(label)) for label in labels if label not in ("", SKIP)}
    return [label for label, size in sizes.items() if size > most > 0 or 0 < size < least]


def read_later(table: Table, ledger: Ledger, cells: pd.Series, *, typed: bool) -> pd.Series:
    """Read the labels of a later file. Numbers must be on the scale of those so far."""
    labels = ledger.task.read(table, cells, typed=typed)
    if not (known := spread(ledger)):
        return labels
    for line, text in cells.items():
        try:
            known.check_percent(text)
        except ValueError as error:
            raise table.error(line, str(error)) from None
    if not (far := far_out(ledger, labels)):
        return labels
    doubt = f"that is over {_FAR} times any label so far, or as much smaller; is the unit the same?"
    with_units = cells[cells.map(unit_of) != ""]
    if len(with_units) and 2 * len(far) > labels[with_units.index].nunique():
        cell = quoted(with_units.iloc[0])
        raise table.error(with_units.index[0], f"{cell}: {doubt} If so, leave the unit out")
    table.notes.append(f"{listing(far, 3)}: {doubt}")
    return labels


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
