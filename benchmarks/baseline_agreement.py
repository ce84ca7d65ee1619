"""Whether our baselines, and scikit-activeml's through the adapter, do what its own loop does.

    python benchmarks/baseline_agreement.py DATA [DATA ...] [--seeds 5]

DATA is a numeric CSV file (or .csv.gz) with the class in `label`. For each seed: shuffle; take up
to 300 rows as the pool and up to 1,000 others as the test set; standardise on the pool; and ask for
30 labels for a logistic regression, in each of three ways.
"""

import argparse
import warnings
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from skactiveml import pool as theirs
from skactiveml.classifier import SklearnClassifier
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import StandardScaler

from albl import ActiveLearner
from albl.adapters import SkactivemlExpert

POOL, LABELS = 300, 30
WAYS = {"singly": (1, False), "in tens": (10, False), "from no labels": (10, True)}
NAMES = ("entropy", "least-confident", "coreset", "badge", "typiclust", "probcover", "committee")


def their_strategy(name: str, X: Any, classes: Any, seed: int) -> tuple[Any, dict[str, Any]]:
    """Where their defaults are not the paper's, they get the paper's settings."""
    clf = {"clf": SklearnClassifier(LogisticRegression(), classes=classes, random_state=seed)}
    if name == "committee":
        bagging = BaggingClassifier(LogisticRegression(), n_estimators=10, random_state=seed)
        ensemble = SklearnClassifier(bagging, classes=classes, random_state=seed)
        return theirs.QueryByCommittee("vote_entropy", random_state=seed), {"ensemble": ensemble}
    if name == "probcover":  # Their radii, 0.2 to 2, are meant for rows of length 1.
        radii = np.linspace(0.01, 1, 100) * np.median(pairwise_distances(X))
        return theirs.ProbCover(len(classes), radii, random_state=seed), {}
    return {
        "entropy": (theirs.UncertaintySampling("entropy", random_state=seed), clf),
        "least-confident": (theirs.UncertaintySampling("least_confident", random_state=seed), clf),
        "coreset": (theirs.CoreSet(random_state=seed), {}),
        "badge": (theirs.Badge(random_state=seed), clf),
        "typiclust": (theirs.TypiClust(k=20, random_state=seed), {}),
    }[name]


def in_their_loop(
    strategy: Any, arguments: Any, X: Any, y: Any, known: Any, batch: int
) -> list[int]:
    known, asked = known.copy(), []
    for _ in range(LABELS // batch):
        if "ensemble" in arguments and len(set(known[~np.isnan(known)])) < 2:  # It would raise.
            chance = theirs.RandomSampling(random_state=strategy.random_state)
            rows = chance.query(X, known, batch_size=batch)
        else:
            rows = strategy.query(X, known, batch_size=batch, **arguments)
        known[rows] = y[rows]
        asked += list(rows)
    return asked


def in_our_loop(strategy: Any, X: Any, y: Any, known: Any, batch: int, seed: int) -> list[int]:
    learner = ActiveLearner(
        X, known, strategy=strategy, estimator=LogisticRegression(), random_state=seed, n_jobs=1
    )
    asked = []
    for _ in range(LABELS // batch):
        rows = learner.ask(batch)
        learner.tell(rows, y[rows])
        asked += list(rows)
    return asked


def accuracy(X: Any, y: Any, first: Any, asked: list[int], X_test: Any, y_test: Any) -> float:
    """Return the mean test accuracy after each ten labels, in percent."""
    scores = []
    for count in range(10, LABELS + 1, 10):
        rows = [*first, *asked[:count]]
        one_class = len(set(y[rows])) == 1
        predicted = (
            y[rows[0]] if one_class else LogisticRegression().fit(X[rows], y[rows]).predict(X_test)
        )
        scores.append(100 * np.mean(predicted == y_test))
    return float(np.mean(scores))


def runs_on(path: Path, seed: int, names: list[str], ways: list[str]) -> list[dict[str, Any]]:
    table = pd.read_csv(path)
    X, y = table.drop(columns="label").to_numpy(float), pd.factorize(table["label"], sort=True)[0]
    order = np.random.default_rng(seed).permutation(len(y))
    pool, test = np.split(order, [min(POOL, int(0.7 * len(y)))])
    X = StandardScaler().fit(X[pool]).transform(X)
    X, y, held_out = X[pool], y[pool], (X[test[:1000]], y[test[:1000]])
    lines = []
    for name, way in product(names, ways):
        batch, cold = WAYS[way]
        first = np.unique(y, return_index=True)[1][: 0 if cold else None]
        known = np.where(np.isin(np.arange(len(y)), first), y, np.nan)
        reference = in_their_loop(*their_strategy(name, X, np.unique(y), seed), X, y, known, batch)
        strategy, arguments = their_strategy(name, X, np.unique(y), seed)
        for side, ours in {
            "ours": name,
            "adapter": SkactivemlExpert(strategy, **arguments),
        }.items():
            asked = in_our_loop(ours, X, y, known, batch, seed)
            # Rows with equal features are one row to every strategy.
            same = np.array_equal(X[asked], X[reference])
            scores = (
                accuracy(X, y, first, rows, *held_out)
                for rows in ([] if same else [asked, reference])
            )
            gain = next(scores, 0.0) - next(scores, 0.0)
            lines.append(
                {
                    "strategy": name,
                    "way": way,
                    "side": side,
                    "set": path.name,
                    "same": same,
                    "gain": gain,
                }
            )
    return lines


def cell(runs: pd.DataFrame) -> str:
    same = f"{runs['same'].sum()}/{len(runs)} same"
    if not runs["gain"].any():
        return same
    low, high = stats.ttest_1samp(runs["gain"], 0).confidence_interval()
    return f"{same}, {runs['gain'].mean():+.1f} [{low:+.1f}, {high:+.1f}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--strategies", nargs="+", default=NAMES, choices=NAMES)
    parser.add_argument("--ways", nargs="+", default=list(WAYS), choices=WAYS)
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-activeml warns of each fit on fewer than two classes.
    runs = pd.DataFrame(
        line
        for path, seed in product(args.data, range(args.seeds))
        for line in runs_on(path, seed, args.strategies, args.ways)
    )
    cells = runs.groupby(["strategy", "way", "side"], sort=False)[["same", "gain"]].apply(cell)
    print(
        "Runs with the same rows, and accuracy less that of their loop, with a paired 95% interval"
    )
    print(cells.unstack(sort=False).to_string())


if __name__ == "__main__":
    main()
