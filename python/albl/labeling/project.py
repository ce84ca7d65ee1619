"""An open project: its settings, its rows and its answers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from albl.labeling.classes import Classes
from albl.labeling.connection import DamagedError
from albl.labeling.ledger import Entry, Ledger, answer_entry
from albl.labeling.settings import Settings
from albl.labeling.store import Store, Writer
from albl.tables.spelling import fold

ROW = "row"


class Project:
    """Reads, and writes in the name of `by`. Several processes and threads may share one file."""

    def __init__(self, path: Path, by: str = "") -> None:
        self.path = path
        self.store = Store(path)
        try:
            self.settings = Settings.restored(self.store.settings())
        except (KeyError, TypeError) as error:
            raise DamagedError(path, "its settings are not whole") from error
        self._ledger, self._ids = Ledger(), list[str]()
        known = self.ledger().people if by else ()
        self.by = next((name for name in known if fold(name) == fold(by)), by)

    @property
    def id_name(self) -> str:
        return self.settings.id_column or ROW

    @property
    def size(self) -> int:
        return self.store.size()

    @property
    def ids(self) -> list[str]:
        """Each row's id. It looks for added rows every time, so take it before a loop."""
        known = self._ids
        if added := self.store.ids(len(known)):
            self._ids = known = known + added
        return known

    def ledger(self) -> Ledger:
        """Return the state as it is on disk now."""
        known = self._ledger
        self._ledger = current = known.after(self.store.log(known.length))
        return current

    def cells(self, rows: Sequence[int] | None = None) -> pd.DataFrame:
        """Return the text of some rows, or of all, indexed by position."""
        names = [column.name for column in self.settings.columns]
        return pd.DataFrame(self.store.cells(rows), index=rows, columns=names, dtype=object)

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        with self.store.writing() as writer:
            writer.person = self.by
            yield writer

    def answer(self, row: int, text: str) -> None:
        """Record a label or a skip from the page."""
        with self.writing() as writer:
            ledger = self.ledger()
            answer = Classes(ledger.classes).add(text)
            if answer != ledger.answer(row):
                writer.append([answer_entry("page", row, answer)])

    def undo(self, number: int) -> int | None:
        """Withdraw the answer with this entry number, and return its row if it still stood."""
        with self.writing() as writer:
            entry = self.ledger().standing.get(number)
            if entry:
                writer.append([Entry("page", "undo", entry.row, undoes=number)])
        return entry.row if entry else None
