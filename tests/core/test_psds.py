import itertools
import math

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from albl import PSDS, ActiveLearner
from albl.strategies._inner_view import PoolFacts
from albl.strategies._psds.embedding import Embedding
from support import BACKENDS, blobs, one_per_class, only, run


def embed(X):
    e = squareform(pdist(X) / pdist(X).mean())
    D = np.log1p(shortest_path(np.expm1(2 * e))) / 2
    J = np.eye(len(X)) - 1 / len(X)
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(-J @ D**2 @ J / 2))
    positive = values[values > 1e-9]
    p = next(
        i + 1
        for i in range(len(positive))
        if positive[: i + 1].sum() >= 0.9 * positive.sum() and positive[i] <= positive[0] / 10
    )
    return vectors[:, :p] * np.sqrt(values[:p])


def best_pair(z, labels):
    rows = sorted(labels)
    model = LogisticRegression(max_iter=1000).fit(z[rows], [labels[row] for row in rows])
    m = (1 - np.diff(np.sort(model.predict_proba(z)))[:, -1]) / 2
    d = cdist(z, z, "sqeuclidean")
    unlabeled = sorted(set(range(len(z))) - set(labels), key=lambda row: -m[row])
    a, b = {}, {}
    for i in unlabeled[: math.ceil(0.3 * len(unlabeled))]:
        near = [k for k in np.argsort(d[i])[1:16] if k not in labels]
        a[i], b[i] = np.exp(-d[i, near]).sum(), np.exp(-d[i, near]) @ m[near] + 2 * m[i]
    scores = {
        (i, j): d[i, j] * (a[i] + a[j]) * (b[i] + b[j]) for i, j in itertools.combinations(a, 2)
    }
    return set(max(scores, key=scores.get))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("classes", [2, 3])
def test_asks_for_both_rows_of_the_best_pair(backend, classes):
    X, y = blobs(90, classes)
    learner = ActiveLearner(X, one_per_class(y), strategy="psds", estimator=SVC(), backend=backend)
    z = embed(X)
    for _ in range(6):
        expected = best_pair(z, dict(learner.labels))
        assert set(run(learner, y, 2)) == expected


def test_a_row_outside_the_sample_lands_on_its_copy():
    X, _ = blobs(60)
    facts = PoolFacts(ActiveLearner(np.r_[X, X], estimator="svm")._state.engine)
    embedding = Embedding(facts, np.arange(60))
    np.testing.assert_allclose(embedding.place(np.arange(60, 120)), embedding.points, atol=1e-9)


def test_draws_new_samples_until_the_pool_is_used_up():
    X, y = blobs(70)
    learner = ActiveLearner(X, one_per_class(y), strategy=PSDS(sample_size=16), random_state=0)
    assert sorted(run(learner, y, 17, batch=4)) == list(range(2, 70))


def test_asks_for_the_least_certain_candidate_when_they_miss_the_sample():
    X, y = blobs(5000)
    learner = ActiveLearner(X, only(y, range(9)), strategy=PSDS(sample_size=10), random_state=0)
    assert learner.ask(candidates=range(20, 30))[0] == 20 + learner.margins()[20:30].argmin()
