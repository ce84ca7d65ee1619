"""Open a project's SQLite file, and put its errors into plain words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from urllib.parse import quote

_PATIENCE = 60.0  # Seconds to wait for another writer.


class DamagedError(OSError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"could not read {path.name}: it is damaged or was not copied whole ({cause}); "
            "copy it again, or go back to a backup"
        )


def address(path: PurePath) -> str:
    """Return SQLite's URI for an absolute path. It opens a file, and never makes one.

    `as_uri` would put the server of a UNC path where SQLite allows none.
    """
    name = path.as_posix()
    return f"file://{'' if name.startswith('/') else '/'}{quote(os.fsencode(name), '/:')}?mode=rw"


@contextmanager
def connected(path: Path, failure: str) -> Iterator[sqlite3.Connection]:
    try:
        opened = sqlite3.connect(
            address(path.absolute()), timeout=_PATIENCE, isolation_level=None, uri=True
        )
        with closing(opened):
            yield opened
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            raise ValueError(f"{path.name} is not an albl project") from None
        if code.startswith("SQLITE_CORRUPT"):
            raise DamagedError(path, error) from error
        hint = " (is the disk full?)" if code == "SQLITE_IOERR_WRITE" else ""
        raise OSError(f"{failure}: {error}{hint}") from error
