"""What the two approximations for large work cost in accuracy, on real data.

    python benchmarks/large/approximations.py FOLDER [shortlist] [rare] [centres]

FOLDER holds tables/adult.csv, tables/mammography.csv, embedded/banking77.npz and suite/.
"""

import argparse
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from albl import ActiveLearner
from albl._models.default.plan import Plan
from albl._models.default.trainer import FamilyTrainer

Data = tuple[Any, Any]


def table(path: Path) -> Data:
    rows = pd.read_csv(path).drop(columns="id", errors="ignore")
    return rows.drop(columns="label"), rows["label"].to_numpy()


def banking(folder: Path) -> Data:
    with np.load(folder / "embedded" / "banking77.npz") as stored:
        return stored["X"].astype(np.float32), stored["y"]


def split(data: Data, test: int, seed: int) -> tuple[Data, Data]:
    X, y = data
    order = np.random.default_rng(seed).permutation(len(y))
    pool, held = ((X.take(rows, axis=0), y[rows]) for rows in (order[test:], order[:test]))
    return pool, held


def enlarged(data: Data, rows: Any, seed: int) -> Data:
    """Return these rows of real data, each moved by a tenth of the spread so that none repeats."""
    X = np.asarray(data[0], np.float32)
    noise = np.random.default_rng(seed).standard_normal((len(rows), X.shape[1]), np.float32)
    return X[rows] + noise * X.std(axis=0) / 10, data[1][rows]


def paired(pool: Data, test: Data, seed: int, labels: int, batch: int) -> list[tuple[float, Any]]:
    """Return mean accuracy and the labels found: with the shortlist, and reading the whole pool."""
    results = []
    for least_pool in (FamilyTrainer.least_shortlisted, np.inf):
        with (
            mock.patch.object(FamilyTrainer, "least_shortlisted", least_pool),
            mock.patch.object(Plan, "most_stored_cells", np.inf),  # It changes only the speed.
        ):
            (X, y), scores = pool, []
            learner = ActiveLearner(X, random_state=seed)
            first = np.unique(y, return_index=True)[1]
            learner.tell(first, y[first])
            for given in range(batch, labels + 1, batch):
                rows = learner.ask(batch)
                learner.tell(rows, y[rows])
                if given % (labels // 10) == 0:
                    scores.append(100 * np.mean(learner.predict(test[0]) == test[1]))
            results.append((float(np.mean(scores)), y[list(learner.labels)]))
    return results


def difference(pairs: Any) -> str:
    ours, whole = np.transpose(pairs)
    error = np.std(ours - whole, ddof=1) / len(ours) ** 0.5
    return f"{whole.mean():.2f} | {np.mean(ours - whole):+.2f} ± {error:.2f}"


def shortlist(folder: Path, seeds: int) -> None:
    sources = {"adult": (table(folder / "tables" / "adult.csv"), 0, 100, 1)}
    for name in ("magic", "penbased", "phoneme"):
        sources[name] = table(folder / "suite" / f"{name}.csv.gz"), 300_000, 100, 1
    sources["banking77"] = banking(folder), 60_000, 300, 10
    for name, (data, size, labels, batch) in sources.items():
        pairs = []
        for seed in range(seeds):
            pool, test = split(data, len(data[1]) // 4, seed)
            if size:
                rows = np.random.default_rng(seed).integers(len(pool[1]), size=size)
                pool, test = enlarged(pool, rows, seed), (np.asarray(test[0]), test[1])
            pairs.append([score for score, _ in paired(pool, test, seed, labels, batch)])
        print(f"| {name} | {len(pool[1]):,} | {difference(pairs)} |", flush=True)


def rare(folder: Path, seeds: int) -> None:
    data, pairs = table(folder / "tables" / "mammography.csv"), []
    sought = pd.Series(data[1]).value_counts().idxmin()
    for seed in range(seeds):
        rng, is_sought = np.random.default_rng(seed), data[1] == sought
        rows = [
            rng.choice(np.flatnonzero(is_sought), 300),
            rng.choice(np.flatnonzero(~is_sought), 299_700),
        ]
        pool = enlarged(data, rng.permutation(np.concatenate(rows)), seed)
        results = paired(pool, (pool[0][:9], pool[1][:9]), seed, 150, 1)
        pairs.append([np.count_nonzero(found == sought) for _, found in results])
    print(f"| Rows found of a class of 1 in 1,000 | 300,000 | {difference(pairs)} |")


def centres(folder: Path, seeds: int) -> None:
    sources = {"adult": table(folder / "tables" / "adult.csv"), "banking77": banking(folder)}
    for name, data in sources.items():
        (X, y), test = split(data, len(data[1]) // 5, 0)
        for most in (3000, np.inf):
            with mock.patch("albl._models.default.plan.MOST_CENTRES", most):
                start, learner = time.perf_counter(), ActiveLearner(X)
                learner.tell(range(8000), y[:8000])
                accuracy = 100 * np.mean(learner.predict(test[0]) == test[1])
            print(f"| {name} | {most} | {accuracy:.2f} | {time.perf_counter() - start:.1f} s |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["shortlist", "rare", "centres"])
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for part in arguments.parts:
        {"shortlist": shortlist, "rare": rare, "centres": centres}[part](
            arguments.folder, arguments.seeds
        )
