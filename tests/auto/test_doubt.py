import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from albl import ActiveLearner, Auto
from albl.strategies import _doubt
from support import blobs, only, run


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
    X, y = blobs(300, classes=3)
    together, singly = (
        ActiveLearner(X, only(y, range(20)), strategy="doubt", random_state=0) for _ in range(2)
    )
    assert together.ask(8).tolist() == [singly.ask()[0] for _ in range(8)]


def test_a_batch_may_take_the_whole_pool(monkeypatch):
    monkeypatch.setattr(_doubt, "_CHOICES", 10)
    monkeypatch.setattr(_doubt, "_MOST_KNOWN_ROWS", 15)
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


def test_five_weights_are_for_the_experts_of_the_first_release(tmp_path):
    X, y = blobs()
    learner = ActiveLearner(X, strategy=Auto(prior=[96, 3, 0.3, 0.3, 0.4]), random_state=0)
    run(learner, y, 6)
    assert "p_doubt" not in learner.history
    learner.save(tmp_path / "learner")
    loaded = ActiveLearner.load(tmp_path / "learner", X, strategy="auto")
    assert loaded.history.equals(learner.history)
    assert loaded.ask() == learner.ask()
