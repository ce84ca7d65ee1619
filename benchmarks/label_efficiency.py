"""How many labels each strategy needs: the figures of docs/measurements.md.

    python benchmarks/label_efficiency.py DATA --rare mammography.csv --plot curves.png

DATA is a folder of numeric CSV files (or .csv.gz) with the class in `label`; several folders may
be given. For each seed: shuffle; test on the first 20% (at most 1,000 rows); take the next rows
(at most 1,000) as the pool; standardise on it; start from one random label per class; ask for 100.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from albl import ActiveLearner, Advice, Auto, FixedComb, PoolView

LABELS = 100


class MostCertain:
    """A useless expert, which a bandit should learn to ignore."""

    def advise(self, pool: PoolView) -> Advice:
        return Advice(np.where(pool.available, pool.margins.round(9), -1).argmax())


@dataclass(frozen=True)
class Arm:
    strategy: Any
    default_svm: bool = False
    batch: int = 1
    cold: bool = False
    wrong: float = 0.0


EXPERTS: dict[str, Any] = {name: name for name in ("coverage", "uncertain", "quire", "random")}
EXPERTS["most-certain"] = MostCertain()
ARMS = {
    **{name: Arm(expert) for name, expert in EXPERTS.items()},
    "auto": Arm("auto"),
    "albl": Arm("albl"),
    "defaults": Arm("auto", default_svm=True),
    "bandit": Arm(Auto(EXPERTS.values())),
    "uniform-mix": Arm(FixedComb(EXPERTS.values())),
    "auto-tens": Arm("auto", batch=10),
    "defaults-tens": Arm("auto", default_svm=True, batch=10),
    "auto-cold": Arm("auto", cold=True),
    "random-cold": Arm("random", cold=True),
    "auto-noisy": Arm("auto", wrong=0.1),
    "random-noisy": Arm("random", wrong=0.1),
}


def read(path: Path) -> tuple[Any, Any]:
    table = pd.read_csv(path)
    return table.drop(columns="label").to_numpy(float), pd.factorize(table["label"], sort=True)[0]


def curve(X: Any, y: Any, arm: Arm, seed: int) -> list[float]:
    """Return the test accuracy after each batch. A seed gives every arm the same start."""
    rng = np.random.default_rng(seed)
    test, rest = np.split(rng.permutation(len(y)), [min(1000, len(y) // 5)])
    pool = rest[:1000]
    X, answers = StandardScaler().fit(X[pool]).transform(X), y[pool]
    start = [rng.choice(np.flatnonzero(answers == label)) for label in np.unique(answers)]
    is_wrong = rng.random(len(pool)) < arm.wrong
    is_wrong[start] = False
    answers = (answers + is_wrong * rng.integers(1, y.max() + 1, len(pool))) % (y.max() + 1)

    estimator = None if arm.default_svm else SVC(C=1, gamma="auto")
    learner = ActiveLearner(
        X[pool], strategy=arm.strategy, estimator=estimator, random_state=seed, n_jobs=1
    )
    if not arm.cold:
        learner.tell(start, answers[start])
    accuracies = []
    for _ in range(LABELS // arm.batch):
        rows = learner.ask(arm.batch)
        learner.tell(rows, answers[rows])
        try:
            predicted = learner.predict(X[test])
        except NotFittedError:
            predicted = answers[rows[0]]  # The only class so far.
        accuracies.append(100 * float(np.mean(predicted == y[test])))
    return accuracies


def curves(path: Path, arm: str, seeds: range, cache: Path | None) -> Any:
    """Return seeds x steps."""
    stored = cache / f"{arm} {path.name} {seeds.start}-{seeds.stop}.npy" if cache else None
    if stored and stored.exists():
        return np.load(stored)
    X, y = read(path)
    result = np.array([curve(X, y, ARMS[arm], seed) for seed in seeds])
    if stored:
        stored.parent.mkdir(parents=True, exist_ok=True)
        np.save(stored, result)
    return result


def rare_class_f1(path: Path, seed: int) -> float:
    X, y = read(path)
    learner = ActiveLearner(X, budget=300, random_state=seed)
    for _ in range(30):
        rows = learner.ask(10)
        learner.tell(rows, y[rows])
    rest = np.setdiff1d(np.arange(len(y)), list(learner.labels))
    return float(f1_score(y[rest], learner.predict()[rest], average="macro"))


def by_set(results: dict[str, Any], names: list[str]) -> pd.DataFrame:
    score = {arm: result.mean(axis=2) for arm, result in results.items()}  # Sets x seeds.
    gain = score["auto"] - score["uncertain"]
    half = stats.t.ppf(0.975, gain.shape[1] - 1) * stats.sem(gain, axis=1)
    reached = results["auto"].mean(axis=1) >= results["random"].mean(axis=1)[:, -1:]
    columns = {
        "uncertain": score["uncertain"].mean(axis=1),
        "auto gains": gain.mean(axis=1),
        "low": gain.mean(axis=1) - half,
        "high": gain.mean(axis=1) + half,
        "defaults gain": (score["defaults"] - score["uncertain"]).mean(axis=1),
        "labels to match random": np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.inf),
    }
    return pd.DataFrame(columns, names).sort_values("auto gains")


def summary(results: dict[str, Any], sets: pd.DataFrame) -> dict[str, str]:
    def gain(arm: str, other: str, every: int = 1) -> str:
        """The mean difference and its standard error over the seeds."""
        gains = (results[arm] - results[other][:, :, every - 1 :: every]).mean(axis=2)
        error = np.sqrt(np.square(stats.sem(gains, axis=1)).sum()) / len(gains)
        return f"{gains.mean():+.2f} ± {error:.2f}"

    best = max(EXPERTS, key=lambda name: results[name].mean())
    mix, bandit, top = (results[arm].mean() for arm in ("uniform-mix", "bandit", best))
    return {
        "auto against uncertain": gain("auto", "uncertain"),
        "auto against coverage": gain("auto", "coverage"),
        "auto against albl": gain("auto", "albl"),
        "Sets whose interval lies below -1": ", ".join(sets.index[sets["high"] < -1]) or "none",
        "All defaults against uncertain": gain("defaults", "uncertain"),
        "Labels to match random's 100, median": f"{sets['labels to match random'].median():g}",
        f"Won back of the way from a uniform mix to {best}": f"{(bandit - mix) / (top - mix):.0%}",
        "Batches of 10 against single queries": gain("auto-tens", "auto", every=10),
        "The same, with the default SVM": gain("defaults-tens", "defaults", every=10),
        "From no labels, against random": gain("auto-cold", "random-cold"),
        "With 10% wrong labels, against random": gain("auto-noisy", "random-noisy"),
    }


def plot(results: dict[str, Any], sets: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    lines = {
        "defaults": ("auto, default SVM", "#0072B2", "-"),
        "auto": ("auto", "#D55E00", "-"),
        "uncertain": ("uncertain", "#009E73", "--"),
        "albl": ("albl", "#CC79A7", "-."),
        "random": ("random", "#666666", ":"),
    }
    for arm, (label, color, style) in lines.items():
        mean = results[arm].mean(axis=(0, 1))
        left.plot(np.arange(1, LABELS + 1), mean, style, color=color, label=label)
    left.set(xlabel="Labels asked for", ylabel="Test accuracy (%)", xlim=(0, LABELS))
    left.set_title(f"Mean of {len(sets)} data sets")
    left.legend(frameon=False, loc="lower right")
    half = sets["high"] - sets["auto gains"]
    right.axvline(0, color="#666666", linewidth=0.8)
    right.errorbar(sets["auto gains"], sets.index, xerr=half, fmt="o", color="#D55E00", ms=4)
    right.set(xlabel="Points of mean accuracy, 95% interval", title="auto minus uncertain")
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, nargs="+", help="folders of data sets")
    parser.add_argument("--rare", type=Path, help="a table with a rare class: 300 labels in tens")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--cache", type=Path, help="keep the curves in this folder, to resume")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    paths = sorted(path for folder in args.data for path in folder.glob("*.csv*"))
    if not paths:
        parser.error("there is no .csv or .csv.gz file in these folders")
    seeds = range(args.first_seed, args.first_seed + args.seeds)

    results = {}
    with joblib.Parallel(args.jobs) as parallel:
        for arm in ARMS:
            tasks = (joblib.delayed(curves)(path, arm, seeds, args.cache) for path in paths)
            results[arm] = np.array(parallel(tasks))  # Sets x seeds x steps.
            print(f"{arm:14} {results[arm].mean():.2f}", flush=True)
    sets = by_set(results, [path.name.partition(".csv")[0] for path in paths])
    print(f"\n{sets.round(1).to_string()}\n")
    for measure, value in summary(results, sets).items():
        print(f"{measure:55} {value}")
    if args.rare:
        scores = [rare_class_f1(args.rare, seed) for seed in seeds[:5]]
        print(f"{f'Macro F1 on {args.rare.name}':55} {np.mean(scores):.3f}")
    if args.plot:
        plot(results, sets, args.plot)


if __name__ == "__main__":
    main()
