"""A project that seeks one class: which it is, and how the search has gone."""

from itertools import accumulate
from typing import NamedTuple

from albl.labeling.ledger import Ledger
from albl.labeling.settings import ProjectSettings


class Finds(NamedTuple):
    """`curve` holds the number found before each answer that was not imported, and at the end."""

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


def finds(settings: ProjectSettings, ledger: Ledger) -> Finds | None:
    if not (label := sought(settings, ledger)):
        return None
    imported, answered = 0, []
    for row, entries in ledger.by_row.items():  # A corrected row keeps its place.
        is_find = ledger.labels.get(row) == label
        if entries[0].origin == "init":
            imported += is_find
        else:
            answered.append(is_find)
    return Finds(label, list(accumulate(answered, initial=imported)))
