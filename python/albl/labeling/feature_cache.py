"""Keep a project's features from one command to the next, in the user's cache folder.

A file holds a pickle, so it is loaded only if it bears the signature of this account's secret,
which is kept apart from the cache. The signature also covers the project's rows and the code that
made the features. So a foreign, a stale and a damaged file are all passed over alike.
"""

import hashlib
import hmac
import json
import mmap
import os
import pickle
import secrets
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
import sklearn

import albl
from albl._embedding.cache import cache_folder
from albl._files import replacing
from albl.backends.threads import thread_count
from albl.labeling.embedded import stored_vectors
from albl.labeling.project import Project

_UNUSED_FOR = 30 * 24 * 3600  # Seconds after which a file is deleted.
_ALIGNMENT, _RUN = 64, 1 << 24  # Bytes: of the arrays, and of one thread's share of the hashing.
_SIGNATURE, _HEADER = 64, 4096  # The bytes of the signature in hex, and with the parts' sizes.
_SOURCES = sorted(Path(albl.__file__).parent.rglob("*.py"))
_CODE = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()


class FeatureCache:
    """The file for the first `size` rows of one project. Any failure just means no cache."""

    def __init__(self, project: Project, size: int) -> None:
        self._project, self._size = project, size
        name = hashlib.sha256(ascii(project.settings.token).encode()).hexdigest()[:32]
        self._path = cache_folder() / "features" / name

    def load(self) -> Any:
        try:
            with self._path.open("rb") as file:
                data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
            header = bytes(data[_SIGNATURE:_HEADER])
            start, parts = _HEADER, []
            for size in json.loads(header):
                parts.append(data[start : start + size])
                start += size + -size % _ALIGNMENT
            pickled, *arrays = parts
            checked = bytes(pickled)  # A copy, which cannot change once it was checked.
            if not hmac.compare_digest(
                self._signature(header, checked, *arrays), data[:_SIGNATURE]
            ):
                return None
            os.utime(self._path)
        except (OSError, RuntimeError, ValueError, TypeError):
            return None
        return pickle.loads(checked, buffers=arrays)

    def save(self, value: Any) -> None:
        large: list[memoryview] = []

        def is_small(buffer: pickle.PickleBuffer) -> bool:
            if small := buffer.raw().nbytes < 1 << 20 or len(large) == 200:
                return small
            large.append(buffer.raw())
            return False

        parts = [memoryview(pickle.dumps(value, 5, buffer_callback=is_small)), *large]
        sizes = json.dumps(list(map(len, parts))).ljust(_HEADER - _SIGNATURE).encode()
        pieces = [p for part in parts for p in (part, bytes(-len(part) % _ALIGNMENT))]
        with suppress(OSError, RuntimeError):
            signature = self._signature(sizes, *parts)
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(self._path) as partial, partial.open("wb") as file:
                file.writelines([signature, sizes, *pieces])
            for other in self._path.parent.iterdir():
                if time.time() - other.stat().st_mtime > _UNUSED_FOR:
                    other.unlink()

    def _signature(self, *parts: bytes | memoryview) -> bytes:
        """Sign the parts of a file, together with all that the features depend on."""
        signature, store = hmac.new(_secret(), digestmod="sha256"), self._project.store
        versions = [
            _CODE,
            sys.version,
            *(module.__version__ for module in (np, pd, scipy, sklearn)),
        ]
        signature.update(ascii([versions, self._size, self._project.settings]).encode())
        rows = store.read("SELECT CAST(cells AS BLOB) FROM rows ORDER BY row LIMIT ?", self._size)
        signature.update(b"\n".join(cells for (cells,) in rows))
        for vectors in stored_vectors(self._project, self._size).values():
            signature.update(vectors.data)
        runs = [
            memoryview(part)[at : at + _RUN] for part in parts for at in range(0, len(part), _RUN)
        ]
        with ThreadPoolExecutor(thread_count(None)) as threads:
            signature.update(b"".join(threads.map(lambda run: hashlib.sha256(run).digest(), runs)))
        return signature.hexdigest().encode()


def _secret() -> bytes:
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "albl"
    path = folder / "cache-secret"
    if not path.is_file() or path.stat().st_size != 32:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.touch(0o600)
            partial.write_bytes(secrets.token_bytes(32))
    return path.read_bytes()
