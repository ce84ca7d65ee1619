"""How far audits and the advice on stopping can be trusted: the figures of docs/measurements.md.

DATA is a folder of numeric CSV files (or .csv.gz) with the class in `label`. For each set and
seed, the default learner labels 80% of the rows (at most 2,000) in tens, from nothing, up to 400
labels or half of that pool. The other rows test it. At 50 labels, it is audited 20 times.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from label_efficiency import read

from albl import ActiveLearner

SEEDS, AUDITS, AUDIT_ROWS, AUDITED_AT, MOST_LABELS = range(3), 20, 50, 50, 400


def audits(learner: ActiveLearner, y: Any) -> list[dict[str, float]]:
    unlabeled = np.setdiff1d(np.arange(len(y)), list(learner.labels))
    truth, results = np.mean(learner.predict()[unlabeled] == y[unlabeled]), []
    for _ in range(AUDITS):
        rows = learner.audit(AUDIT_ROWS)
        learner.tell(rows, y[rows])
        found = learner.accuracy()
        assert found is not None
        results.append({"holds": found.low <= truth <= found.high, "off": found.estimate - truth})
        learner.forget(rows)
    return results


def run(X: Any, y: Any, seed: int) -> tuple[list[dict[str, float]], dict[str, float]]:
    order = np.random.default_rng(seed).permutation(len(y))
    pool, test = np.split(order, [min(2000, len(y) * 4 // 5)])
    learner = ActiveLearner(X[pool], random_state=seed)
    audited, stop = [], {"labels": np.nan, "then": np.nan}
    for labels in range(10, min(MOST_LABELS, len(pool) // 2) + 1, 10):
        rows = learner.ask(10)
        learner.tell(rows, y[pool[rows]])
        if labels == AUDITED_AT:
            audited = audits(learner, y[pool])
        if np.isnan(stop["labels"]) and learner.stopping_advice().stop:
            stop = {"labels": labels, "then": np.mean(learner.predict(X[test]) == y[test])}
    return audited, {**stop, "end": np.mean(learner.predict(X[test]) == y[test])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", metavar="DATA", type=Path, nargs="+")
    paths = [path for folder in parser.parse_args().folders for path in folder.glob("*.csv*")]
    results = [run(*read(path), seed) for path in paths for seed in SEEDS]

    audited = pd.DataFrame([audit for result in results for audit in result[0]])
    print(f"{len(audited)} audits: the interval held the truth in {audited['holds'].mean():.1%};")
    print(f"the estimate was off by {100 * audited['off'].abs().mean():.1f} points on average")
    stops = pd.DataFrame([result[1] for result in results]).dropna()
    lost = 100 * (stops["end"] - stops["then"])
    print(f"Stopping was advised in {len(stops)} of {len(results)} runs,", end=" ")
    print(f"at a median of {stops['labels'].median():.0f} labels;")
    print(f"going on gained {lost.mean():.1f} points on average, and {lost.max():.1f} at most")


if __name__ == "__main__":
    main()
