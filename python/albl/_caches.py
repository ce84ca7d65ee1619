"""The account's cache folder. Its files are private, and go when they are long unused."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from albl._files import remove_leftovers

KEPT_FOR = 30 * 24 * 3600  # Seconds without use.

# ALBL_CACHE may name a folder that holds other things. Release 0.2.0 kept vectors at its top.
_OWN_FILE = re.compile(r"[0-9a-f]{32}|(text|image)-[0-9a-f]{12,}\.sqlite(-journal)?")
_PARTS = ("features", "vectors", "")


def cache_folder() -> Path:
    return Path(os.environ.get("ALBL_CACHE") or platformdirs.user_cache_dir("albl", False))


def make_private(folder: Path) -> None:
    """Make a part of the cache that only this account can enter. Another's raises an OSError."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)


def expire() -> None:
    """Delete what has not been used for long, and what a killed command left."""
    for folder in (cache_folder() / part for part in _PARTS):
        remove_leftovers(folder)
        with suppress(OSError):
            for path in filter(lambda path: _OWN_FILE.fullmatch(path.name), folder.iterdir()):
                if time.time() - path.stat().st_mtime > KEPT_FOR:
                    path.unlink()
                else:
                    path.chmod(0o600)
