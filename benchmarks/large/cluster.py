"""One pool on a scheduler and two worker processes on loopback, against the same pool in memory.

    python benchmarks/large/cluster.py [--rows 20000000]

It needs about 12 GB of memory and 5 GB of disk.
"""

import argparse
import logging
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import psutil
import zarr
from distributed import Client

from albl import ActiveLearner

WIDTH, CHUNK, FIRST_LABELS, STEPS = 64, 50_000, 64, 12


def write_pool(rows: int, path: Path) -> Any:
    rng, labels = np.random.default_rng(0), []
    pool = zarr.create_array(
        path, shape=(rows, WIDTH), chunks=(CHUNK, WIDTH), dtype="f4", compressors=None
    )
    for begin in range(0, rows, CHUNK):
        X = rng.standard_normal((min(CHUNK, rows - begin), WIDTH), np.float32)
        pool[begin : begin + CHUNK] = X
        labels.append(X[:, 0] + X[:, 1] * X[:, 2] + 0.5 * X[:, 3] > 0)
    return np.concatenate(labels)


def loopback_bytes() -> int:
    return int(psutil.net_io_counters(pernic=True)["lo"].bytes_sent)


def run(X: Any, y: Any, strategy: str, client: Client | None = None) -> list[int]:
    """Time the steps. On a cluster, a worker is then killed. Return all rows that were asked."""
    start, times, traffic = time.perf_counter(), [], []
    learner = ActiveLearner(X, strategy=strategy, random_state=0)
    learner.tell(range(FIRST_LABELS), y[:FIRST_LABELS])
    for step in range(STEPS + 2):
        if step == STEPS and client:
            psutil.Process(min(client.run(lambda: psutil.Process().pid).values())).kill()
        sent, rows = loopback_bytes(), learner.ask()
        learner.tell(rows, y[rows])
        times.append(time.perf_counter() - start)
        traffic.append(loopback_bytes() - sent)
        start = time.perf_counter()
    line = f"{len(y):,} rows, {strategy}, {'cluster' if client else 'local'}: "
    line += f"set-up {times[0]:.1f} s, step {statistics.median(times[1:STEPS]) * 1e3:,.0f} ms"
    if client:
        line += f", {statistics.median(traffic[1:STEPS]) / 1e3:,.0f} kB a step"
        line += f", the step that lost a worker {times[STEPS]:.1f} s"
        line += f", client {psutil.Process().memory_info().rss / 1e6:,.0f} MB"
    print(line, flush=True)
    return list(learner.labels)


def on_cluster(path: Path, y: Any, strategy: str) -> list[int]:
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with Client(n_workers=2, threads_per_worker=1, memory_limit="16GB", **options) as client:
        return run(da.from_zarr(path)[: len(y)], y, strategy, client)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--strategies", nargs="+", default=["uncertain", "auto"])
    arguments = parser.parse_args()
    size, strategies = arguments.rows, arguments.strategies
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pool.zarr"
        y = write_pool(size, path)
        on_cluster(path, y[: size // 10], "uncertain")
        spread = [on_cluster(path, y, strategy) for strategy in strategies]
        X = zarr.open_array(path)[:]
        local = [run(X, y, strategy) for strategy in strategies]
    print("The same rows were asked." if spread == local else "OTHER ROWS WERE ASKED.")


if __name__ == "__main__":
    main()
