"""Synthetic pools of the shapes that the benchmarks name, and learners part-way through them."""

import time
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.svm import SVC

from albl import ActiveLearner

Pool = tuple[Any, Any]


def _two_classes(X: Any, rng: np.random.Generator) -> Any:
    noise = 0.3 * rng.standard_normal(len(X), np.float32)
    return (X[:, 0] + X[:, 1] * X[:, 2] + 0.5 * X[:, 3] + noise > 0).astype(np.int8)


@cache
def dense(rows: int) -> Pool:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, 32), np.float32)
    return X, _two_classes(X, rng)


def on_disk(rows: int, folder: Path) -> Pool:
    rng, path, labels = np.random.default_rng(0), folder / "pool.bin", []
    with path.open("wb") as file:
        for _ in range(rows // 100_000):
            part = rng.standard_normal((100_000, 32), np.float32)
            part.tofile(file)
            labels.append(_two_classes(part, rng))
    return np.memmap(path, np.float32, "r", shape=(rows, 32)), np.concatenate(labels)


def embeddings(rows: int, features: int, classes: int) -> Pool:
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((rows, features), np.float32), rng.integers(classes, size=rows)
    for label, centre in enumerate(rng.standard_normal((classes, features), np.float32)):
        X[y == label] += 0.3 * centre
    return X, y


def documents(rows: int, words: int) -> Pool:
    """Return about 50 words a row, of Zipf-like frequency; one class favours the even ones."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    columns = (words ** rng.random((rows, 50))).astype(np.int32)
    columns[:, :10] = columns[:, :10] // 2 * 2 + y[:, None]
    starts = np.arange(rows + 1, dtype=np.int32) * 50
    X = sparse.csr_array((np.full(rows * 50, 50**-0.5), columns.ravel(), starts), (rows, words))
    return X, y


def started(pool: Pool, strategy: str = "albl", **options: Any) -> ActiveLearner:
    """Return a learner that has one label per class."""
    X, y = pool
    learner = ActiveLearner(X, strategy=strategy, estimator=SVC(), random_state=0, **options)
    first = [int(np.argmax(y == label)) for label in range(y.max() + 1)]
    learner.tell(first, y[first])
    return learner


def step(learner: ActiveLearner, y: Any, batch: int = 1) -> None:
    rows = learner.ask(batch)
    learner.tell(rows, y[rows])


def steps_in_turn(learners: dict[str, tuple[ActiveLearner, Any]]) -> pd.DataFrame:
    """Time 100 steps of each with its labels, ten at a time, so that a busy spell hits all."""
    times: dict[str, list[float]] = {name: [] for name in learners}
    for _ in range(10):
        for name, (learner, y) in learners.items():
            for _ in range(10):
                start = time.perf_counter()
                step(learner, y)
                times[name].append(1e3 * (time.perf_counter() - start))
    return pd.DataFrame(times).agg(["median", "mean", "max"]).rename_axis("ms")


@cache
def chosen_rows(rows: int, labels: int) -> list[int]:
    """Return the rows of a dense pool that ALBL labels first. Every contender starts from them."""
    learner = started(dense(rows), budget=labels)
    while (missing := labels - len(learner.labels)) > 0:
        step(learner, dense(rows)[1], min(missing, 1 + labels // 20))
    return list(learner.labels)
