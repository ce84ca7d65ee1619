"""How much memory there is, and the refusal of work that cannot fit."""

import re
import weakref
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

import psutil

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_ALWAYS_FITS = 2**26


def available() -> int:
    """Return the bytes that this process can still take without swapping or being killed."""
    free = int(psutil.virtual_memory().available)
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # No container, or no limit.
            free = min(free, int(Path(limit).read_text()) - _undroppable())
    return max(free, 0)


def _undroppable() -> int:
    """Return the resident bytes less the pages of files, such as a memmap's, which Linux drops."""
    status = Path("/proc/self/status").read_text()
    return sum(1024 * int(size) for size in re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))


def limit(memory_limit: object) -> int:
    """Return the bytes that caches may take."""
    if memory_limit is None:
        return available() // 2
    if isinstance(memory_limit, bool) or not isinstance(memory_limit, Real):
        raise TypeError(f"memory_limit must be a number of bytes, not {memory_limit!r}")
    if not float(memory_limit) >= 0:
        raise ValueError(f"memory_limit must not be negative, and is {memory_limit}")
    return int(min(float(memory_limit), available() * 0.9))


class Room:
    """The bytes that some caches share. A cache's claim ends with its life."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._claims = dict[int, int]()

    def __reduce__(self) -> tuple[Any, ...]:
        return Room, (self._limit,)

    def claim(self, cache: object, size: int, *, is_needed: bool = False) -> bool:
        """Make this the cache's size, if it fits. One that ``is_needed`` crowds the others out."""
        if (key := id(cache)) not in self._claims:
            weakref.finalize(cache, self._claims.pop, key)
        self._claims[key] = size
        if not (fits := is_needed or sum(self._claims.values()) <= self._limit):
            self._claims[key] = 0
        return fits


def require(size: int, work: str, way_out: str) -> None:
    if size > _ALWAYS_FITS and size > (free := available()):
        raise MemoryError(
            f"{work} needs {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is available; {way_out}"
        )
