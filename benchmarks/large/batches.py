"""Batches on large embedded pools: their time in passes, against scikit-activeml, and their memory.

    python benchmarks/large/batches.py DATA [--parts passes peers memory] [--strategies NAME ...]

DATA holds embedded/banking77.npz, which is enlarged: its rows are drawn with replacement, and get
normal noise of half the values' spread. A pass is one product of the pool with a vector.

passes  Rounds of ask(100) and tell, on 100,000 rows and one thread, from 600 labels on. The first
        one's tell begins a new stage of the model, so the second one's ask rebuilds its caches.
peers   The same round with a logistic regression, in albl and in scikit-activeml's own loop.
memory  Ten rounds of 1,000 on 1,000,000 rows, on all threads, in a process for each strategy.
        The peak includes the pool.
"""

import argparse
import gc
import resource
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from albl import ActiveLearner

sys.path.insert(0, str(Path(__file__).parents[1] / "speed"))
from pools import Pool, dense, documents, step

TARGETS = {
    "coreset": 25,
    "badge": 100,
    "typiclust": 120,
    "probcover": 100,
    "auto": 25,
    "uncertain": 40,
    "albl": 80,
}
# Their BADGE holds each row's whole gradient, of 240 kB. Their ProbCover and TypiClust work
# on every row, and at 10,000 so do ours.
PEERS_ROWS = {
    "coreset": 100_000,
    "badge": 2000,
    "typiclust": 10_000,
    "probcover": 10_000,
    "uncertain": 100_000,
}
LABELS, BATCH, WARMING = 600, 100, 2


