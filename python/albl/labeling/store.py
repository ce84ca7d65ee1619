"""The project file: one SQLite database.

It uses a rollback journal, not a write-ahead log, so that whatever was committed is in the one
file that people copy and move. An older format is read as it is, and upgraded in the transaction
that first changes it.
"""

import io
import json
import logging
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from albl._files import remove_leftovers, replacing
from albl._messages import printable
from albl.labeling.connection import DamagedError, connected
from albl.labeling.entries import Action, Entry, Origin
from albl.labeling.schema import APPLICATION_ID, FORMAT, upgrade

_PART_BYTES = 1 << 24


class SavedLearner(NamedTuple):
    """How often the learner was saved, its last state, and the last entry that it knew of."""

    revision: int
    state: bytes | None
    seen: int = 0


class Writer:
    """The changes of one transaction, made in the name of `person`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self.person = database, ""

    def execute(self, statement: str, values: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each line of values."""
        self._database.executemany(statement, values)

    def execute_once(self, statement: str) -> None:
        self._database.execute(statement)

    def append(self, entries: Iterable[Entry]) -> None:
        self.execute(
            "INSERT INTO log "
            "(origin, action, row, label, undoes, file, person, tab, detail, basis) "
            "VALUES (?, ?, nullif(?, -1), nullif(?, ''), nullif(?, 0), nullif(?, ''), "
            "nullif(?, ''), nullif(?, ''), nullif(?, ''), ?)",
            ((*e[:6], e.person or self.person, e.tab, e.detail, e.basis) for e in entries),
        )

    def add_rows(
        self, rows: Iterable[tuple[str, list[str]]], features: NDArray[Any] | None
    ) -> None:
        """Append ids with their cells, and their features if the project has its own."""
        encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
        self.execute(
            "INSERT INTO rows VALUES ((SELECT ifnull(max(row) + 1, 0) FROM rows), ?, ?)",
            ((name, encode(cells)) for name, cells in rows),
        )
        if features is not None:
            self.execute(
                "INSERT INTO features VALUES ((SELECT ifnull(max(part) + 1, 0) FROM features), ?)",
                ((part,) for part in _parts(features)),
            )

    def save_learner(self, state: bytes, revision: int, seen: int) -> bool:
        """Store the successor of `revision`, unless someone else has stored one."""
        cursor = self._database.execute(
            "UPDATE learner SET revision = revision + 1, state = ?, seen = ? WHERE revision = ?",
            (state, seen, revision),
        )
        return cursor.rowcount == 1


