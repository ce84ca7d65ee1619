"""A classifier that was trained beforehand is the model from the first question on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import SVC

from albl import ALBL, ActiveLearner, Blend, Find, FixedComb
from albl.blending._named import NAMED
from support import blobs, only, run, thompson

X, CODES = blobs(150, classes=3)
NAMES = np.array(["a", "b", "c"])
y = NAMES[CODES]
TRAINED = LogisticRegression().fit(X[::2], y[::2])
FROZEN, CHANCES = FrozenEstimator(TRAINED), TRAINED.predict_proba(X)
MARGINS = np.diff(np.sort(CHANCES)[:, -2:]).ravel()


@pytest.mark.parametrize(
    ("strategy", "scores"),
    [
        ("uncertain", MARGINS),
        (FixedComb(["quire", "uncertain"]), MARGINS),
        (Blend(["uncertain"], thompson), MARGINS),
        ("least-confident", CHANCES.max(axis=1)),
        (Find("b"), -CHANCES[:, 1]),
    ],
)
def test_it_chooses_the_first_rows(strategy, scores):
    learner = ActiveLearner(X, strategy=strategy, estimator=FROZEN, random_state=0)
    first = learner.ask(3)
    learner.tell(first[0], y[first[0]])
    assert [*first, *learner.ask(2)] == scores.argsort()[:5].tolist()


def test_the_default_strategy_begins_with_its_doubt():
    learner = ActiveLearner(X, estimator=FROZEN, random_state=0)
    rows = learner.ask(10)
    assert (learner.history["expert"] == "doubt").sum() >= 8
    assert MARGINS[rows].mean() < 0.7 * MARGINS.mean()


@pytest.mark.parametrize("strategy", [*NAMED, ALBL(reward="movement")], ids=str)
def test_every_strategy_runs_from_no_labels_and_after_loading(strategy, tmp_path):
    options = {"strategy": strategy, "estimator": FROZEN}
    steady, learner = (ActiveLearner(X, random_state=0, **options) for _ in range(2))
    asked = run(learner, y, 1)
    learner.save(tmp_path / "learner")
    learner = ActiveLearner.load(tmp_path / "learner", X, **options)
    assert asked + run(learner, y, 5, batch=2) == run(steady, y, 1) + run(steady, y, 5, batch=2)
    np.testing.assert_array_equal(learner.predict(), TRAINED.predict(X))


def test_it_predicts_and_is_audited_before_any_label():
    learner = ActiveLearner(X, estimator=FROZEN, random_state=0)
    assert learner.classes_.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(learner.predict_proba(), CHANCES)
    assert not learner.stopping_advice().stop
    assert not len(learner.suspects())
    rows = learner.audit(30)
    learner.tell(rows, y[rows])
    assert learner.accuracy().estimate == pytest.approx(TRAINED.score(X[rows], y[rows]))
    assert len(learner.suspects(3)) == 3


def test_a_class_that_it_does_not_know_has_no_chance():
    learner = ActiveLearner(X, estimator=FROZEN)
    learner.tell([0, 1], ["a", "aa"])
    assert learner.classes_.tolist() == ["a", "aa", "b", "c"]
    np.testing.assert_allclose(learner.predict_proba(), np.insert(CHANCES, 1, 0, axis=1))


def test_it_gets_the_pool_in_the_form_that_it_takes():
    table = pd.DataFrame(X, columns=list("pqrs"))
    on_table = FrozenEstimator(LogisticRegression().fit(table[::2], CODES[::2] * 1.0))
    for pool, frozen in [(table, on_table), (X.reshape(-1, 2, 2), FROZEN)]:
        learner = ActiveLearner(pool, strategy="uncertain", estimator=frozen)
        assert learner.ask().tolist() == [MARGINS.argmin()]


def test_a_frozen_regressor_predicts_once_two_numbers_differ():
    trained = Ridge().fit(X, X[:, 0])
    learner = ActiveLearner(X, task="number", estimator=FrozenEstimator(trained))
    run(learner, X[:, 0], 4)
    np.testing.assert_allclose(learner.predict(), trained.predict(X))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"estimator": FrozenEstimator(SVC())}, "never trained"),
        ({"classes": ["a", "b"]}, "predicts 'c', which is not among the classes"),
        ({"y": only(CODES, [0])}, r"predicts 'a', .* none of the labels \[0\]"),
        ({"y": np.char.upper(y)}, "none of the labels .*; tell its own classes"),
        ({"task": "tags"}, "cannot serve task='tags'"),
    ],
)
def test_what_does_not_fit_it_is_named(options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        ActiveLearner(X, **{"estimator": FROZEN, **options})
