"""How many threads to use, and how to keep BLAS to that number."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

_MOST_THREADS = 1024


def thread_count(n_jobs: object) -> int:
    """Return ``n_jobs``; as in joblib, -1 is all usable threads and -2 is all but one."""
    if n_jobs is None:
        return _usable_threads()
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    count = int(n_jobs)
    return min(count, _MOST_THREADS) if count > 0 else max(1, _usable_threads() + 1 + count)


def _usable_threads() -> int:
    """Return what CPU affinity, a container's quota and ``OMP_NUM_THREADS`` allow."""
    cores = int(joblib.cpu_count())
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(wanted)) if wanted.isdecimal() and int(wanted) > 0 else cores


@contextmanager
def blas_threads(count: int) -> Iterator[None]:
    """Lower BLAS's threads to ``count`` for a block. A lower setting stays."""
    libraries = _blas().lib_controllers  # Their own ``limit`` costs a tenth of a small step.
    higher = [(one, now) for one in libraries if (now := one.get_num_threads() or 0) > count]
    try:
        for library, _ in higher:
            library.set_num_threads(count)
        yield
    finally:
        for library, before in higher:
            library.set_num_threads(before)


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
