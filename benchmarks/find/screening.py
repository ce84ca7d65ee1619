"""The share of a review that must be read to reach 95% recall, for Find and for ASReview.

DATA is a folder of CSV files with `title`, `abstract`, and `relevant` or `irrelevant` in `label`.
Each run starts from one random row of each kind, the same for both tools, and reads in tens.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import BATCH, RECALL, asreview, first_rows, read_review, share_read

from albl import ActiveLearner, Find


def find(X, sought, first, seed, embed):
    learner, rows = ActiveLearner(X, strategy=Find(True), embed=embed, random_state=seed), first
    while True:
        learner.tell(rows, sought[rows])
        if sum(learner.labels.values()) >= RECALL * sought.sum():
            return list(learner.labels)
        rows = learner.ask(BATCH)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--asreview", metavar="PYTHON", help="an interpreter that has ASReview")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep ASReview's results here")
    parser.add_argument("--embed", action="store_true", help="also run with embeddings")
    parser.add_argument("--seeds", type=int, default=10)
    args, shares = parser.parse_args(), {}
    for path in sorted(args.data.glob("*.csv*")):
        (X, sought), orders = read_review(path), {}
        starts = [first_rows(sought, seed) for seed in range(args.seeds)]
        if args.asreview:
            job = {"table": str(path), "batch": BATCH, "first": starts}
            result = asreview(args.asreview, job, args.cache)
            orders[f"ASReview {result['version']}"] = [run["read"] for run in result["runs"]]
        for name, embed in [("Find", None), ("Find, embedded", True)][: 1 + args.embed]:
            orders[name] = [find(X, sought, rows, seed, embed) for seed, rows in enumerate(starts)]
        shares[path.name.split(".")[0]] = {
            name: np.mean([share_read(read, sought) for read in runs])
            for name, runs in orders.items()
        }
    table = pd.DataFrame(shares)
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())


if __name__ == "__main__":
    main()
