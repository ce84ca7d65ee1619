"""The project file: one SQLite database.

It uses a rollback journal, not a write-ahead log, so that whatever was committed is in the one
file that people copy and move.
"""

import io
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albl.labeling.ledger import Entry

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"albl")
_PATIENCE = 60.0  # Seconds to wait for another writer.
_PART_BYTES = 1 << 24
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE rows (row INTEGER PRIMARY KEY, id TEXT NOT NULL, cells TEXT NOT NULL);
CREATE TABLE features (part INTEGER PRIMARY KEY, npy BLOB NOT NULL);
CREATE TABLE log (
    entry INTEGER PRIMARY KEY,
    time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    origin TEXT NOT NULL,
    action TEXT NOT NULL,
    row INTEGER,
    label TEXT,
    undoes INTEGER,
    file TEXT
);
CREATE TRIGGER log_is_not_changed BEFORE UPDATE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER log_is_not_cut BEFORE DELETE ON log
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TABLE learner (revision INTEGER NOT NULL, state BLOB);
INSERT INTO learner VALUES (0, NULL);
"""


class Writer:
    """The changes of one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def append(self, entries: Iterable[Entry]) -> None:
        self._database.executemany(
            "INSERT INTO log (origin, action, row, label, undoes, file) "
            "VALUES (?, ?, nullif(?, -1), nullif(?, ''), nullif(?, 0), nullif(?, ''))",
            (entry[:-1] for entry in entries),
        )

    def save_learner(self, state: bytes, revision: int) -> bool:
        """Store the successor of `revision`, unless someone else has stored one."""
        cursor = self._database.execute(
            "UPDATE learner SET revision = revision + 1, state = ? WHERE revision = ?",
            (state, revision),
        )
        return cursor.rowcount == 1


class Store:
    """A project file. Each call has its own connection, so any thread may make it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise ValueError(f"there is no project file {str(path)!r}; `albl init` makes one")
        [(application, version)] = self._read(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        )
        if application != _APPLICATION_ID:
            raise ValueError(f"{path.name} is not an albl project")
        if version > FORMAT:
            raise ValueError(
                f"{path.name} has project format {version}, and this release of albl reads "
                f"formats up to {FORMAT}; upgrade albl"
            )

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._read("SELECT * FROM settings")}

    def ids(self) -> list[str]:
        return [name for (name,) in self._read("SELECT id FROM rows ORDER BY row")]

    def cells(self, rows: Sequence[int] | None = None) -> list[list[str]]:
        if rows is None:
            found = self._read("SELECT cells FROM rows ORDER BY row")
        else:
            found = self._read(
                "SELECT cells FROM json_each(?) JOIN rows ON row = value ORDER BY key",
                json.dumps(list(rows)),
            )
        return [json.loads(cells) for (cells,) in found]

    def features(self) -> NDArray[Any]:
        parts = self._read("SELECT npy FROM features ORDER BY part")
        return np.concatenate([np.load(io.BytesIO(part), allow_pickle=False) for (part,) in parts])

    def log(self, after: int) -> list[Entry]:
        found = self._read(
            "SELECT origin, action, ifnull(row, -1), ifnull(label, ''), ifnull(undoes, 0), "
            "ifnull(file, ''), entry FROM log WHERE entry > ? ORDER BY entry",
            after,
        )
        return [Entry(*fields) for fields in found]

    def has_written(self, digest: str) -> bool:
        return bool(self._read("SELECT 1 FROM log WHERE action = 'write' AND file = ?", digest))

    def learner(self) -> tuple[int, bytes | None]:
        """Return how often the learner was saved, and its last state."""
        [(revision, state)] = self._read("SELECT revision, state FROM learner")
        return revision, state

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """Shut out other writers. All changes are on disk afterwards, or none is."""
        with _connected(self.path, f"nothing was saved to {self.path.name}") as database:
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("PRAGMA fullfsync = ON")
            database.execute("BEGIN IMMEDIATE")
            yield Writer(database)
            database.execute("COMMIT")

    def _read(self, query: str, *values: object) -> list[Any]:
        with _connected(self.path, f"could not read {self.path.name}") as database:
            return database.execute(query, values).fetchall()


@contextmanager
def _connected(path: Path, failure: str) -> Iterator[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode=rw"  # Never makes an empty file.
    try:
        opened = sqlite3.connect(address, timeout=_PATIENCE, isolation_level=None, uri=True)
        with closing(opened):
            yield opened
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            raise ValueError(f"{path.name} is not an albl project") from None
        hint = " (is the disk full?)" if code == "SQLITE_IOERR_WRITE" else ""
        raise OSError(f"{failure}: {error}{hint}") from error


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
) -> None:
    """Write a new project under another name, and give it its own once it is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(b"")
        with _connected(partial, f"could not write {path.name}") as database:
            database.executescript(f"PRAGMA journal_mode = MEMORY; BEGIN; {_SCHEMA}")
            database.executemany(
                "INSERT INTO settings VALUES (?, ?)",
                ((name, json.dumps(value)) for name, value in settings.items()),
            )
            encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
            database.executemany(
                "INSERT INTO rows VALUES (?, ?, ?)",
                ((row, name, encode(cells)) for row, (name, cells) in enumerate(rows)),
            )
            if features is not None:
                database.executemany("INSERT INTO features VALUES (?, ?)", _parts(features))
            Writer(database).append(entries)
            database.execute("COMMIT")
        path.touch(exist_ok=False)
        # SQLite would apply the journal of a deleted project of this name to the new one.
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _parts(features: NDArray[Any]) -> Iterator[tuple[int, bytes]]:
    """Cut an array into .npy files, since one SQLite value holds at most a gigabyte."""
    step = max(1, _PART_BYTES // features[0].nbytes)
    for part, start in enumerate(range(0, len(features), step)):
        buffer = io.BytesIO()
        np.save(buffer, features[start : start + step], allow_pickle=False)
        yield part, buffer.getvalue()
