"""Pools and labelling loops that many tests share."""

import numpy as np

from albl import Advice, datasets

BACKENDS = ["native", "numpy"]


def blobs(rows=120, classes=2, features=4, seed=0):
    """Return overlapping clusters whose first rows are one of each class."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    return rng.normal(size=(classes, features))[y] * 1.2 + rng.normal(size=(rows, features)), y


def tagged(rows=300, seed=0):
    """Return rows with a tag for each of their first three features that is high."""
    X = np.random.default_rng(seed).normal(size=(rows, 5))
    tags = (frozenset(np.array(["a", "b", "c"])[line].tolist()) for line in X[:, :3] > 0.4)
    return X, np.fromiter(tags, object)


def measured(rows=300, noise=0.1, seed=0):
    """Return rows with a smooth function of three of their five features."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    return X, 10 + 2 * np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + noise * rng.normal(size=rows)


def f1(predicted, given):
    return 2 * sum(map(len, predicted & given)) / sum(map(len, [*predicted, *given]))


def error(predicted, given):
    return np.sqrt(np.mean((predicted - given) ** 2)) / given.std()


def scaled(name):
    X, y = datasets.load(name)
    return (X - X.mean(axis=0)) / X.std(axis=0), y


def only(y, rows):
    """Return y with these rows labelled and no others."""
    known = np.full(len(y), None, object)
    known[list(rows)] = np.asarray(y)[list(rows)].tolist()
    return known


def one_per_class(y):
    return only(y, np.unique(y, return_index=True)[1])


def run(learner, y, steps, batch=1):
    """Answer the learner's questions from y, and return the rows that it asked for."""
    asked = []
    for _ in range(steps):
        rows = learner.ask(batch)
        learner.tell(rows, y[rows])
        asked += rows.tolist()
    return asked


def thompson(past, rng):
    """A rule as a user would write it, which draws random numbers."""
    won = np.diff(past.reward, prepend=0) > 0
    wins, losses = (np.bincount(past.expert[one], minlength=past.n_experts) for one in (won, ~won))
    return np.eye(past.n_experts)[rng.beta(1 + wins, 1 + losses).argmax()]


def margin_of_row(pool, row):
    """A reward as a user would write it."""
    return round(min(pool.margins[row], 1), 6)


class LastRow:
    """A strategy as a user would write it."""

    def advise(self, pool):
        return Advice(np.flatnonzero(pool.available)[-1:])


class LastRows:
    """A user's strategy for whole batches, which needs no labels."""

    needs_model = False

    def advise_batch(self, pool, n):
        return np.flatnonzero(pool.available)[::-1][:n]
