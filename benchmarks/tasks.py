"""Tags, numbers and the best number, beside plain loops in scikit-learn.

    python benchmarks/tasks.py DATA [--checks NAME ...] [--seeds FIRST END]

DATA holds the folders tags/, numbers/ and best/. The check `tags` needs the extra `embed`.
"""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from answers import run_checks, table_of
from scipy.stats import gmean
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

from albl import ActiveLearner, Best

sys.path.insert(0, str(Path(__file__).parent / "speed"))
from pools import embeddings, step, steps_in_turn

TAG_BUDGETS, NUMBER_BUDGETS = (50, 100, 300), (25, 50, 100)


def read(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(path, keep_default_na=False)
    return table.drop(columns="label"), table["label"]


def split(size: int, seed: int, most: int) -> tuple[Any, Any]:
    order, held = np.random.default_rng(seed).permutation(size), min(size // 5, most)
    return order[:held], order[held : held + most]


def plain_loop(
    model: Any, doubt: Callable[[Any], Any] | None, X: Any, y: Any, batch: int, seed: int
) -> Any:
    """Yield the number of labels after each fit. Without a measure of doubt, rows are random."""
    rng, rows = np.random.default_rng(seed), np.empty(0, int)
    while True:
        scores = doubt(X) if doubt and len(rows) else rng.random(len(X))
        scores[rows] = -np.inf
        rows = np.append(rows, np.argsort(-scores)[:batch])
        with warnings.catch_warnings(action="ignore"):
            model.fit(X[rows], y[rows])
        yield len(rows)


def own_loop(learner: ActiveLearner, y: Any, batch: int) -> Any:
    while True:
        step(learner, y, batch)
        yield len(learner.labels)


def at(budgets: tuple[int, ...], loop: Any) -> Any:
    return (next(count for count in loop if count >= budget) for budget in budgets)


def vectors_of(path: Path) -> Any:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    return model.encode(read(path)[0]["text"].tolist())


def tags(data: Path, seeds: range) -> pd.DataFrame:
    vectors = vectors_of(data / "tags/banking.csv.gz")

    def run(path: Path, seed: int) -> list[dict[str, Any]]:
        (table, cells), lines = read(path), []
        has = cells.str.get_dummies(";").drop(columns="", errors="ignore")
        y, names, is_text = has.to_numpy(), has.columns, "text" in table
        test, pool = split(len(y), seed, len(y))

        def note(who: str, labels: int, said: Any) -> None:
            f1 = 2 * (said & y[test]).sum() / (said.sum() + y[test].sum())
            lines.append({"set": path.name.split(".")[0], "who": who, "labels": labels, "F1": f1})

        for strategy in ("auto", "random"):
            options = {"strategy": strategy, "embed": is_text or None, "random_state": seed}
            learner = ActiveLearner(table.iloc[pool], task="tags", n_jobs=1, **options)
            for labels in at(TAG_BUDGETS, own_loop(learner, has.iloc[pool].pipe(_sets), 10)):
                said = learner.predict(table.iloc[test])
                note(strategy, labels, np.array([[name in one for name in names] for one in said]))
        X = vectors if is_text else table.to_numpy(float)
        X, model = (
            StandardScaler().fit(X[pool]).transform(X),
            OneVsRestClassifier(LogisticRegression()),
        )

        def doubt(rows: Any) -> Any:
            return -np.abs(model.predict_proba(rows) - 0.5).min(axis=1)

        for labels in at(TAG_BUDGETS, plain_loop(model, doubt, X[pool], y[pool], 10, seed)):
            note("logistic regression, least margin", labels, model.predict(X[test]))
        return lines

    table = table_of(run, ((path, s) for path in sorted(data.glob("tags/*")) for s in seeds))
    return table.pivot_table("F1", "who", "set", margins=True)


def _sets(has: pd.DataFrame) -> Any:
    return np.fromiter((frozenset(has.columns[line > 0]) for line in has.to_numpy()), object)


def numbers(data: Path, seeds: range) -> pd.DataFrame:
    def run(path: Path, seed: int) -> list[dict[str, Any]]:
        (X, y), lines = (one.to_numpy(float) for one in read(path)), []
        test, pool = split(len(y), seed, 1000)
        X = StandardScaler().fit(X[pool]).transform(X)

        def note(who: str, said: Any) -> None:
            error = np.sqrt(np.mean((said - y[test]) ** 2)) / y[test].std()
            lines.append({"set": path.name.split(".")[0], "who": who, "value": error})

        for strategy in ("random", "auto"):
            options = {"strategy": strategy, "n_jobs": 1, "random_state": seed}
            learner = ActiveLearner(X[pool], task="number", **options)
            for _ in at(NUMBER_BUDGETS, own_loop(learner, y[pool], 5)):
                note(strategy, learner.predict(X[test]))
        low, high = learner.predict_interval(X[test])
        held = np.mean((low <= y[test]) & (y[test] <= high))
        lines.append({**lines[-1], "who": "within auto's 90% intervals", "value": held})
        scales = np.full(X.shape[1], X.shape[1] ** 0.5)  # From 1, its search often fails.
        kernel = ConstantKernel() * Matern(scales, (0.01, 1000), nu=2.5) + WhiteKernel(0.1)
        process = GaussianProcessRegressor(kernel, normalize_y=True)
        for who, model, doubt in (
            ("process, highest variance", process, lambda rows: process.predict(rows, True)[1]),
            ("forest, random rows", RandomForestRegressor(random_state=seed), None),
        ):
            for _ in at(NUMBER_BUDGETS, plain_loop(model, doubt, X[pool], y[pool], 5, seed)):
                note(who, model.predict(X[test]))
        return lines

    table = table_of(run, ((path, s) for path in sorted(data.glob("numbers/*")) for s in seeds))
    return table.pivot_table("value", "who", "set", gmean, margins=True)


def best(data: Path, seeds: range) -> pd.DataFrame:
    """Give the share that was measured until 80% of the best 5% were."""

    def run(path: Path, seed: int, batch: int) -> list[dict[str, Any]]:
        X, y = (one.to_numpy(float) for one in read(path))
        top = np.argsort(-y)[: round(0.05 * len(y))]
        learner = ActiveLearner(X, task="number", strategy=Best(), n_jobs=1, random_state=seed)
        line = {"set": path.name.split(".")[0], "batch": batch}
        for count in own_loop(learner, y, batch):
            found = np.isin(top, list(learner.labels))
            if found.mean() >= 0.8:
                line.setdefault("measured", count / len(y))
            if "advised to stop" not in line and count % 5 == 0 and learner.stopping_advice():
                line |= {"advised to stop": count / len(y), "had the best then": found[0]}
            if len(line) == 5 or count == len(y):
                return [line]
        raise AssertionError

    paths = sorted(data.glob("best/*"))
    table = table_of(run, ((path, s, batch) for path in paths for s in seeds for batch in (1, 5)))
    return table.groupby(["batch", "set"]).mean()


def speed(data: Path, seeds: range) -> pd.DataFrame:
    """Time 100 steps of each task around 500 labels, in turns, on 1,000,000 x 384."""
    (X, classes), rng = embeddings(1_000_000, 384, 20), np.random.default_rng(0)
    values = X @ rng.standard_normal((384, 50), np.float32) / 384**0.5
    labels = {"classes": classes, "tags": values > 1.5, "number": values[:, 0] + classes / 10}
    learners = {task: ActiveLearner(X, task=task, random_state=0) for task in labels}
    first = rng.choice(len(X), 445, replace=False)
    for task, learner in learners.items():
        learner.tell(first, labels[task][first])
        for _ in range(5):
            step(learner, labels[task])
    return steps_in_turn({task: (learner, labels[task]) for task, learner in learners.items()})


if __name__ == "__main__":
    run_checks(__doc__, [tags, numbers, best, speed])
