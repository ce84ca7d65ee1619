"""How many labels each strategy and model needs: the figures of docs/measurements.md.

    python benchmarks/label_efficiency.py TUNED --untuned OTHER --plot curves.png

Each is a folder of numeric CSV files (or .csv.gz) with the class in `label`, or several folders.
For each seed: shuffle; test on the first 20% (at most 1,000 rows); take the next rows (at most
1,000) as the pool; standardise on it; start from one random label per class; ask for 100.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from albl._inner_learner import InnerLearner

LABELS = 100


@dataclass(frozen=True)
class Arm:
    strategy: Any
    estimator: Any = None
    batch: int = 1
    cold: bool = False
    wrong: float = 0.0  # The share of answers.
    dirty: float = 0.0  # The share of rows, test rows included, that are all -9999. No scaling.
    most_seeds: int = 1000


SAME_SVC = SVC(C=1, gamma="auto")
ARMS = {
    "defaults": Arm("auto"),
    "svm": Arm("auto", "svm"),
    "default-uncertain": Arm("uncertain"),
    "defaults-tens": Arm("auto", batch=10),
    "defaults-dirty": Arm("auto", dirty=0.01),
    # A hundred trees for each label would take hours.
    "forest-tens": Arm("uncertain", RandomForestClassifier(), batch=10, most_seeds=3),
    "boosting-tens": Arm("uncertain", GradientBoostingClassifier(), batch=10, most_seeds=3),
    **{name: Arm(name, SAME_SVC) for name in ("doubt", "coverage", "uncertain", "random")},
    "auto": Arm("auto", SAME_SVC),
    "albl": Arm("albl", SAME_SVC),
    "auto-tens": Arm("auto", SAME_SVC, batch=10),
    "auto-cold": Arm("auto", SAME_SVC, cold=True),
    "random-cold": Arm("random", SAME_SVC, cold=True),
    "auto-noisy": Arm("auto", SAME_SVC, wrong=0.1),
    "random-noisy": Arm("random", SAME_SVC, wrong=0.1),
}
ON_UNTUNED = ("defaults", "uncertain")
COMPARISONS = [
    ("defaults", "svm"),
    ("defaults", "default-uncertain"),
    ("defaults-tens", "defaults"),
    ("defaults-dirty", "defaults"),
    ("defaults-tens", "forest-tens"),
    ("defaults-tens", "boosting-tens"),
    ("defaults", "uncertain"),
    *(("auto", other) for other in ("uncertain", "coverage", "doubt", "albl")),
    ("auto-tens", "auto"),
    ("auto-cold", "random-cold"),
    ("auto-noisy", "random-noisy"),
]


class Curves(NamedTuple):
    """Percentages on the test rows."""

    accuracy: Any  # Sets x seeds x steps.
    confidence: Any  # Sets x seeds: the default model's mean, at the last step.


def read(path: Path) -> tuple[Any, Any]:
    table = pd.read_csv(path)
    return table.drop(columns="label").to_numpy(float), pd.factorize(table["label"], sort=True)[0]


def curve(X: Any, y: Any, arm: Arm, seed: int) -> list[float]:
    """Return the test accuracy after each batch, then the confidence.

    A seed gives every arm the same start.
    """
    rng = np.random.default_rng(seed)
    test, rest = np.split(rng.permutation(len(y)), [min(1000, len(y) // 5)])
    pool = rest[:1000]
    answers = y[pool]
    start = [rng.choice(np.flatnonzero(answers == label)) for label in np.unique(answers)]
    is_wrong = rng.random(len(pool)) < arm.wrong
    is_wrong[start] = False
    answers = (answers + is_wrong * rng.integers(1, y.max() + 1, len(pool))) % (y.max() + 1)
    if arm.dirty:
        X = X.copy()
        X[rng.choice(len(X), round(arm.dirty * len(X)), replace=False)] = -9999
    else:
        X = StandardScaler().fit(X[pool]).transform(X)

    learner = InnerLearner(
        X[pool], strategy=arm.strategy, estimator=arm.estimator, random_state=seed, n_jobs=1
    )
    test_rows = learner.prepared(X[test])
    if not arm.cold:
        learner.tell(start, answers[start])
    accuracies = []
    for _ in range(LABELS // arm.batch):
        rows = learner.ask(arm.batch)
        learner.tell(rows, answers[rows])
        try:
            predicted = learner.predict(test_rows)
        except NotFittedError:
            predicted = answers[rows[0]]  # The only class so far.
        accuracies.append(100 * float(np.mean(predicted == y[test])))
    chances = np.nan if arm.estimator is not None else learner.predict_proba(test_rows).max(axis=1)
    return [*accuracies, 100 * float(np.mean(chances))]


def curves(path: Path, arm: str, seeds: range, cache: Path | None) -> Any:
    """Return a line for each seed."""
    seeds = seeds[: ARMS[arm].most_seeds]
    stored = cache / f"{arm} {path.name} {seeds.start}-{seeds.stop}.npy" if cache else None
    if stored and stored.exists():
        return np.load(stored)
    X, y = read(path)
    result = np.array([curve(X, y, ARMS[arm], seed) for seed in seeds])
    if stored:
        stored.parent.mkdir(parents=True, exist_ok=True)
        np.save(stored, result)
    return result


def measure(paths: list[Path], arms: list[str], args: argparse.Namespace) -> dict[str, Curves]:
    seeds, results = range(args.first_seed, args.first_seed + args.seeds), {}
    with joblib.Parallel(args.jobs) as parallel:
        for arm in arms:
            tasks = (joblib.delayed(curves)(path, arm, seeds, args.cache) for path in paths)
            lines = np.array(parallel(tasks))
            results[arm] = Curves(lines[..., :-1], lines[..., -1])
            print(f"{arm:18} {results[arm].accuracy.mean():.2f}", flush=True)
    return results


def gains(results: dict[str, Curves], arm: str, other: str) -> Any:
    """Return sets x seeds: the mean difference at the steps and seeds that both have."""
    a, b = results[arm].accuracy, results[other].accuracy
    every, seeds = b.shape[2] // a.shape[2], min(a.shape[1], b.shape[1])
    return (a[:, :seeds] - b[:, :seeds, every - 1 :: every]).mean(axis=2)


def report(results: dict[str, Curves], names: list[str]) -> None:
    lines, sets = {}, pd.DataFrame(index=names)
    for arm, other in COMPARISONS:
        if arm in results and other in results:
            gain = gains(results, arm, other)
            error = np.sqrt(np.square(stats.sem(gain, axis=1)).sum()) / len(gain)
            worst = f"{names[gain.mean(axis=1).argmin()]} {gain.mean(axis=1).min():+.2f}"
            lines[f"{arm} against {other}"] = f"{gain.mean():+.2f} ± {error:.2f}; worst: {worst}"
            if other in ("svm", "uncertain"):
                sets[f"{arm} - {other}"] = gain.mean(axis=1)
    if "defaults" in results:
        accuracy, confidence = results["defaults"]
        excess = confidence - accuracy[..., -1]
        sets["accuracy"], sets["overconfidence"] = accuracy.mean(axis=(1, 2)), excess.mean(axis=1)
        lines["Confidence against accuracy, mean absolute difference"] = (
            f"{abs(excess.mean(axis=1)).mean():.2f} by set, {abs(excess).mean():.2f} by run"
        )
    for arm in ("defaults", "auto"):
        if arm in results and "random" in results:
            goal = results["random"].accuracy.mean(axis=1)[:, -1:]
            reached = results[arm].accuracy.mean(axis=1) >= goal
            labels = np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.inf)
            lines[f"Labels for {arm} to match random's 100, median"] = f"{np.median(labels):g}"
    print(f"\n{sets.round(1).to_string()}\n")
    print("".join(f"{name:56} {value}\n" for name, value in lines.items()))


def plot(groups: dict[str, tuple[dict[str, Curves], list[str]]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    lines = {
        "defaults": ("All defaults", "#0072B2", "-"),
        "default-uncertain": ("Default model, margin sampling", "#0072B2", "--"),
        "uncertain": ("SVC, margin sampling", "#009E73", "--"),
        "random": ("SVC, random", "#666666", ":"),
    }
    results, names = groups["tuned"]
    for arm, (label, color, style) in lines.items():
        if arm in results:
            mean = results[arm].accuracy.mean(axis=(0, 1))
            left.plot(np.arange(1, LABELS + 1), mean, style, color=color, label=label)
    left.set(xlabel="Labels asked for", ylabel="Test accuracy (%)", xlim=(0, LABELS))
    left.set_title(f"Mean of the {len(names)} tuned sets")
    left.legend(frameon=False, loc="lower right")
    right.axvline(0, color="#666666", linewidth=0.8)
    for (group, (results, names)), style in zip(groups.items(), ("C0o", "ks"), strict=False):
        gain = gains(results, "defaults", "uncertain")
        order = gain.mean(axis=1).argsort()
        half = stats.t.ppf(0.975, gain.shape[1] - 1) * stats.sem(gain, axis=1)
        means, places = gain.mean(axis=1)[order], np.array(names)[order]
        right.errorbar(means, places, xerr=half[order], fmt=style, ms=4, label=group)
    right.set(
        xlabel="Points of mean accuracy, 95% interval",
        title="Gain over SVC, margin sampling",
    )
    right.tick_params(axis="y", labelsize=8)
    right.legend(frameon=False, loc="lower right")
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tuned", type=Path, nargs="+", help="folders of data sets")
    parser.add_argument("--untuned", type=Path, nargs="+", default=[], help="reported apart")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--cache", type=Path, help="keep the curves in this folder, to resume")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    if args.plot and not set(ON_UNTUNED) <= set(args.arms):
        parser.error(f"--plot needs the arms {' and '.join(ON_UNTUNED)}")

    groups = {}
    for group, folders in {"tuned": args.tuned, "untuned": args.untuned}.items():
        paths = sorted(path for folder in folders for path in folder.glob("*.csv*"))
        if folders and not paths:
            parser.error(f"there is no .csv or .csv.gz file in the {group} folders")
        if paths:
            print(f"== The {len(paths)} {group} sets")
            arms = [arm for arm in args.arms if group == "tuned" or arm in ON_UNTUNED]
            groups[group] = measure(paths, arms, args), [p.name.partition(".csv")[0] for p in paths]
            report(*groups[group])
    if args.plot:
        plot(groups, args.plot)


if __name__ == "__main__":
    main()
