"""ALBL from one label per class to the last, one at a time, on pools of four shapes."""

import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import pools

# The pool, the number of labels, and the memory limit.
JOBS: dict[str, tuple[Callable[[Path], pools.Pool], int, int | None]] = {
    "large": (lambda _: pools.dense(1_000_000), 200, None),
    "memmap": (lambda folder: pools.on_disk(10_000_000, folder), 100, 2 * 10**9),
    "embeddings": (lambda _: pools.embeddings(200_000, 384, 10), 200, None),
    "sparse": (lambda _: pools.documents(100_000, 50_000), 200, None),
}


def run(name: str, folder: Path) -> dict[str, float]:
    make, labels, memory_limit = JOBS[name]
    pool = make(folder)
    times, start = [], time.perf_counter()
    learner = pools.started(pool, budget=labels, memory_limit=memory_limit)
    while len(learner.labels) < labels:
        pools.step(learner, pool[1])
        times.append(time.perf_counter() - start)
        start = time.perf_counter()
    status = Path("/proc/self/status").read_text()
    sizes = {key: 1024 * int(size) for key, size in re.findall(r"(\w+):\s+(\d+) kB", status)}
    return {
        "set_up": times[0],
        "median": statistics.median(times[1:]),
        "slowest": max(times[1:]),
        "total": sum(times),
        "peak": sizes["VmHWM"],
        "mapped": sizes["RssFile"] + sizes["RssShmem"],
    }
