import copy

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from albl import ActiveLearner, Auto
from albl.strategies import _doubt
from support import BACKENDS, blobs, only, run


def two_borders():
    """Rows on the border: a crowd (20 to 59), a smaller one (60 to 79), and one by itself (80)."""
    rng = np.random.default_rng(0)
    sides = np.column_stack([np.resize([-3, 3], 20), np.repeat(np.linspace(-8, 8, 10), 2)])
    border = np.column_stack([np.zeros(61), np.repeat([-6, 6, 0], [40, 20, 1])])
    border[:60] += rng.normal(size=(60, 2)) / 20
    X = np.vstack([sides, border])
    return X, (X[:, 0] > 0).astype(int)


@pytest.mark.parametrize("estimator", [None, SVC()])
def test_it_asks_in_the_largest_doubtful_crowd_and_then_in_the_next(estimator):
    X, y = two_borders()
    options = {"strategy": "doubt", "estimator": estimator, "random_state": 0}
    first, second = ActiveLearner(X, only(y, range(20)), **options).ask(2)
    assert 20 <= first < 60 <= second < 80


def test_a_batch_is_what_single_questions_would_be_without_their_answers():
    X, y = blobs(250, classes=3)
    together, singly = (
        ActiveLearner(X, only(y, range(20)), strategy="doubt", random_state=0) for _ in range(2)
    )
    assert together.ask(8).tolist() == [singly.ask()[0] for _ in range(8)]


def test_a_batch_may_take_the_whole_pool(monkeypatch):
    monkeypatch.setattr(_doubt, "_CHOICES", 10)
    monkeypatch.setattr(_doubt, "_FEWEST_KNOWN_ROWS", 15)
    monkeypatch.setattr(_doubt, "_DROPPED_AT_ONCE", 10)
    X, y = blobs(90)
    learner = ActiveLearner(X, only(y, range(20)), strategy="doubt", random_state=0)
    assert sorted(learner.ask(100)) == list(range(20, 90))


def test_it_serves_a_forest_on_a_pool_larger_than_its_sample():
    X, y = blobs(1500)
    forest = RandomForestClassifier(10)
    learner = ActiveLearner(
        X, only(y, range(20)), strategy="doubt", estimator=forest, random_state=0
    )
    margins = learner.margins()
    assert margins[learner.ask(5)].mean() < margins.mean() / 2


def by_the_formula(X, learner, count):
    """Return a batch as the manual defines it, with a new Gaussian process for each row.

    The pool is small enough that all its available rows are choices.
    """
    margins, known = learner.margins(), list(learner.labels)
    rows = np.setdiff1d(np.arange(len(X)), known)
    doubt = np.maximum(1 / (1 + np.exp(2 * margins / (margins.mean() + 1e-5))), 1e-3)[rows]
    squares = cdist(X, X, "sqeuclidean")
    power = 0.4 * (len(learner.classes_) / 2) ** 0.25
    nearness = np.exp(-squares / (np.median(squares[squares > 0]) / 4))
    prior, batch = nearness**power + 0.1, []
    for _ in range(count):
        given = known + batch
        noisy, across = prior[given][:, given] + 0.2 * np.eye(len(given)), prior[given][:, rows]
        covariance = prior[rows][:, rows] - across.T @ np.linalg.solve(noisy, across)
        scores = doubt * (covariance**2 @ doubt) / (covariance.diagonal() + 0.2)
        scores[nearness[batch][:, rows].max(axis=0, initial=0) > 0.95] = -1
        batch.append(int(rows[scores.argmax()]))
        doubt[scores.argmax()] = 0
    return batch


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("classes", [2, 5])
def test_it_asks_by_its_formula_as_labels_come_and_go(backend, classes):
    X, y = blobs(199, classes)
    # Every column has the same values, so that no scaling changes which rows are near.
    X = np.linspace(-1, 1, len(X))[X.argsort(axis=0).argsort(axis=0)]
    learner = ActiveLearner(X, only(y, range(105)), strategy="doubt", backend=backend)
    for count in (1, 1, 6, 1, 40):
        expected = by_the_formula(X, learner, count)
        assert run(learner, y, 1, count) == expected
        if count == 6:
            learner.forget([3, expected[2]])


def test_the_labelled_rows_count_and_not_only_the_margins():
    X, y = two_borders()
    known = only(y, [*range(20), *range(30, 60)])
    assert 60 <= ActiveLearner(X, known, strategy="doubt", random_state=0).ask()[0] < 80


def test_auto_asks_no_copy_of_a_labelled_row_while_others_are_left():
    X, _ = blobs(40)
    y = np.random.default_rng(0).integers(2, size=400)  # Copies disagree, and so stay doubtful.
    for pool in (np.tile(X, (10, 1)), sparse.csr_array(np.tile(X, (10, 1)))):
        asked = run(ActiveLearner(pool, random_state=0), y, 45)
        assert len({row % 40 for row in asked[:40]}) == 40


@pytest.mark.parametrize("backend", BACKENDS)
def test_early_batches_of_a_shrinking_pool_are_the_same_after_loading(backend):
    X, y = blobs(150, classes=3)
    for seed in range(3):
        learner = ActiveLearner(X, backend=backend, random_state=seed)
        run(learner, y, 3, batch=5)
        assert run(copy.deepcopy(learner), y, 2, batch=5) == run(learner, y, 2, batch=5)


def test_other_experts_may_take_the_rows_that_it_had_planned():
    X, y = blobs(60)
    X, y = np.tile(X, (3, 1)), np.tile(y, 3)
    for seed in range(5):
        strategy = Auto(["doubt", "random"])
        learner = ActiveLearner(X, only(y, range(40)), strategy=strategy, random_state=seed)
        assert sorted(learner.ask(140)) == list(range(40, 180))
