"""The time of one step with 2,000 labels on 100,000 abstracts, for Find and for ASReview.

DATA is a folder of reviews, as for screening.py. They hold too few abstracts, so each row here is
a real title, and the sentences of its abstract with half of them swapped for random others. A step
takes in one label, fits the model and picks the next row. Making the features is not part of it.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import asreview, read_review

from albl import ActiveLearner, Find

STEPS = 9


def abstracts(folder, size, rng):
    tables, labels = zip(*map(read_review, sorted(folder.glob("*.csv*"))), strict=True)
    real = pd.concat(tables, ignore_index=True).assign(sought=np.concatenate(labels))
    table = real[real["abstract"] != ""].sample(size, replace=True, random_state=rng)
    sentences = {text: re.split(r"(?<=\.) ", text) for text in table["abstract"].unique()}
    spare = [sentence for of_one in sentences.values() for sentence in of_one]
    table["abstract"] = [
        " ".join(own if rng.random() < 0.5 else spare[rng.integers(len(spare))] for own in of_one)
        for of_one in map(sentences.get, table["abstract"])
    ]
    return table[["title", "abstract"]], table["sought"].to_numpy()


def find_seconds(X, sought, first):
    start = time.perf_counter()
    learner, seconds = ActiveLearner(X, strategy=Find(True), random_state=0), []
    print(f"Find made its features in {time.perf_counter() - start:.0f} s", flush=True)
    learner.forget(learner.ask(len(first)))  # So that it has as long a history to carry along.
    rows = first
    for _ in range(STEPS):
        start = time.perf_counter()
        learner.tell(rows, sought[rows])
        rows = learner.ask(1)
        seconds.append(time.perf_counter() - start)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--asreview", metavar="PYTHON", help="an interpreter that has ASReview")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--labels", type=int, default=2_000)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    X, sought = abstracts(args.data, args.rows, rng)
    # A search has read far more than its share of the relevant rows.
    chances = np.where(sought, 3.0, 1.0)
    first = rng.choice(len(X), args.labels, replace=False, p=chances / chances.sum())
    ours = np.median(find_seconds(X, sought, first))
    print(f"Find: {ours:.3f} s a step", flush=True)
    if args.asreview:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "abstracts.csv")
            X.assign(label=np.where(sought, "relevant", "irrelevant")).to_csv(path)
            job = {"table": str(path), "batch": 1, "first": [first.tolist()], "steps": STEPS}
            result = asreview(args.asreview, job)
        theirs = np.median(result["runs"][0]["seconds"])
        print(f"ASReview {result['version']}: {theirs:.3f} s, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main()
