"""How well a bandit guards against bad experts: the figures of docs/measurements.md.

    python benchmarks/blends.py FOLDER [FOLDER ...]

Each blend gets doubt, margin sampling and two bad experts, at equal priors. The data sets and the
protocol are those of label_efficiency.py, with the default model.
"""

import argparse
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from label_efficiency import Arm, curve, read
from scipy import stats

from albl import ALBL, Advice, Auto, Blend, FixedComb, PoolView


class Surest:
    """The row of which the model is most certain."""

    def advise(self, pool: PoolView) -> Advice:
        return Advice(np.where(pool.available, pool.margins.round(9), -1).argmax())


class NearFirst:
    """The row nearest the first label."""

    def advise(self, pool: PoolView) -> Advice:
        distances = np.linalg.norm(pool.X - pool.X[pool.labeled[0]], axis=1)
        return Advice(np.where(pool.available, distances, np.inf).argmin())


def thompson(past: Any, rng: np.random.Generator) -> Any:
    """The rule of docs/own-strategy.md."""
    won = np.diff(past.reward, prepend=0) > 0
    wins = np.bincount(past.expert[won], minlength=past.n_experts)
    losses = np.bincount(past.expert[~won], minlength=past.n_experts)
    samples = rng.beta(1 + wins, 1 + losses, size=(1000, past.n_experts))
    return np.bincount(samples.argmax(axis=1), minlength=past.n_experts) / 1000


def hindsight(past: Any, rng: np.random.Generator) -> Any:
    """No real rule: it tries each expert once, and then knows that the first is best."""
    untried = np.bincount(past.expert, minlength=past.n_experts) == 0
    return untried / untried.sum() if untried.any() else np.eye(past.n_experts)[0]


EXPERTS = ["doubt", "uncertain", Surest(), NearFirst()]
STRATEGIES = {
    "even mix": FixedComb(EXPERTS),
    "doubt": "doubt",
    "auto": Auto(EXPERTS),
    "thompson": Blend(EXPERTS, thompson),
    "albl": ALBL(EXPERTS),
    "hindsight": Blend(EXPERTS, hindsight),
}


def scores(path: Path, name: str, seeds: range) -> list[float]:
    """Return each seed's test accuracy, averaged over the steps."""
    X, y = read(path)
    return [np.mean(curve(X, y, Arm(STRATEGIES[name]), seed)[:-1]) for seed in seeds]


def gap_closed(own: Any, mix: Any, doubt: Any) -> tuple[float, float]:
    """Return the share and its standard error over the seeds. Each argument is sets x seeds."""
    gain, gap = own - mix, doubt - mix
    share = gain.mean() / gap.mean()
    # The delta method. A seed draws the same experts at first on all sets, so it is one sample.
    return share, stats.sem((gain - share * gap).mean(axis=0)) / gap.mean()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="+", help="folders of data sets")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    paths = sorted(path for folder in args.folders for path in folder.glob("*.csv*"))
    if not paths:
        parser.error("there is no .csv or .csv.gz file in the folders")

    seeds, results = range(args.first_seed, args.first_seed + args.seeds), {}
    with joblib.Parallel(args.jobs) as parallel:
        for name in STRATEGIES:
            tasks = (joblib.delayed(scores)(path, name, seeds) for path in paths)
            results[name] = own = np.array(parallel(tasks))
            line = f"{name:10} {own.mean():.2f}"
            if len(results) > 2:
                share, error = gap_closed(own, results["even mix"], results["doubt"])
                line += f"   closes {share:.1%} ± {error:.1%} of the gap"
            print(line, flush=True)


if __name__ == "__main__":
    main()
