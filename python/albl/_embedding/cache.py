"""The vectors that were computed on this machine, so that none is computed twice.

A model's vectors are in one SQLite file, under digests of the texts or image files. The folder
may be deleted at any time.
"""

import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from albl._embedding.pretrained import Pretrained

_PATIENCE = 60.0  # Seconds to wait for another writer.
_KEYS_IN_A_QUERY = 500

Record = tuple[bytes, bytes, bool]  # The digest, the vector, and whether the text was cut.


def cache_folder() -> Path:
    if chosen := os.environ.get("ALBL_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "albl"


class Cache:
    """One model's vectors. If the file cannot be used, the work goes on without it."""

    def __init__(self, model: Pretrained) -> None:
        self._path = cache_folder() / f"{model.kind}-{model.revision}.sqlite"
        self._has_failed = False

    def read(self, keys: Sequence[bytes]) -> list[Record]:
        found: list[Record] = []
        if not os.path.isfile(self._path):
            return found
        with self._forgiving(), closing(self._connect()) as database:
            for start in range(0, len(keys), _KEYS_IN_A_QUERY):
                some = keys[start : start + _KEYS_IN_A_QUERY]
                marks = ",".join("?" * len(some))
                found += database.execute(f"SELECT * FROM vectors WHERE key IN ({marks})", some)
        return found

    def write(self, records: Iterable[Record]) -> None:
        if self._has_failed:
            return
        with self._forgiving(), closing(self._connect()) as database, database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", records)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = sqlite3.connect(self._path, timeout=_PATIENCE)
        try:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, cut INT)"
            )
        except sqlite3.Error:
            database.close()
            raise
        return database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            logging.getLogger("albl").warning(
                f"note: vectors cannot be kept in {self._path} ({error}), so an interrupted "
                "run starts over; ALBL_CACHE names another folder"
            )
            self._has_failed = True
