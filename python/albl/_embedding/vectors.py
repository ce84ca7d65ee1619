"""Texts or image files in, vectors out: each distinct item is embedded once."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from albl._embedding import networks, pictures
from albl._embedding.cache import Cache, Record
from albl._embedding.pictures import UnreadablePicture, check_is_file
from albl._embedding.pretrained import Pretrained

_SECONDS_BETWEEN_SAVES = 1.0


def embed(model: Pretrained, items: Sequence[Any], *, keeps: bool = True) -> NDArray[np.float16]:
    """Return a vector of length one for each text or Path, and zeros for "" and None.

    New vectors are added to the cache if `keeps`.
    """
    cache = Cache(replace(model, revision=model.checked_revision()))
    keys = {item: _key(model, item) for item in dict.fromkeys(items) if item}
    if not keys:
        return np.zeros((len(items), networks.load(model).width), np.float16)
    distinct = {key: item for item, key in keys.items()}
    records = {record[0]: record for record in cache.read(list(distinct))}
    if missing := {key: item for key, item in distinct.items() if key not in records}:
        computed = _compute(model, missing, cache.write if keeps else lambda _: None, len(records))
        records |= {record[0]: record for record in computed}
    if cut := sum(records[keys[item]][2] for item in items if item):
        logging.getLogger("albl").warning(
            f"note: {cut:,} of {len(items):,} texts are longer than {model.name} can read, "
            "so it embeds their beginnings"
        )
    blank = bytes(len(next(iter(records.values()))[1]))
    joined = bytearray().join(records[keys[item]][1] if item else blank for item in items)
    return np.frombuffer(joined, "<f2").reshape(len(items), -1)


def _key(model: Pretrained, item: str | Path) -> bytes:
    """Return what a vector is cached under: the item, and the way in which it was read."""
    way = model.prompt if isinstance(item, str) else pictures.VERSION
    return digest_of(item) + (b"" if way is None else digest_of(way)[:8])


def digest_of(item: str | Path) -> bytes:
    if isinstance(item, str):
        return hashlib.sha256(item.encode(errors="surrogatepass")).digest()[:16]
    check_is_file(item)
    try:
        with item.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()[:16]
    except OSError as error:
        raise UnreadablePicture(item, str(error.strerror).lower()) from None


def _compute(
    model: Pretrained, items: dict[bytes, Any], keep: Callable[[list[Record]], None], done: int
) -> list[Record]:
    network, keys = networks.load(model), list(items)
    records: list[Record] = []
    saved, saved_at = 0, time.monotonic()
    total = done + len(items)
    try:
        with tqdm(
            desc="embedding", unit=f" {model.kind}s", initial=done, total=total, delay=1
        ) as bar:
            for batch in network.batches(list(items.values())):
                records += _records(model, keys, batch)
                bar.update(len(batch.positions))
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    keep(records[saved:])
                    saved, saved_at = len(records), time.monotonic()
    finally:
        keep(records[saved:])
    return records


def _records(model: Pretrained, keys: list[bytes], batch: networks.Batch) -> Iterator[Record]:
    vectors = batch.vectors.astype(np.float32)
    if not np.isfinite(vectors).all():
        raise ValueError(f"the model {model.name!r} gives vectors that are not finite")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
    for position, vector, cut in zip(batch.positions, vectors, batch.cut, strict=True):
        yield keys[position], vector.astype("<f2").tobytes(), bool(cut)
