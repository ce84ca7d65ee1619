"""An open project: its settings, its rows and its answers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from albl.labeling.connection import DamagedError
from albl.labeling.ledger import Ledger
from albl.labeling.settings import ProjectSettings
from albl.labeling.store import Store, Writer
from albl.labeling.tasks import TASKS
from albl.tables.spelling import fold

ROW = "row"


class Project:
    """Reads, and writes in the name of `by`. Several processes and threads may share one file."""

    def __init__(self, path: Path, by: str = "") -> None:
        self.path = path
        self.store = Store(path)
        self.settings = self._stored_settings()
        if self.settings.task not in TASKS:
            raise ValueError(f"{path.name} has the task {self.settings.task!r}; upgrade albl")
        self.task = TASKS[self.settings.task]
        self._ledger, self._ids = Ledger(self.task), list[str]()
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

    def id_of(self, row: int) -> str:
        return self._ids[row] if row < len(self._ids) else self.ids[row]

    def ledger(self) -> Ledger:
        """Return the state as it is on disk now."""
        known = self._ledger
        self._ledger = current = known.after(self.store.log(known.length))
        return current

    def cells(self, rows: Sequence[int] | None = None) -> pd.DataFrame:
        """Return the text of some rows, or of all, indexed by position."""
        found = self.store.cells(rows)
        if found and len(found[0]) != len(self.settings.columns):  # `add` has brought new columns.
            self.settings = self._stored_settings()
        names = [column.name for column in self.settings.columns]
        return pd.DataFrame(found, index=rows, columns=names, dtype=object)

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        with self.store.writing() as writer:
            writer.person = self.by
            yield writer

    def _stored_settings(self) -> ProjectSettings:
        try:
            return ProjectSettings.restored(self.store.settings())
        except (KeyError, TypeError) as error:
            raise DamagedError(self.path, "its settings are not whole") from error
