"""A default step on pools of several shapes: native, in NumPy, and in another release.

    python benchmarks/engine.py DATA --other PYTHON [--shapes NAME ...]

DATA holds embedded/banking77.npz and tables/{adult,banking77,sms}.csv. PYTHON is an interpreter
that has the other release. Each contender starts from random labels, in a process of its own.
Then they take turns at single steps, so that a busy spell of the machine hits all.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from albl import ActiveLearner, datasets

sys.path.insert(0, str(Path(__file__).parent / "speed"))
from pools import Pool, dense, embeddings, step

WARMING, TURNS, STEPS_IN_A_TURN = 5, 6, 10


class Shape(NamedTuple):
    pool: Callable[[Path], Pool]
    labels: int  # In the middle of the steps that are timed.
    options: dict[str, Any] | None = None


def arrays(path: Path) -> Pool:
    stored = np.load(path)
    return stored["X"], stored["y"]


def table(path: Path) -> Pool:
    cells = pd.read_csv(path).drop(columns="id", errors="ignore")
    return cells.drop(columns="label"), cells["label"].to_numpy()


def column(data: Path) -> Pool:
    X, y = arrays(data / "embedded/banking77.npz")
    return pd.DataFrame({"vector": list(X.astype(np.float32))}), y


def scaled_vehicle(data: Path) -> Pool:
    X, y = datasets.load("vehicle")
    return (X - X.mean(axis=0)) / X.std(axis=0), y


SHAPES = {
    "vehicle": Shape(lambda data: datasets.load("vehicle"), 60),
    "10,000 x 32": Shape(lambda data: dense(10_000), 150),
    "banking77": Shape(lambda data: arrays(data / "embedded/banking77.npz"), 300),
    "20,000 x 384": Shape(lambda data: embeddings(20_000, 384, 10), 100),
    "1,000,000 x 384": Shape(lambda data: embeddings(1_000_000, 384, 20), 500),
    "adult": Shape(lambda data: table(data / "tables/adult.csv"), 250),
    "sms": Shape(lambda data: table(data / "tables/sms.csv"), 250),
    "banking77 as text": Shape(lambda data: table(data / "tables/banking77.csv"), 400),
    "banking77 in a column": Shape(column, 400),
    "ALBL with an SVC": Shape(scaled_vehicle, 60, {"strategy": "albl", "estimator": SVC()}),
}


def contend(shape: Shape, data: Path, backend: str) -> None:
    """Report the time to the first question that has a model, and then a turn for each line."""
    X, y = shape.pool(data)
    first = np.unique(y, return_index=True)[1][:2]
    start = time.perf_counter()
    learner = ActiveLearner(X, backend=backend, random_state=0, **shape.options or {})
    learner.tell(first, y[first])
    step(learner, y)
    set_up = time.perf_counter() - start
    rows = np.random.default_rng(0).permutation(len(y))[: shape.labels]
    rows = rows[~np.isin(rows, list(learner.labels))]
    rows = rows[: shape.labels - len(learner.labels) - WARMING - TURNS * STEPS_IN_A_TURN // 2]
    learner.tell(rows, y[rows])
    for _ in range(WARMING):
        step(learner, y)
    print(set_up, flush=True)
    for _ in sys.stdin:
        times = []
        for _ in range(STEPS_IN_A_TURN):
            start = time.perf_counter()
            step(learner, y)
            times.append(time.perf_counter() - start)
        print(json.dumps([times, list(learner.labels)]), flush=True)


def compare(name: str, data: Path, contenders: dict[str, tuple[str, str]]) -> dict[str, Any]:
    running, line = {}, {}
    for who, (python, backend) in contenders.items():
        command = [python, __file__, str(data), "--shapes", name, "--contend", backend]
        running[who] = subprocess.Popen(command, stdin=-1, stdout=-1, text=True)
        line[f"first question, {who}"] = float(running[who].stdout.readline())
    times, rows = {who: [] for who in running}, {}
    for _ in range(TURNS):
        for who, process in running.items():
            time.sleep(0.2)  # The threads of the last one's BLAS spin for a while.
            print(file=process.stdin, flush=True)
            new, rows[who] = json.loads(process.stdout.readline())
            times[who] += new
    for process in running.values():
        process.communicate()
    for measure in (statistics.median, statistics.mean):
        ours = line[f"native, {measure.__name__} ms"] = 1e3 * measure(times["native"])
        for who in list(running)[1:]:
            line[f"{who} over native, {measure.__name__}"] = 1e3 * measure(times[who]) / ours
    return {**line, "same rows": rows["native"] == rows.get("numpy")}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--other", metavar="PYTHON")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--backends", nargs="+", default=["native", "numpy"])
    parser.add_argument("--contend", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.contend:
        return contend(SHAPES[args.shapes[0]], args.data, args.contend)
    contenders = {backend: (sys.executable, backend) for backend in args.backends}
    contenders |= {"other": (args.other, "native")} if args.other else {}
    lines = {name: compare(name, args.data, contenders) for name in args.shapes}
    print(pd.DataFrame(lines).to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
