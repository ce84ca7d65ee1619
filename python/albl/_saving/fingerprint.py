"""A hash of a pool's values, whatever their type and layout. Saved learners depend on it."""

import hashlib

from pandas.api import types

from albl._data.features import CELLS_IN_CACHE
from albl._data.pool import Pool
from albl.tables.vectors import as_matrix, vector_width


def fingerprint(pool: Pool, *, spelled: bool = False) -> str:
    """If ``spelled``, vectors count as the text that prints them, as in the first release."""
    digest, features = hashlib.sha256(), pool.features
    if pool.encoder:
        for name, column in pool.given.items():
            if not spelled and (width := vector_width(column)):
                digest.update(as_matrix(column, name, width).astype("<f4", copy=False).data)
                continue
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
