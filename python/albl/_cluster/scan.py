"""The scanners of a pool that lies on a cluster. A step sends a model out and gets rows back."""

import math
import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from albl._cluster.array import ClusterArray
from albl._cluster.share import ScannerSettings, Share
from albl._scan.scanner import Scanner

T = TypeVar("T")


class ClusterScanners:
    def __init__(self, array: ClusterArray, backend: str, memory_limit: float | None) -> None:
        self._array = array
        self.spans = [slice(placed.start, placed.stop) for placed in array.placed]
        each = math.inf if memory_limit is None else memory_limit / len(self.spans)
        self._settings = ScannerSettings(os.urandom(16), backend, each)

    def run(self, works: Sequence[Callable[[Scanner], T]]) -> list[T]:
        return self._array.on_shares(Share.scan, [self._settings] * len(works), works)