class Store:
    """A project file. Each call has its own connection, so any thread may make it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        remove_leftovers(path.parent)
        if not path.is_file():
            raise ValueError(f"there is no project file {str(path)!r}; `albl init` makes one")
        [(application, version, page_bytes)] = self.read(
            "SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_size"
        )
        if application != APPLICATION_ID:
            raise ValueError(f"{path.name} is not an albl project")
        if version > FORMAT:
            raise ValueError(
                f"{path.name} has project format {version}, and this release of albl reads "
                f"formats up to {FORMAT}; upgrade albl"
            )
        # SQLite misses a cut within the last page, and reads zeros for what is gone.
        if path.stat().st_size % page_bytes:
            raise DamagedError(path, "its end is missing")

    def settings(self) -> dict[str, Any]:
        found = dict(self.read("SELECT * FROM settings"))
        return dict(zip(found, self._decoded(found.values()), strict=True))

    def size(self) -> int:
        [(size,)] = self.read("SELECT max(row) + 1 FROM rows")
        return int(size)

    def ids(self, start: int = 0) -> list[str]:
        found = self.read("SELECT id FROM rows WHERE row >= ? ORDER BY row", start)
        return [name for (name,) in found]

    def cells(self, rows: Sequence[int] | None = None) -> list[list[str]]:
        if rows is None:
            found = self.read("SELECT cells FROM rows ORDER BY row")
        else:
            found = self.read(
                "SELECT cells FROM json_each(?) JOIN rows ON row = value ORDER BY key",
                json.dumps(list(rows)),
            )
        return self._decoded(cells for (cells,) in found)

    def features(self, parts: int = -1) -> NDArray[Any]:
        """Return the stored array, or only its first parts."""
        found = self.read("SELECT npy FROM features ORDER BY part LIMIT ?", parts)
        return np.concatenate([np.load(io.BytesIO(part), allow_pickle=False) for (part,) in found])

    def log(self, after: int) -> list[Entry]:
        found = self.read("SELECT * FROM log WHERE entry > ? ORDER BY entry", after)
        return [_entry(*fields) for fields in found]

    def has_written(self, digest: str) -> bool:
        return bool(self.read("SELECT 1 FROM log WHERE action = 'write' AND file = ?", digest))

    def learner(self) -> SavedLearner:
        [fields] = self.read("SELECT * FROM learner")
        return SavedLearner(*fields)

    def read(self, query: str, *values: object) -> list[Any]:
        with connected(self.path, f"could not read {self.path.name}") as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """Shut out other writers. All changes are on disk afterwards, or none is."""
        with connected(self.path, f"nothing was saved to {self.path.name}") as database:
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("PRAGMA fullfsync = ON")
            # Spilling would lock out readers, of which the writer's own thread is one.
            database.execute("PRAGMA cache_spill = OFF")
            database.execute("BEGIN IMMEDIATE")
            upgraded = upgrade(database)
            yield Writer(database)
            database.execute("COMMIT")
        if upgraded:
            logging.getLogger("albl").warning(
                printable(
                    f"note: {self.path.name} now has project format {FORMAT}, "
                    "which earlier releases of albl do not open"
                )
            )

    def _decoded(self, texts: Iterable[str]) -> list[Any]:
        try:
            return list(json.loads(f"[{','.join(texts)}]"))
        except (ValueError, TypeError) as error:
            raise DamagedError(self.path, error) from error


def _entry(
    number: int,
    time: str,
    origin: Origin,
    action: Action,
    row: int | None,
    label: str | None,
    undoes: int | None,
    file: str | None,
    person: str | None = None,  # The older formats lack the columns from here on.
    tab: str | None = None,
    detail: str | None = None,
    basis: int | None = None,
) -> Entry:
    about = -1 if row is None else row, label or "", undoes or 0, file or ""
    return Entry(origin, action, *about, person or "", tab or "", detail or "", number, time, basis)


def check_new(path: Path) -> None:
    """Refuse a path at which no project can be made."""
    if os.path.lexists(path):
        raise ValueError(f"{str(path)!r} exists already, and a project is never overwritten")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {str(path.parent)!r}")


def create_store(
    path: Path,
    settings: dict[str, Any],
    rows: Iterable[tuple[str, list[str]]],
    features: NDArray[Any] | None,
    entries: Iterable[Entry],
    fill: Callable[[Writer], None] = lambda writer: None,
    sources: Iterable[Path] = (),
) -> None:
    """Write a new project under another name, and give it its own once it is whole.

    `fill` writes whatever else belongs in it. Only those who can read all `sources` can read it.
    """
    with replacing(path, sources) as partial:
        partial.write_bytes(b"")
        with connected(partial, f"could not write {path.name}") as database:
            database.execute("PRAGMA journal_mode = MEMORY")
            database.execute("BEGIN")
            upgrade(database)
            writer = Writer(database)
            writer.execute(
                "INSERT INTO settings VALUES (?, ?)",
                ((name, json.dumps(value)) for name, value in settings.items()),
            )
            writer.add_rows(rows, features)
            writer.append(entries)
            fill(writer)
            database.execute("COMMIT")
        check_new(path)
        # SQLite would apply the journal of a deleted project of this name to the new one.
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)


def _parts(features: NDArray[Any]) -> Iterator[bytes]:
    """Cut an array into .npy files, since one SQLite value holds at most a gigabyte."""
    step = max(1, _PART_BYTES // features[0].nbytes)
    for start in range(0, len(features), step):
        buffer = io.BytesIO()
        np.save(buffer, features[start : start + step], allow_pickle=False)
        yield buffer.getvalue()
