"""A project that seeks one class: which it is, and how the search has gone."""

from itertools import accumulate
from typing import NamedTuple

from albl.labeling.classes import MAX_LABEL_CHARACTERS
from albl.labeling.ledger import Ledger
from albl.labeling.settings import ProjectSettings


class Finds(NamedTuple):
    """`curve` holds the number found before each label that was not imported, and at the end."""

    label: str
    curve: list[int]

    @property
    def found(self) -> int:
        return self.curve[-1]

    @property
    def read(self) -> int:
        return len(self.curve) - 1

    @property
    def since_last(self) -> int:
        return self.read - self.curve.index(self.found)


def sought(settings: ProjectSettings, ledger: Ledger) -> str | None:
    return settings.find and ledger.renamed(settings.find)


def rejection(label: str) -> str:
    """Return the class of all other rows, for a project that was given no other."""
    return f"not {label}"[:MAX_LABEL_CHARACTERS]


def placeholder(settings: ProjectSettings, ledger: Ledger) -> str | None:
    """Return that class while it is the only other one and has no row. A file may replace it."""
    name = rejection(settings.find or "")
    return name if len(ledger.classes) == 2 and ledger.classes.get(name) == 0 else None


def finds(settings: ProjectSettings, ledger: Ledger) -> Finds | None:
    if not (label := sought(settings, ledger)):
        return None
    imported, answered = 0, []
    for row, entries in ledger.by_row.items():  # A corrected row keeps its place.
        if row not in ledger.labels:  # A skipped row has not been read.
            continue
        is_find = ledger.labels[row] == label
        if entries[0].origin == "init":
            imported += is_find
        else:
            answered.append(is_find)
    return Finds(label, list(accumulate(answered, initial=imported)))
