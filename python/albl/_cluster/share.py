"""What runs on a worker: its share of the rows, and the scanner that it keeps for them."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import psutil
from distributed import get_worker

from albl import _memory, backends
from albl._data.segment import Segment
from albl._data.shapes import in_shape
from albl._data.tiled import Stacked, flat, row_shape_in
from albl._scan.scanner import Scanner
from albl.backends.interface import Array

T = TypeVar("T")

_USABLE = 0.6  # Of a worker's limit. Dask begins to move data to disk at 70%.


class ScannerSettings(NamedTuple):
    learner: bytes  # Learners may share rows, but not a scanner's caches.
    backend: str
    memory_limit: float


class Share:
    """The result of a task, so Dask builds it again if its worker is lost. Caches do not travel."""

    def __init__(self, start: int, *chunks: Array) -> None:
        self.start = start
        self.matrix = Stacked(list(map(flat, chunks)), row_shape_in(chunks[0].shape))
        self._scanner: tuple[bytes, Scanner] | None = None
        self._lock = threading.Lock()  # A task of an interrupted step may still be running.

    def __reduce__(self) -> tuple[Any, ...]:
        chunks = (in_shape(part, self.matrix.row_shape) for part in self.matrix.parts)
        return Share, (self.start, *chunks)

    def __sizeof__(self) -> int:
        """Tells the scheduler that tasks should come here."""
        return sum(part.nbytes for part in self.matrix.parts)

    def scan(self, settings: ScannerSettings, work: Callable[[Scanner], T]) -> T:
        with self._lock:
            if self._scanner is None or self._scanner[0] != settings.learner:
                self._scanner = None  # Free the old caches before measuring the room.
                backend = backends.load(settings.backend, 1)
                room = int(min(settings.memory_limit, _room()))
                segment = Segment.of(self.matrix, self.matrix.row_shape)
                scanner = Scanner(segment, self.start, backend, room)
                self._scanner = settings.learner, scanner
            return work(self._scanner[1])


def _room() -> int:
    """Return a thread's part of half of what is free, since a lost worker's share may come too."""
    worker, free = get_worker(), _memory.available()
    if limit := worker.memory_manager.memory_limit:
        free = min(free, int(_USABLE * limit) - psutil.Process().memory_info().rss)
    return int(max(free, 0) // (2 * worker.state.nthreads))
