"""How often Find advises stopping below 95% recall, and how much has been read by then.

Each DATA is a CSV file with the class in `label`; the rarest class is sought. A run starts from
one sought and one other row, and reads 2% of the pool at a time, but at least ten rows. In most
runs, a tenth of the sought rows form a second cluster, which the first rows do not belong to:

relabelled  The nearest neighbours of a random other row are sought too.
foreign     Sought rows of another set of texts are added.
hidden      They are added among nine times as many of that set's other rows.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import BATCH, RECALL, first_rows
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances

from albl import ActiveLearner, Find


def read(path):
    table = pd.read_csv(path, keep_default_na=False)
    sought = table["label"] == table["label"].value_counts().idxmin()
    return table.drop(columns=["id", "label"], errors="ignore"), sought.to_numpy()


def relabelled(X, sought, count, rng):
    texts = X.select_dtypes(exclude="number")
    if texts.shape[1]:
        points, metric = TfidfVectorizer().fit_transform(texts.agg(" ".join, axis=1)), "cosine"
    else:
        points, metric = ((X - X.mean()) / X.std()).to_numpy(), "euclidean"
    others = np.flatnonzero(~sought)
    (distances,) = pairwise_distances(points[[rng.choice(others)]], points[others], metric)
    return X, sought | np.isin(np.arange(len(X)), others[np.argsort(distances)[:count]])


def with_foreign(X, sought, foreign, counts, rng):
    rows, is_sought = foreign
    sides = (rng.permutation(np.flatnonzero(side)) for side in (is_sought, ~is_sought))
    added = np.concatenate([side[:count] for side, count in zip(sides, counts, strict=True)])
    texts = rows.iloc[added, : X.shape[1]]
    texts = texts.set_axis(X.columns[: texts.shape[1]], axis=1)
    return pd.concat([X, texts], ignore_index=True).fillna(""), np.append(sought, is_sought[added])


def variants(X, sought, of_texts, seed):
    rng, count = np.random.default_rng([seed, 1]), sought.sum() // 9
    yield "as it is", X, sought
    yield "relabelled", *relabelled(X, sought, count, rng)
    donors = [data for data in of_texts if data[0] is not X]
    if 0 < len(donors) < len(of_texts):
        donor = donors[-1 - seed % len(donors)]
        yield "foreign", *with_foreign(X, sought, donor, (count, 0), rng)
        yield "hidden", *with_foreign(X, sought, donor, (count, 9 * count), rng)


def run(X, sought, rows, seed):
    learner = ActiveLearner(X, strategy=Find(True, recall=RECALL), random_state=seed)
    while True:
        learner.tell(rows, sought[rows])
        if learner.stopping_advice().stop:
            recall = sum(learner.labels.values()) / sought.sum()
            return {"read": len(learner.labels) / len(X), "recall": recall}
        rows = learner.ask(max(BATCH, len(X) // 50))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("paths", metavar="DATA", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    sets = {path.name.split(".")[0]: read(path) for path in args.paths}
    of_texts = [data for data in sets.values() if data[0].select_dtypes("number").empty]
    runs = pd.DataFrame(
        {"pool": kind, "set": name, **run(*data, first_rows(sought, seed), seed)}
        for name, (X, sought) in sets.items()
        for seed in range(args.seeds)
        for kind, *data in variants(X, sought, of_texts, seed)
    )
    runs["early"] = runs["recall"] < RECALL - 1e-12
    table = runs.groupby(["pool", "set"]).agg(
        read=("read", "mean"),
        recall=("recall", "mean"),
        least_recall=("recall", "min"),
        early=("early", "sum"),
    )
    print(table.round(3).to_string())
    print(f"{runs['early'].sum()} of {len(runs)} runs stopped early: {runs['early'].mean():.1%}")


if __name__ == "__main__":
    main()
