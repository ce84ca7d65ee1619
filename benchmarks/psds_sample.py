"""What PSDS loses in accuracy when it works on a sample of the pool.

    python benchmarks/psds_sample.py FOLDER

FOLDER holds magic, optdigits and spambase as NAME.csv or NAME.csv.gz, with the class in ``label``.
Each run has a standardised pool of 2,400 rows, one first label of each class, 100 queries and
``SVC(C=1, gamma="auto")``. The score is the test accuracy, averaged over the queries.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.svm import SVC

from albl import ALBL, PSDS, Quire, Uncertain
from albl.experiments import Protocol, run, summary

POOL, SAMPLE = 2_400, 500


def read(folder: Path, name: str) -> tuple[object, object]:
    path = folder / f"{name}.csv"
    table = pd.read_csv(path if path.exists() else folder / f"{name}.csv.gz")
    return table.drop(columns="label").to_numpy(float), table["label"].to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--datasets", default="magic,optdigits,spambase")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--store", help="a folder that keeps finished runs, to resume from")
    args = parser.parse_args()

    strategies = {"random": "random"}
    for name, size in (("whole", POOL), ("sample", SAMPLE)):
        strategies[f"psds {name}"] = PSDS(sample_size=size)
        strategies[f"albl {name}"] = ALBL([Uncertain(), PSDS(sample_size=size), Quire()])
    curves = run(
        {name: read(args.folder, name) for name in args.datasets.split(",")},
        strategies,
        seeds=args.runs,
        protocol=Protocol(max_pool=POOL, max_test=1_000, standardize=True),
        estimator=SVC(C=1, gamma="auto"),
        store=args.store,
        progress=True,
    )

    print("| Data | Strategy | Whole pool | Sample | Difference, 95% interval | Random |")
    print("|---|---|---|---|---|---|")
    for name in ("psds", "albl"):
        scores = 100 * summary(curves, baseline=f"{name} whole").set_index(["dataset", "strategy"])
        for dataset in curves["dataset"].unique():
            means, sample = scores.loc[dataset, "mean"], scores.loc[dataset, f"{name} sample"]
            print(
                f"| {dataset} | {name} | {means[f'{name} whole']:.1f} | {sample['mean']:.1f} "
                f"| {sample['difference']:+.1f} "
                f"[{sample['difference_low']:+.1f}, {sample['difference_high']:+.1f}] "
                f"| {means['random']:.1f} |"
            )


if __name__ == "__main__":
    main()