def enlarged(data: Path, rows: int, noise: float = 0.5) -> Pool:
    stored, rng = np.load(data / "embedded/banking77.npz"), np.random.default_rng(0)
    vectors, drawn = stored["X"].astype(np.float32), rng.integers(len(stored["y"]), size=rows)
    X, spread = vectors[drawn], noise * vectors.std()
    for part in np.array_split(X, rows // 10_000 + 1):
        part += spread * rng.standard_normal(part.shape, np.float32)
    return X, np.unique(stored["y"], return_inverse=True)[1][drawn]


def more_classes(data: Path, rows: int) -> Pool:
    """Split the classes along the first feature, into 150."""
    X, y = enlarged(data, rows)
    medians = np.array([np.median(X[y == label, 0]) for label in range(77)])
    return X, np.where((X[:, 0] > medians[y]) & (y < 73), y + 77, y)


POOLS: dict[str, Callable[[Path, int], Pool]] = {
    "banking77": enlarged,
    "150-classes": more_classes,
    "duplicates": partial(enlarged, noise=0.0),
    "narrow": lambda data, rows: dense(rows),
    "text": lambda data, rows: documents(rows, 30_000),
}


def seconds(work: Callable[[], object]) -> float:
    """Return processor time, which on one thread is the time that a quiet machine takes."""
    start = time.process_time()
    work()
    return time.process_time() - start


def rounds(pool: Pool, count: int, **options: Any) -> list[float]:
    """Return the time until the learner has LABELS, and then that of each round."""
    X, y = pool
    start, first = time.process_time(), LABELS - WARMING * BATCH
    learner = ActiveLearner(X, random_state=0, n_jobs=1, **options)
    learner.tell(range(first), y[:first])
    one_round = partial(step, learner, y, BATCH)
    for _ in range(WARMING):
        one_round()
    before = time.process_time() - start
    gc.collect()  # Or else a round might pay for looking through all that was imported.
    return [before, *(seconds(one_round) for _ in range(count))]


def passes(args: argparse.Namespace) -> None:
    for name in args.pools:
        pool = X, _ = POOLS[name](args.data, 100_000)
        product = partial(X.dot, np.ones(X.shape[1], X.dtype))
        one = statistics.median(seconds(product) for _ in range(31))
        print(f"\n{name}, {args.backend}: a pass takes {1e3 * one:.1f} ms\n")
        print("| Strategy | Passes at 600, 700, ... labels | Median | Target | Up to 600, s |")
        for strategy in args.strategies:
            before, *times = rounds(pool, 4, strategy=strategy, backend=args.backend)
            each, median = (
                " ".join(f"{t / one:,.0f}" for t in times),
                statistics.median(times) / one,
            )
            print(f"| {strategy} | {each} | {median:,.0f} | {TARGETS[strategy]} | {before:.1f} |")


def their_round(name: str, pool: Pool) -> float:
    """Their loop keeps nothing between queries, except ProbCover's distances and radius."""
    from skactiveml import pool as theirs
    from skactiveml.classifier import SklearnClassifier

    (X, y), classes = pool, np.unique(pool[1])
    clf = {"clf": SklearnClassifier(LogisticRegression(), classes=classes, random_state=0)}
    strategy, arguments = {
        "coreset": (theirs.CoreSet(random_state=0), {}),
        "badge": (theirs.Badge(random_state=0), clf),
        "typiclust": (theirs.TypiClust(k=20, random_state=0), {}),
        "probcover": (theirs.ProbCover(len(classes), random_state=0), {}),
        "uncertain": (theirs.UncertaintySampling("margin_sampling", random_state=0), clf),
    }[name]
    known = np.where(np.arange(len(y)) < LABELS, y, np.nan)
    if name == "probcover":
        strategy.query(X, known)

    def one_round() -> None:
        rows = strategy.query(X, known, batch_size=BATCH, **arguments)
        known[rows] = y[rows]
        if not arguments:  # Ours trains the model in each round, whether or not it needs one.
            LogisticRegression().fit(X[~np.isnan(known)], y[~np.isnan(known)])

    with warnings.catch_warnings(action="ignore"):
        return seconds(one_round)


def peers(args: argparse.Namespace) -> None:
    print("\n| Strategy | Rows | albl, s | scikit-activeml, s | Times faster |")
    for name in filter(PEERS_ROWS.__contains__, args.strategies):
        pool = enlarged(args.data, rows := PEERS_ROWS[name])
        _, ours = rounds(pool, 1, strategy=name, estimator=LogisticRegression())
        theirs = their_round(name, pool)
        print(f"| {name} | {rows:,} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |")


def memory(args: argparse.Namespace) -> None:
    pool = enlarged(args.data, args.rows)
    print("\n| Strategy | Each round, s | Peak memory over the pool's |")
    for name in args.strategies:
        # A forked process counts the pool as its own, and starts a new peak.
        process = get_context("fork").Process(target=in_thousands, args=(name, pool, args.rounds))
        process.start()
        process.join()


def in_thousands(name: str, pool: Pool, count: int) -> None:
    X, y = pool
    learner = ActiveLearner(X, strategy=name, random_state=0)
    print(f"| {name} |", end=" ")
    for _ in range(count):
        start = time.perf_counter()
        step(learner, y, 1000)
        print(f"{time.perf_counter() - start:.1f}", end=" ", flush=True)
    unit = 1 if sys.platform == "darwin" else 1024
    print(f"| {unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / X.nbytes:.2f} |")


def main() -> None:
    parts = {part.__name__: part for part in (passes, peers, memory)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("--parts", nargs="+", choices=parts, default=["passes", "peers"])
    add("--strategies", nargs="+", choices=TARGETS, default=list(TARGETS))
    add("--pools", nargs="+", choices=POOLS, default=list(POOLS)[:2], help="for passes")
    add("--backend", choices=["native", "numpy"], default="native", help="for passes")
    add("--rounds", type=int, default=10, help="for memory")
    add("--rows", type=int, default=1_000_000, help="for memory")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for name in args.parts:
        with threadpool_limits(None if name == "memory" else 1):
            parts[name](args)


if __name__ == "__main__":
    main()
