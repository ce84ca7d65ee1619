"""Whether the defaults' answers hold: probabilities, shares, useless columns, names, rare classes.

    python benchmarks/answers.py DATA [--checks NAME ...]

DATA holds the folders paper/, suite/, tables/, screening/, large/ and embedded/. The check `names`
needs the extra `embed`.
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from default_model import read
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from albl import ActiveLearner
from albl._state.accuracy import wilson
from albl._state.shares import paired, shares

TWO_CLASSES = [
    *(f"tables/{name}.csv" for name in ("mammography", "sms", "adult")),
    "screening/adhd.csv.gz",
    *(f"suite/{name}.csv.gz" for name in ("spambase", "phoneme", "magic", "banana", "german")),
]
MANY_CLASSES = ["suite/segment.csv.gz", "suite/penbased.csv.gz", "embedded/banking77.npz"]


def table_of(run: Callable[..., list[dict[str, Any]]], cases: Iterable[Any]) -> pd.DataFrame:
    lines = joblib.Parallel(-1)(joblib.delayed(run)(*case) for case in cases)
    return pd.DataFrame([line for some in lines for line in some])


def label(learner: ActiveLearner, y: Any, count: int, batch: int) -> Any:
    """Ask until there are this many labels, and return the rows that are left."""
    while len(learner.labels) < count:
        rows = learner.ask(batch)
        learner.tell(rows, y[rows])
    return np.setdiff1d(np.arange(len(y)), list(learner.labels))


def misfit(learner: ActiveLearner, y: Any) -> dict[str, float]:
    rest, rare = label(learner, y, 0, 0), np.bincount(y).argmin()
    p, truth = learner.predict_proba()[rest, rare].clip(1e-12, 1 - 1e-12), y[rest] == rare
    best = (
        LogisticRegression(C=1e6)
        .fit(odds := np.log(p / (1 - p))[:, None], truth)
        .predict_proba(odds)
    )
    share = np.exp(abs(np.log(p.mean() / truth.mean())))
    return {"share off by": share, "log loss": log_loss(truth, p) / log_loss(truth, best)}


def intervals(learner: ActiveLearner, y: Any, seed: int) -> dict[str, float]:
    """Repeat what an audit works out, on the unlabelled rows alone."""
    rest, rng, classes = label(learner, y, 0, 0), np.random.default_rng(seed), learner.classes_
    chances, truth = learner.predict_proba()[rest].round(2), y[rest]
    frozen = [paired(classes, line) for line in chances]
    expected, held, ours, counted = paired(classes, chances.mean(axis=0)), [], 0.0, 0.0
    sizes = np.bincount(truth, minlength=y.max() + 1) / len(truth)
    for _ in range(1000):
        rows = rng.choice(len(rest), 100, replace=False)
        answers = [(truth[row], frozen[row]) for row in rows]
        found = shares(range(len(sizes)), [], len(rest), expected, answers)
        held.append([one.low <= sizes[code] <= one.high for code, one in found.items()])
        ours += sum(one.high - one.low for one in found.values())
        counts = np.bincount(truth[rows], minlength=len(sizes)).tolist()
        counted += sum(high - low for _, low, high in (wilson(count, 100) for count in counts))
    return {"held": np.mean(held), "worst class": np.mean(held, 0).min(), "width": ours / counted}


def _probabilities(path: Path, seed: int) -> list[dict[str, Any]]:
    (X, y), lines = read(path), []
    learner = ActiveLearner(X, random_state=seed, n_jobs=1)
    for count in (100, 300):
        label(learner, y, count, 20)
        if not hasattr(learner, "classes_"):
            print(f"{path.name}, seed {seed}: {count} labels have one class")
            continue
        line = {"set": path.name.partition(".")[0], "labels": count} | intervals(learner, y, seed)
        if y.max() == 1:
            line |= misfit(learner, y)
            learner.tell(rows := learner.audit(100), y[rows])
            line |= {f"audited: {name}": value for name, value in misfit(learner, y).items()}
            learner.forget(rows)
        lines.append(line)
    return lines


def probabilities(data: Path, seeds: range) -> None:
    names = [*TWO_CLASSES, *MANY_CLASSES]
    lines = table_of(_probabilities, ((data / name, seed) for name in names for seed in seeds))
    print(lines.groupby(["set", "labels"]).mean().round(3).to_string())
    print(lines.dropna().filter(regex="share|loss").apply(gmean).round(3).to_string())
    print("The least that any class's interval held:", lines["worst class"].min())


def made_up_names(count: int, rng: np.random.Generator) -> list[str]:
    syllables = [a + b for a in "bdfghjklmnprstvw" for b in ("a", "e", "i", "o", "u", "an", "er")]
    first, last = ([*map("".join, rng.choice(syllables, size))] for size in ((200, 2), (1000, 3)))
    return [f"{rng.choice(first)} {rng.choice(last)}".title() for _ in range(count)]


def _columns(path: Path, seed: int) -> list[dict[str, Any]]:
    (X, y), rng, is_text = read(path), np.random.default_rng(seed), "banking" in path.name
    test, pool = np.split(rng.permutation(len(y)), [min(len(y) // 5, 2000 if is_text else 1000)])
    pool = pool if is_text else pool[:1000]
    useless = {f"noise {at}": rng.normal(size=len(y)) for at in range(5)}
    useless = useless if is_text else {"name": made_up_names(len(y), rng)}
    lines = []
    for sign, table in ((-1, X), (1, X.assign(**useless))):
        learner = ActiveLearner(table.iloc[pool], random_state=seed, n_jobs=1)
        for count in (100, 300, 1000) if is_text else (100,):
            label(learner, y[pool], count, 50 if is_text else 5)
            points = 100 * sign * np.mean(learner.predict(table.iloc[test]) == y[test])
            lines.append({"set": path.name, "labels": count, "change": 2 * points})
    return lines


def columns(data: Path, seeds: range) -> None:
    """What made-up names beside numbers cost, and five columns of noise beside a text."""
    paths = sorted(path for folder in ("paper", "suite") for path in (data / folder).glob("*.csv*"))
    for some in (paths, [data / "tables/banking77.csv"]):
        lines = table_of(_columns, ((path, seed) for path in some for seed in seeds))
        by_set = lines.groupby(["labels", "set"])["change"].mean()
        print(by_set.groupby("labels").agg(["mean", "min", "idxmin"]).round(2).to_string())


def names(data: Path, seeds: range) -> None:
    """The AUC at 40 and 80 labels, where no model counts as 0.5."""
    for path in sorted((data / "screening").glob("*.csv*")):
        X, codes = read(path)
        y, scores = np.array(["irrelevant", "relevant"])[codes], []
        for classes, seed in ((one, seed) for one in (None, sorted(set(y))) for seed in seeds):
            learner = ActiveLearner(X, embed=True, classes=classes, random_state=seed)
            for count in (40, 80):
                rest = label(learner, y, count, 10)
                p = learner.predict_proba()[:, 1] if hasattr(learner, "classes_") else 0 * codes
                scores.append(roc_auc_score(codes[rest], p[rest]))
        without, named = np.reshape(scores, (2, -1, 2)).mean(axis=1).round(3)
        print(f"{path.name}: without names {without}, with {named}", flush=True)


def _classes(path: Path, strategy: str, seed: int) -> list[dict[str, Any]]:
    (X, y), rng = read(path), np.random.default_rng(seed)
    rare, common = np.split(rng.permutation(y.max() + 1)[:40], [20])
    few = [rng.choice(np.flatnonzero(y == code), 3, replace=False) for code in rare]
    rows = rng.permutation(np.concatenate([np.flatnonzero(np.isin(y, common)), *few]))
    learner = ActiveLearner(np.asarray(X)[rows], strategy=strategy, random_state=seed, n_jobs=1)
    rest = label(learner, y[rows], 300, 10)
    found = np.isin(rare, list(learner.labels.values())).sum()
    right = np.mean((learner.predict() == y[rows])[rest])
    return [{"set": path.name, "strategy": strategy, "found": found, "accuracy": right}]


def classes(data: Path, seeds: range) -> None:
    """Twenty classes keep three rows each, beside up to twenty whole ones."""
    paths = data / "large/letter.csv.gz", data / "embedded/banking77.npz"
    cases = (
        (p, strategy, seed) for p in paths for strategy in ("auto", "coreset") for seed in seeds
    )
    print(table_of(_classes, cases).groupby(["set", "strategy"]).mean().round(3).to_string())


def run_checks(description: str, checks: list[Callable[[Path, range], Any]]) -> None:
    """Run those that the command line names, and print any table that one returns."""
    named = {check.__name__: check for check in checks}
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--checks", nargs="+", choices=named, default=list(named))
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 5), metavar=("FIRST", "END"))
    args = parser.parse_args()
    for check in args.checks:
        if (table := named[check](args.data, range(*args.seeds))) is not None:
            print(table.round(3).to_string(), flush=True)


if __name__ == "__main__":
    run_checks(__doc__, [probabilities, columns, names, classes])
