"""Steps on large pools of the shapes that people have, each against a yardstick in the same run.

python benchmarks/large/shapes.py [CASE ...]
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from albl import ActiveLearner

sys.path.insert(0, str(Path(__file__).parents[1] / "speed"))
from pools import Pool, dense, embeddings, step


def seconds(work: Callable[[], object], rounds: int) -> list[float]:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return times


def median(work: Callable[[], object], rounds: int = 15) -> float:
    return statistics.median(seconds(work, rounds))


def warm(pool: Pool, labels: int, **options: Any) -> Callable[..., None]:
    """Return the step of a learner that has this many labels, and has taken two steps."""
    X, y = pool
    learner = ActiveLearner(X, random_state=0, **options)
    learner.tell(range(labels - 2), y[: labels - 2])
    for _ in range(2):
        step(learner, y)
    return lambda batch=1: step(learner, y, batch)


def plain_loop(pool: Pool, labels: int) -> Callable[[], None]:
    (X, y), known = pool, list(range(labels))

    def margin_step() -> None:
        chances = LogisticRegression(max_iter=1000).fit(X[known], y[known]).predict_proba(X)
        if chances.shape[1] > 2:
            chances = np.partition(chances, -2)
        margins = np.abs(chances[:, -1] - chances[:, -2])
        margins[known] = np.inf
        known.append(int(margins.argmin()))

    return margin_step


def report(what: str, ours: float, against: str, theirs: float) -> None:
    ratio = f"{theirs / ours:.1f} x faster" if ours < theirs else f"{ours / theirs:.1f} x as long"
    print(f"| {what} | {ours * 1e3:,.0f} ms | {against} | {theirs * 1e3:,.0f} ms | {ratio} |")


def wide() -> None:
    pool = X, _ = embeddings(1_000_000, 384, 20)
    one_pass = median(lambda: X @ X[0])
    default = warm(pool, 500)
    single = median(default)
    report("Wide, all defaults", single, "A pass", one_pass)
    report("The same", single, '`backend="numpy"`', median(warm(pool, 500, backend="numpy")))
    report("Wide, a batch of 100", median(lambda: default(100), 3), "A pass", one_pass)
    report('Wide, `"uncertain"`', median(warm(pool, 500, strategy="uncertain")), "A pass", one_pass)


def halves() -> None:
    X, y = embeddings(1_000_000, 384, 20)
    singles = median(warm((X, y), 500, strategy="uncertain"))
    ours = median(warm((X.astype(np.float16), y), 500, strategy="uncertain"))
    report('Wide in float16, `"uncertain"`', ours, "In float32", singles)


def growth() -> None:
    large, small = (median(warm(dense(rows), 150), 30) for rows in (10_000_000, 100_000))
    dense.cache_clear()
    report("10,000,000 x 32, all defaults", large, "100,000 x 32", small)


def classes() -> None:
    pool = embeddings(100_000, 384, 100)
    ours, plain = median(warm(pool, 2000)), median(plain_loop(pool, 2000), 5)
    report("100,000 x 384, 100 classes, 2,000 labels", ours, "A plain loop", plain)


def linear() -> None:
    pool = dense(1_000_000)
    ours = median(warm(pool, 200, strategy="uncertain", estimator=LogisticRegression()))
    what = '1,000,000 x 32, `LogisticRegression`, `"uncertain"`'
    report(what, ours, "A plain loop", median(plain_loop(pool, 200)))


def forest() -> None:
    pool = X, y = dense(1_000_000)
    fitted = RandomForestClassifier(random_state=0).fit(X[:200], y[:200])
    ours = median(warm(pool, 200, estimator=RandomForestClassifier()), 9)
    whole = median(lambda: fitted.predict_proba(X), 1)
    report('The same pool, a random forest, `"auto"`', ours, "One `predict_proba`", whole)


def slowest() -> None:
    times = seconds(warm(dense(1_000_000), 150), 80)
    what = "The same pool, the slowest default step from 150 to 230 labels"
    report(what, max(times), "The median", statistics.median(times))


def labels() -> None:
    many, few = (median(warm(dense(1_000_000), count)) for count in (40_000, 4000))
    report("The same pool, 40,000 labels", many, "4,000 labels", few)


CASES = {
    case.__name__: case for case in (wide, halves, growth, classes, linear, forest, slowest, labels)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; by default all")
    for name in parser.parse_args().cases or CASES:
        CASES[name]()
