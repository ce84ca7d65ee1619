"""Lu, Li and Lin's margin sampling on wdbc (arXiv 2306.08954), replayed through Split.

    python benchmarks/published_protocol.py PUBLISHED.csv

The file holds their area under the learning curve for each seed, in the columns `seed` and `aubc`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.svm import SVC

from albl.experiments import Protocol, Split, run


def their_split(rows: int, seed: int) -> Split:
    pool, test = np.split(np.random.default_rng(seed).permutation(rows), [int(0.6 * rows)])
    pool = np.random.default_rng(seed).permutation(pool)
    return Split(pool, test, first=pool[:20])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("published", type=Path)
    table = pd.read_csv(parser.parse_args().published, index_col="seed")
    X, y = load_breast_cancer(return_X_y=True)
    splits = {seed: their_split(len(y), seed) for seed in table.index}
    curves = run(
        {"wdbc": (X, y)},
        "uncertain",
        seeds=list(splits),
        protocol=Protocol(budget=1.0, standardize=True, split=splits),
        estimator=SVC(gamma="auto"),
        n_jobs=1,
    )
    accuracies = curves[curves["queries"] > 0].groupby("seed")["accuracy"]
    table["ours"] = accuracies.agg(lambda curve: np.trapezoid(curve) / len(curve))
    print(table.to_string())
    print(f"Largest difference: {(table['ours'] - table['aubc']).abs().max():.5f}")


if __name__ == "__main__":
    main()
