"""Keep a project's features from one command to the next, in the user's cache folder.

A file is joblib's pickle, so it is loaded only if it bears the signature of this account's secret,
which is kept apart from the cache. The signature also covers the project's rows and the code that
made the features. So a foreign, a stale and a damaged file are all passed over alike.
"""

import hashlib
import hmac
import os
import secrets
import sys
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import platformdirs
import scipy
import sklearn

import albl
from albl._caches import cache_folder, make_private
from albl._files import replacing
from albl.labeling.embedded import stored_vectors
from albl.labeling.project import Project

_SIGNATURE = 32  # Bytes at the start of a file.
_SOURCES = sorted(Path(albl.__file__).parent.rglob("*.py"))
_CODE = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()


class FeatureCache:
    """The file for the first `size` rows of one project. Any failure just means no cache."""

    def __init__(self, project: Project, size: int) -> None:
        self._project, self._size = project, size
        name = hashlib.sha256(ascii(project.settings.token).encode()).hexdigest()[:32]
        self._path = cache_folder() / "features" / name

    def load(self) -> Any:
        with suppress(OSError, RuntimeError), self._path.open("rb") as file:
            if hmac.compare_digest(file.read(_SIGNATURE), self._signature(file)):
                os.utime(self._path)
                file.seek(_SIGNATURE)
                return joblib.load(file)
        return None

    def save(self, value: Any) -> None:
        with suppress(OSError, RuntimeError):
            make_private(self._path.parent)
            with replacing(self._path) as partial, partial.open("w+b") as file:
                partial.chmod(0o600)
                file.seek(_SIGNATURE)
                joblib.dump(value, file)
                file.seek(_SIGNATURE)
                signature = self._signature(file)
                file.seek(0)
                file.write(signature)

    def _signature(self, file: BufferedIOBase) -> bytes:
        """Sign the rest of a file, together with all that the features depend on."""
        signature, store = hmac.new(_secret(), digestmod="sha256"), self._project.store
        versions = [
            _CODE,
            sys.version,
            *(module.__version__ for module in (joblib, np, pd, scipy, sklearn)),
        ]
        signature.update(ascii([versions, self._size, self._project.settings]).encode())
        rows = store.read("SELECT CAST(cells AS BLOB) FROM rows ORDER BY row LIMIT ?", self._size)
        signature.update(b"\n".join(cells for (cells,) in rows))
        for vectors in stored_vectors(self._project, self._size).values():
            signature.update(vectors.data)
        signature.update(hashlib.file_digest(file, "sha256").digest())
        return signature.digest()


def _secret() -> bytes:
    folder = platformdirs.user_state_path("albl", False)
    path = folder / "cache-secret"
    if not path.is_file() or path.stat().st_size != 32:
        make_private(folder)
        with replacing(path) as partial:
            partial.touch(0o600)
            partial.write_bytes(secrets.token_bytes(32))
    return path.read_bytes()
