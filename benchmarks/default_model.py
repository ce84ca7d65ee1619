"""The default model on large real pools, from no labels: figures of docs/measurements.md.

    python benchmarks/default_model.py DATA

DATA holds tables/adult.csv, tables/mammography.csv and tables/banking77.csv, each with a `label`
column, and embedded/banking77.npz with the arrays X and y.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score

from albl import ActiveLearner


class Job(NamedTuple):
    path: str
    labels: int
    batch: int
    measure: str = "accuracy"  # On the rows that are left.
    wrong: float = 0.0  # The share of answers.


JOBS = {
    "adult": Job("tables/adult.csv", 300, 10),
    "mammography": Job("tables/mammography.csv", 300, 10, "macro F1"),
    "text": Job("tables/banking77.csv", 1000, 50),
    "embedded": Job("embedded/banking77.npz", 300, 25),
    "suspects": Job("embedded/banking77.npz", 600, 25, "wrong among 60 suspects", wrong=0.1),
}


def read(path: Path) -> tuple[Any, Any]:
    if path.suffix == ".npz":
        arrays = np.load(path)
        return arrays["X"], pd.factorize(arrays["y"], sort=True)[0]
    table = pd.read_csv(path).drop(columns="id", errors="ignore")
    return table.drop(columns="label"), pd.factorize(table["label"], sort=True)[0]


def score(X: Any, y: Any, job: Job, seed: int) -> float:
    rng, classes = np.random.default_rng(seed), y.max() + 1
    is_wrong = rng.permutation(job.labels) < job.wrong * job.labels
    learner = ActiveLearner(X, budget=job.labels, random_state=seed)
    for wrong in is_wrong.reshape(-1, job.batch):
        rows = learner.ask(job.batch)
        learner.tell(rows, (y[rows] + wrong * rng.integers(1, classes, job.batch)) % classes)
    if job.wrong:
        return float(np.mean([learner.labels[row] != y[row] for row in learner.suspects(60)]))
    rest = np.setdiff1d(np.arange(len(y)), list(learner.labels))
    if job.measure == "accuracy":
        return float(accuracy_score(y[rest], learner.predict()[rest]))
    return float(f1_score(y[rest], learner.predict()[rest], average="macro"))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    for name in args.jobs:
        job = JOBS[name]
        X, y = read(args.data / job.path)
        scores = [score(X, y, job, seed) for seed in seeds]
        spread = f"{min(scores):.3f} to {max(scores):.3f}"
        print(f"{name:12} {job.measure:24} {np.mean(scores):.3f} ({spread})", flush=True)


if __name__ == "__main__":
    main()
