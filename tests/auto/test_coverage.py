import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from albl import ALBL, ActiveLearner, FixedComb, backends
from albl._scan import select
from albl.strategies._inner_view import PoolFacts
from albl.strategies._samples import Sampler
from support import BACKENDS, blobs, one_per_class, only, run


def nearness(X):
    distances = cdist(X, X, "sqeuclidean")
    return np.exp(-distances / (np.median(distances[distances > 0]) / 4))


def by_the_formula(X, doubt, closed):
    h = nearness(X)
    covered = h[closed].max(axis=0, initial=0)
    scores = doubt * (np.maximum(h - covered, 0) * doubt).sum(axis=1)
    scores[closed] = -1
    return int(scores.argmax())


def clusters(count, rows, seed=0):
    y = np.arange(rows) % count
    return 12 * np.eye(count)[y] + np.random.default_rng(seed).normal(size=(rows, count)), y


@pytest.mark.parametrize("backend", BACKENDS)
def test_first_questions_follow_the_formula(backend):
    X, _ = blobs(150)
    learner = ActiveLearner(X, strategy="coverage", estimator=SVC(), backend=backend)
    expected = []
    for _ in range(6):
        expected.append(by_the_formula(X, np.ones(len(X)), expected))
    assert learner.ask(6).tolist() == expected


def test_later_questions_follow_the_formula():
    X, y = blobs(150, classes=3)
    learner = ActiveLearner(X, only(y, range(7)), strategy="coverage", estimator=SVC(gamma=0.2))
    for _ in range(8):
        known = list(learner.labels)
        kernel = np.exp(-0.2 * cdist(X, X[known], "sqeuclidean"))
        targets = np.eye(3)[y[known]] - 1 / 3
        scores = kernel @ np.linalg.solve(kernel[known] + 0.3 * np.eye(len(known)), targets)
        gaps = np.array(
            [s[c] - np.delete(s, c).max() for s, c in zip(scores, learner.predict(), strict=True)]
        )
        doubt = 1 / (1 + np.exp(2 * gaps / np.abs(gaps).mean()))
        assert run(learner, y, 1) == [by_the_formula(X, np.maximum(doubt, 1e-3), known)]


@pytest.mark.parametrize(
    "strategy", ["auto", "coverage", ALBL(["coverage"]), FixedComb(["uncertain", "coverage"])]
)
@pytest.mark.parametrize("rows", [160, 1600])
def test_cold_start_visits_every_cluster(strategy, rows):
    X, y = clusters(8, rows)
    assert len(set(y[ActiveLearner(X, strategy=strategy, random_state=0).ask(8)])) == 8


def test_an_early_batch_evens_out_the_classes():
    X, y = blobs(400, features=10)
    known = np.concatenate([np.flatnonzero(y == 0)[:12], np.flatnonzero(y == 1)[:3]])
    options = {"strategy": "coverage", "estimator": SVC(), "random_state": 0}
    batch = ActiveLearner(X, only(y, known), **options).ask(20)
    assert abs(np.subtract(*np.bincount(y[[*known, *batch]]))) <= 3


def test_skipped_rows_count_as_covered():
    X, y = clusters(5, 100)
    learner = ActiveLearner(X, strategy="coverage", random_state=0)
    for _ in range(5):
        learner.skip(learner.ask())
    assert len(set(y[learner.skipped])) == 5


def test_rows_that_were_set_aside_unasked_cover_nothing():
    X, _ = blobs(100)
    plain, held_out = (ActiveLearner(X, strategy="coverage", random_state=0) for _ in range(2))
    expected = plain.ask(5)
    held_out.skip(np.setdiff1d(np.arange(60), expected))
    np.testing.assert_array_equal(held_out.ask(5), expected)


def test_forgotten_labels_no_longer_cover():
    X, y = blobs(100)
    learner = ActiveLearner(X, one_per_class(y), strategy="coverage", random_state=0)
    asked = run(learner, y, 9)
    learner.forget(asked)
    assert run(learner, y, 9) == asked


@pytest.mark.parametrize("estimator", [None, SVC(), LogisticRegression()])
def test_a_large_pool_is_searched_beyond_the_sample(estimator):
    rng = np.random.default_rng(0)
    y = np.arange(30_000) % 2
    X = rng.normal(size=(len(y), 2)) * 0.3 + np.outer(2 * y - 1, [3, 3])
    X[100:130] = rng.normal(size=(30, 2)) / 10  # One row in a thousand lies between the classes.
    options = {"strategy": "coverage", "estimator": estimator, "random_state": 0}
    learner = ActiveLearner(X, only(y, range(40)), **options)
    (row,) = learner.ask()
    assert 100 <= row < 130
    assert row not in Sampler(PoolFacts(learner._state.engine), ()).after(40).rows


def test_a_rare_class_at_the_edge_is_found():
    X = np.random.default_rng(0).normal(size=(1000, 20))
    lengths = np.linalg.norm(X, axis=1)
    y = lengths > np.quantile(lengths, 0.99)
    assert y[run(ActiveLearner(X, strategy="coverage", random_state=0), y, 14)].any()


@pytest.mark.parametrize("known", [0, 4])
def test_few_candidates_of_a_large_pool_are_all_asked(known):
    X, y = blobs(5000)
    learner = ActiveLearner(X, only(y, range(known)), strategy="coverage", random_state=0)
    candidates = np.arange(10, 5000, 18)
    assert sorted(learner.ask(400, candidates=candidates)) == candidates.tolist()


@pytest.mark.parametrize("X", [np.ones((6, 2)), sparse.csr_array((6, 3)), np.ones((1, 1))])
def test_identical_rows_can_all_be_asked(X):
    assert sorted(ActiveLearner(X, strategy="coverage").ask(9)) == list(range(X.shape[0]))


@pytest.mark.parametrize("count", [1, 7, 60, 500])
def test_lowest_ignores_how_loose_the_bounds_are(count):
    rng = np.random.default_rng(count)
    scores, available = rng.integers(40, size=400) / 10, rng.random(400) < 0.8
    kernels, picks = backends.load("native", 1).kernels, []
    for slack in (0, 0.05, 3):
        bounds = select.bounds_below(scores - slack * rng.random(400))
        contenders = select.contenders(kernels, bounds, scores.take, available, count)
        rows, _ = select.best(*contenders, count, 5)
        assert available[rows].all()
        assert sorted(scores[rows]) == sorted(scores[available])[:count]
        picks.append(set(rows))
    assert picks[0] == picks[1] == picks[2]
