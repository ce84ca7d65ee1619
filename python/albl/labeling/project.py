"""An open project: its settings, its rows and its answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from albl.labeling.classes import Classes
from albl.labeling.ledger import Entry, Ledger, answer_entry
from albl.labeling.store import Store
from albl.tables.kinds import Column

ROW = "row"


@dataclass(frozen=True)
class Settings:
    """What `albl init` decided.

    Attributes
    ----------
    columns
        The stored columns in their first order: all but the label column.
    own_features
        Whether the model learns from a stored array in place of the columns.
    token
        Tells this project's pages from those of another that was served at the same address.
    """

    columns: list[Column]
    id_column: str | None
    label_column: str | None
    rows: int
    own_features: bool
    budget: int
    seed: int
    token: str


class Project:
    """Reads and answers. Several processes and threads may have one file open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.store = Store(path)
        stored = self.store.settings()
        stored["columns"] = [Column(**column) for column in stored["columns"]]
        self.settings = Settings(**stored)
        self._ledger = Ledger()

    @property
    def id_name(self) -> str:
        return self.settings.id_column or ROW

    @cached_property
    def ids(self) -> list[str]:
        return self.store.ids()

    def ledger(self) -> Ledger:
        """Return the state as it is on disk now."""
        known = self._ledger
        self._ledger = current = known.after(self.store.log(known.length))
        return current

    def cells(self, rows: Sequence[int] | None = None) -> pd.DataFrame:
        """Return the text of some rows, or of all, indexed by position."""
        names = [column.name for column in self.settings.columns]
        return pd.DataFrame(self.store.cells(rows), index=rows, columns=names, dtype=object)

    def answer(self, row: int, text: str) -> None:
        """Record a label or a skip from the page."""
        with self.store.writing() as writer:
            ledger = self.ledger()
            answer = Classes(ledger.classes).add(text)
            if answer != ledger.answer(row):
                writer.append([answer_entry("page", row, answer)])

    def undo(self, number: int) -> int | None:
        """Withdraw the answer with this entry number, and return its row if it still stood."""
        with self.store.writing() as writer:
            entry = self.ledger().standing.get(number)
            if entry:
                writer.append([Entry("page", "undo", entry.row, undoes=number)])
        return entry.row if entry else None
