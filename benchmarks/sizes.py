"""Whether the default model stays the same as labels and rows grow.

    python benchmarks/sizes.py DATA [--checks NAME ...]

DATA holds large/letter.csv.gz, embedded/{banking77,flowers}.npz and the folders paper/ and suite/.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from default_model import read

from albl import ActiveLearner


def split(X: Any, y: Any, seed: int) -> tuple[Any, ...]:
    """Return a pool of 80% of the rows, and the test rows."""
    test, pool = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 5])
    return X[pool], y[pool], X[test], y[test]


def numbers(path: Path) -> tuple[Any, Any]:
    X, y = read(path)
    return np.asarray(X, np.float32), y


def accuracy(learner: ActiveLearner, X: Any, y: Any) -> float:
    return 100 * float(np.mean(learner.predict(X) == y))


def ask(learner: ActiveLearner, y: Any, batches: int, size: int) -> None:
    for _ in range(batches):
        rows = learner.ask(size)
        learner.tell(rows, y[rows])


def labels(data: Path, seeds: range) -> None:
    """The largest fall below the best so far, on letter in batches of 100."""
    for seed in seeds:
        X, y, *test = split(*numbers(data / "large/letter.csv.gz"), seed)
        learner, curve = ActiveLearner(X, random_state=seed), []
        for _ in range(50):
            ask(learner, y, 1, 100)
            curve.append(accuracy(learner, *test))
        falls = np.maximum.accumulate(curve) - curve
        at = f"at {100 * falls.argmax() + 100} labels"
        print(
            f"seed {seed}: falls by {falls.max():.2f} {at};", np.round(curve[4::5], 1), flush=True
        )


def rows(data: Path, seeds: range) -> None:
    """What repeating the pool's rows changes, with the same 100 labels."""
    names = ("paper/vehicle.csv", "suite/segment.csv.gz", "suite/spambase.csv.gz")
    for name in (*names, "suite/optdigits.csv.gz", "large/letter.csv.gz", "embedded/banking77.npz"):
        scores = []
        for seed in seeds:
            X, y, *test = split(*numbers(data / name), seed)
            ask(own := ActiveLearner(X, random_state=seed), y, 10, 10)
            scores.append([accuracy(own, *test)])
            for size in (20_001, 200_000):
                repeated = ActiveLearner(X[np.arange(size) % len(X)])
                repeated.tell(list(own.labels), list(own.labels.values()))
                scores[-1].append(accuracy(repeated, *test))
        print(
            f"{name}: as it is, 20,001 rows, 200,000 rows", np.mean(scores, 0).round(1), flush=True
        )


def vectors(data: Path, seeds: range) -> None:
    """Embeddings as an array and in a column, after each third of the labels."""
    for name, batches, size in (("banking77", 8, 25), ("flowers", 2, 5)):
        for form in (np.asarray, lambda X: pd.DataFrame({"vector": list(X)})):
            scores = []
            for seed in seeds:
                X, y, test_rows, truth = split(*numbers(data / f"embedded/{name}.npz"), seed)
                learner = ActiveLearner(form(X), random_state=seed)
                for _ in range(3):
                    ask(learner, y, batches, size)
                    scores.append(accuracy(learner, form(test_rows), truth))
            shape = "an array" if form is np.asarray else "a column"
            print(f"{name} in {shape}:", np.reshape(scores, (-1, 3)).mean(0).round(1), flush=True)


CHECKS = {check.__name__: check for check in (labels, rows, vectors)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--checks", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    for check in args.checks:
        CHECKS[check](args.data, range(args.first_seed, args.first_seed + args.seeds))
