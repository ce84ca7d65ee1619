"""A Dask cluster, through its client's futures."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from typing import Any, TypeVar

from distributed import Client, KilledWorker, as_completed, get_worker

from albl.experiments._dataset import Dataset

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 60

Result = TypeVar("Result")


class Cluster:
    """A connection to a scheduler, and the data sets that its workers hold."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._sent: dict[str, Any] = {}
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def close(self) -> None:
        self._client.close()

    def results(
        self, function: Callable[..., Result], calls: Sequence[tuple[int, Dataset, bytes]]
    ) -> Iterator[Result]:
        """Yield each call's result as it ends, and raise ``BrokenExecutor`` if one is lost."""
        self._wait_for_a_worker()
        futures = [
            self._client.submit(function, position, self._share(data), settings, pure=False)
            for position, data, settings in calls
        ]
        try:
            for future in as_completed(futures, loop=self._client.loop):
                yield future.result()
                future.release()
        except (KilledWorker, CancelledError) as error:
            raise BrokenExecutor(str(error)) from error
        finally:
            for future in futures:
                future.release()

    def _share(self, data: Dataset) -> Any:
        """Return what stands for a data set in a task. It is sent again only if it was lost."""
        if data.digest not in self._sent or self._sent[data.digest].status != "finished":
            (self._sent[data.digest],) = self._client.scatter([data], broadcast=True, hash=False)
        return self._sent[data.digest]

    def _wait_for_a_worker(self) -> None:
        if self._client.status != "running":
            raise ConnectionError(f"lost the Dask scheduler at {self._address}")
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise ConnectionError(
                f"the Dask scheduler at {self._address} had no worker for {_WORKER_SECONDS} s"
            ) from None


def memory_for_caches() -> int | None:
    """Give a run half of its thread's share of the worker's limit; Dask pauses at 80% of that."""
    worker = get_worker()
    limit = worker.memory_manager.memory_limit
    return limit // (2 * worker.state.nthreads) if limit else None
