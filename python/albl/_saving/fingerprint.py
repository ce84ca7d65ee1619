"""A hash of a pool's values, whatever their type and layout. Saved learners depend on it."""

import hashlib
from collections.abc import Iterable

import numpy as np

from albl._data.encoding import Encoding
from albl._data.features import CELLS_IN_CACHE, dense, slices, spread_out
from albl._data.pool import Pool

OF_A_SAMPLE = "sample:"
_SAMPLE_ROWS = 2000


def sample_fingerprint(pool: Pool) -> str:
    """For a pool on a cluster, whose rows are too many to bring here."""
    return OF_A_SAMPLE + of_rows(pool, spread_out(pool.size, _SAMPLE_ROWS).tolist())


def of_rows(pool: Pool, rows: Iterable[int]) -> str:
    digest, ordered = hashlib.sha256(), np.array(sorted(rows), np.int64)
    for part in slices(len(ordered), _SAMPLE_ROWS):
        digest.update(dense(pool.features.take(ordered[part])).astype("<f8", copy=False).data)
    return digest.hexdigest()


def fingerprint(pool: Pool, encoding: Encoding, *, spelled: bool = False) -> str:
    """If ``spelled``, vectors count as the text that prints them, as in the first release."""
    digest, features = hashlib.sha256(), pool.features
    if pool.encoder:
        for values in encoding.fingerprinted(pool.given, spelled):
            digest.update(values)
        return digest.hexdigest()
    digest.update(" x ".join(map(str, (pool.size, *(pool.row_shape or [pool.width])))).encode())
    if features.is_sparse:
        for array in (features.data.indptr, features.data.indices, features.data.data):
            digest.update(array.astype("<f8").data)
    else:
        for part in features.parts(cells=CELLS_IN_CACHE):
            digest.update(features.tile(part).astype("<f8", copy=False).data)
    return digest.hexdigest()
