"""A hash of a pool's values, whatever their type and layout. Saved learners depend on it."""

import hashlib

from albl._data.encoding import Encoding
from albl._data.features import CELLS_IN_CACHE, spread_out
from albl._data.pool import Pool

OF_A_SAMPLE = "sample:"
_SAMPLE_ROWS = 2000


def sample_fingerprint(pool: Pool) -> str:
    """For a pool on a cluster, whose rows are too many to bring here."""
    sample = pool.features.take(spread_out(pool.size, _SAMPLE_ROWS))
    values = sample.toarray() if pool.features.is_sparse else sample
    return OF_A_SAMPLE + hashlib.sha256(values.astype("<f8", copy=False).data).hexdigest()


def fingerprint(pool: Pool, encoding: Encoding, *, spelled: bool = False) -> str:
    """If ``spelled``, vectors count as the text that prints them, as in the first release."""
    digest, features = hashlib.sha256(), pool.features
    if pool.encoder:
        for values in encoding.fingerprinted(pool.given, spelled):
            digest.update(values)
        return digest.hexdigest()
    digest.update(f"{pool.size} x {pool.width}".encode())
    if features.is_sparse:
        for array in (features.data.indptr, features.data.indices, features.data.data):
            digest.update(array.astype("<f8").data)
    else:
        for part in features.parts(cells=CELLS_IN_CACHE):
            digest.update(features.tile(part).astype("<f8", copy=False).data)
    return digest.hexdigest()
