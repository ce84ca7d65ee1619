"""Private. The kernels, once in C++ and once in NumPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from albl.backends import native, twin
from albl.backends.interface import Kernels


@dataclass(frozen=True)
class Backend:
    name: str
    kernels: Kernels
    threads: int
    cell: np.dtype[Any]  # How the block stores a kernel value,
    cell_error: float  # and the most that storing changes it.

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self.name, self.threads)  # Another machine may run another variant.


def load(name: str, threads: int) -> Backend:
    if name == "native":
        return Backend(name, native.load(), threads, np.dtype(np.uint16), 0.5 / 65535)
    if name == "numpy":
        return Backend(name, twin, threads, np.dtype(np.float32), 2.0**-24)
    raise ValueError(f"unknown backend {name!r}; choose 'native' or 'numpy'")
