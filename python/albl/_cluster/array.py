"""A dask.array whose rows stay on the workers: one share for each of their threads."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import dask.array as da
import numpy as np
from dask.delayed import delayed
from distributed import Client, Future

from albl._cluster.share import Share
from albl._data.tiled import Stored, is_small
from albl.backends.interface import Array, Indices

T = TypeVar("T")


class Placed(NamedTuple):
    start: int
    stop: int
    share: "Future[Share]"  # quoted, since an old Dask's Future takes no subscript


class ClusterArray(Stored):
    is_remote = True

    def __init__(self, array: Any, client: Client, placed: Sequence[Placed] = ()) -> None:
        """``placed`` are shares of the first rows that are on the workers already."""
        super().__init__(array)
        self.client = client
        self.placed = [*placed, *self._place(placed[-1].stop if placed else 0)]

    def __reduce__(self) -> tuple[Any, ...]:
        return da.asarray, (self.array,)  # Futures are of no use to another process.

    def on_shares(self, task: Callable[..., T], *arguments: Sequence[Any]) -> list[T]:
        """Return ``task(share, ...)`` of each share. Each argument has an entry for each."""
        shares = [placed.share for placed in self.placed]
        return self._run(task, shares, *arguments)

    def map(self, work: Callable[[Any, int], T]) -> list[T]:
        return self.on_shares(partial(_work_on, work=work))

    def fold(self, step: Callable[[T, Any], T], state: T) -> T:
        for placed in self.placed:
            (state,) = self._run(partial(_step_on, step=step, state=state), [placed.share])
        return state

    def followed_by(self, rows: Any) -> "ClusterArray":
        added = da.asarray(rows.array if isinstance(rows, Stored) else np.array(rows))
        added = added.reshape(len(added), *self.array.shape[1:])
        *earlier, last = self.placed
        kept = earlier if is_small(self.array[last.start :], added) else self.placed
        is_same_type = np.result_type(self.dtype, added.dtype) == self.dtype
        array = da.concatenate([self.array, added])
        return ClusterArray(array, self.client, kept if is_same_type else ())

    def _fetch(self, rows: Indices) -> Array:
        groups = np.split(rows, rows.searchsorted([placed.start for placed in self.placed[1:]]))
        shares = [one.share for one, some in zip(self.placed, groups, strict=True) if len(some)]
        return np.concatenate(self._run(_rows_of, shares, [some for some in groups if len(some)]))

    def _run(self, task: Callable[..., T], *arguments: Sequence[Any]) -> list[T]:
        results: list[T] = self.client.gather(self.client.map(task, *arguments, pure=False))
        return results

    def _place(self, start: int) -> list[Placed]:
        """Deal the rows from ``start`` on out to the workers' threads, in whole chunks."""
        if start == self.shape[0]:
            return []
        self.client.wait_for_workers(1)
        workers = sorted(self.client.nthreads().items())
        threads = [address for address, count in workers for _ in range(count)]
        rows = self.array[start:]
        if start and is_small(rows):
            rows, threads = rows.rechunk(-1, method="tasks"), threads[-1:]
        elif max(rows.chunks[0]) > (most := len(rows) // (4 * len(threads)) + 1):
            rows = rows.rechunk({0: most}, method="tasks")
        rows = rows.rechunk(dict.fromkeys(range(1, rows.ndim), -1), method="tasks")
        chunks, stops = rows.to_delayed().ravel(), start + np.cumsum(rows.chunks[0])
        owners = (stops - np.array(rows.chunks[0]) / 2 - start) * len(threads) // (len(rows) + 1)
        placed = []
        for owner in np.unique(owners):
            stop = int(stops[owners == owner][-1])
            if stop > start:
                name, home = f"albl-share-{uuid.uuid4().hex}", [threads[int(owner)]]
                share = delayed(Share)(start, *chunks[owners == owner], dask_key_name=name)
                future = self.client.compute(share, workers=home, allow_other_workers=True)
                placed.append(Placed(start, stop, future))
                start = stop
        return placed


def _work_on(share: Share, work: Callable[[Any, int], T]) -> T:
    return work(share.matrix, share.start)


def _step_on(share: Share, step: Callable[[T, Any], T], state: T) -> T:
    return step(state, share.matrix)


def _rows_of(share: Share, rows: Indices) -> Array:
    return share.matrix[rows - share.start]
