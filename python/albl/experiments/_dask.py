"""joblib's Dask backend, connected to a scheduler."""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager
from typing import Any

import joblib
from distributed import Client, KilledWorker
from joblib._dask import DaskDistributedBackend

from albl.experiments._dataset import Dataset

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 60


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def effective_n_jobs(self, n_jobs: int) -> int:
        return 2  # Told of a cluster with one thread, joblib would do the runs here instead.

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        # joblib does not call back when Dask gives up on a task, and would wait for ever.
        def pass_on_error(done: Future[Any]) -> None:
            if error := done.exception():
                callback(error)

        future: Future[Any] = super().submit(func, callback)
        future.add_done_callback(pass_on_error)
        return future


class Cluster:
    """A connection to a scheduler, and the data sets that its workers hold."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._sent: dict[str, Any] = {}
        try:
            self._client: Any = Client(  # type: ignore[no-untyped-call]
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise ConnectionError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def close(self) -> None:
        self._client.close()

    def share(self, data: Dataset) -> Any:
        """Return what stands for a data set in a task. It is sent again only if it was lost."""
        if data.digest not in self._sent or self._sent[data.digest].status != "finished":
            (self._sent[data.digest],) = self._client.scatter([data], broadcast=True, hash=False)
        return self._sent[data.digest]

    @contextmanager
    def active(self) -> Iterator[None]:
        """Send joblib's tasks to the cluster, and raise ``BrokenExecutor`` if one is lost."""
        if self._client.status != "running":
            raise ConnectionError(f"lost the Dask scheduler at {self._address}")
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise ConnectionError(
                f"the Dask scheduler at {self._address} had no worker for {_WORKER_SECONDS} s"
            ) from None
        try:
            with joblib.parallel_config(_Backend(client=self._client)):
                yield
        except (KilledWorker, CancelledError) as error:
            raise BrokenExecutor(str(error)) from error
