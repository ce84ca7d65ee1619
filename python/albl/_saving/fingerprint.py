"""A hash of a pool's values, whatever their type and layout. Saved learners depend on it."""

import hashlib

from pandas.api import types

from albl._data.features import CELLS_IN_CACHE
from albl._data.pool import Pool


def fingerprint(pool: Pool) -> str:
    digest, features = hashlib.sha256(), pool.features
    if pool.encoder:
        for _, column in pool.given.items():
            cells = column.astype(object).where(column.notna(), "")
            kind = "\1" if types.is_numeric_dtype(column) else "\2"
            digest.update("\0".join([*map(str, cells), kind]).encode(errors="surrogatepass"))
        return digest.hexdigest()
    digest.update(f"{pool.size} x {pool.width}".encode())
    if features.is_sparse:
        for array in (features.data.indptr, features.data.indices, features.data.data):
            digest.update(array.astype("<f8").data)
    else:
        for part in features.parts(cells=CELLS_IN_CACHE):
            digest.update(features.tile(part).astype("<f8", copy=False).data)
    return digest.hexdigest()
