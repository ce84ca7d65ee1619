"""The vectors that were computed on this machine, so that none is computed twice.

A model's vectors are in one SQLite file, under digests of the texts or image files. The folder
may be deleted at any time.
"""

import logging
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from albl._caches import KEPT_FOR, cache_folder, expire, make_private
from albl._embedding.pretrained import Pretrained

_PATIENCE = 60.0  # Seconds to wait for another writer.
_KEYS_IN_A_QUERY = 500
_DAY = 24 * 3600  # The time of a vector's last use is kept no more exactly than this.
_SETUP = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, used INT, cut INT, vector BLOB);
    CREATE INDEX IF NOT EXISTS by_use ON vectors (used);
"""

Record = tuple[bytes, bytes, bool]  # The digest, the vector, and whether the text was cut.


class Cache:
    """One model's vectors. If the file cannot be used, the work goes on without it."""

    def __init__(self, model: Pretrained) -> None:
        self._path = cache_folder() / "vectors" / f"{model.kind}-{model.revision}.sqlite"
        self._has_failed = False

    def read(self, keys: Sequence[bytes]) -> list[Record]:
        """Return the vectors that are known. They count as used, and long unused ones go."""
        expire()
        found: list[Record] = []
        if not os.path.isfile(self._path):
            return found
        now = int(time.time())
        with self._forgiving(), closing(self._connect()) as database, database:
            database.execute("DELETE FROM vectors WHERE used < ?", [now - KEPT_FOR])
            for start in range(0, len(keys), _KEYS_IN_A_QUERY):
                some = keys[start : start + _KEYS_IN_A_QUERY]
                wanted = f"key IN ({','.join('?' * len(some))})"
                found += database.execute(
                    f"SELECT key, vector, cut FROM vectors WHERE {wanted}", some
                )
                renew = f"UPDATE vectors SET used = ? WHERE +used < ? AND {wanted}"
                database.execute(renew, [now, now - _DAY, *some])
        return found

    def write(self, records: Iterable[Record]) -> None:
        if self._has_failed:
            return
        with self._forgiving(), closing(self._connect()) as database, database:
            database.executemany(
                "INSERT OR IGNORE INTO vectors (key, vector, cut, used) VALUES (?, ?, ?, ?)",
                ((*record, int(time.time())) for record in records),
            )

    def _connect(self) -> sqlite3.Connection:
        make_private(self._path.parent)
        if not self._path.exists():
            self._path.touch(0o600)
        database = sqlite3.connect(self._path, timeout=_PATIENCE)
        try:
            database.executescript(_SETUP)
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
