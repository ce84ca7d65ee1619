"""What a user's strategy sees, and how its batches are used."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from albl import ALBL, ActiveLearner, Advice, Auto, FixedComb
from support import BACKENDS, LastRow, LastRows, blobs, one_per_class, only, run

X, y = blobs(60, classes=3)


class Counting(LastRows):
    def __init__(self):
        self.calls = []

    def advise_batch(self, pool, n):
        self.calls.append((n, pool.pending.tolist()))
        return super().advise_batch(pool, n)


class Looking(LastRow):
    def __init__(self, look):
        self.look, self.seen = look, []

    def advise(self, pool):
        self.seen.append(self.look(pool))
        return super().advise(pool)


def test_a_batch_strategy_is_called_once_and_from_no_labels():
    strategy = Counting()
    learner = ActiveLearner(X, strategy=strategy)
    assert learner.ask(3).tolist() == [59, 58, 57]
    assert learner.ask(5, candidates=[4, 9, 59]).tolist() == [9, 4]
    assert learner.ask(0).tolist() == []
    assert strategy.calls == [(3, []), (2, [59, 58, 57])]
    assert set(learner.history["expert"]) == {"counting"}


def test_a_batch_strategy_waits_for_a_model_unless_it_says_otherwise():
    strategy = Counting()
    strategy.needs_model = True
    learner = ActiveLearner(X, strategy=strategy, random_state=0)
    learner.ask(4)
    assert (strategy.calls, set(learner.history["expert"])) == ([], {"random"})


@pytest.mark.parametrize("blend", [ALBL, Auto, FixedComb])
def test_in_a_blend_it_is_called_once_and_its_rows_come_in_order(blend):
    strategy = Counting()
    learner = ActiveLearner(
        X, one_per_class(y), strategy=blend([strategy, "uncertain"]), random_state=0
    )
    learner.ask(12)
    history = learner.history.query("new")
    own = history["row"][history["expert"] == "counting"].tolist()
    assert len(strategy.calls) == 1
    assert 0 < len(own) < 12
    assert own == sorted(own, reverse=True)


def test_albls_q_is_the_chance_of_each_draw_in_a_batch():
    """By the definition of a chance, 1 / q sums over a draw to the number of possible rows."""
    few, totals = blobs(9)[0], []
    for seed in range(400):
        options = {"strategy": ALBL([LastRows()]), "estimator": "svm", "random_state": seed}
        learner = ActiveLearner(few, only(np.arange(9) % 2, [0, 1]), **options)
        learner.ask(3)
        history = learner.history
        after_first = history["new"].to_numpy().argmax() + 1
        totals.append(1 / history["probability"][after_first])
    assert np.mean(totals) == pytest.approx(8, abs=3 * np.std(totals) / 20)


def test_experts_that_need_no_model_share_the_first_questions():
    blend = FixedComb([LastRows(), "coverage", "uncertain"])
    learner = ActiveLearner(X, strategy=blend, random_state=0)
    learner.ask(20)
    assert set(learner.history["expert"]) == {"lastrows", "coverage"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([5], "asked for 2 rows, and gave 1"),
        ([5, 5], "row 5 twice"),
        ([5, 0], "row 0, which is not available"),
        ([5, 60], "out of range"),
        ([5.5, 6], "integer positions"),
    ],
)
def test_a_bad_batch_is_refused(rows, cause):
    class Stubborn:
        def advise_batch(self, pool, n):
            return rows

    learner = ActiveLearner(X, one_per_class(y), strategy=Stubborn())
    with pytest.raises((TypeError, ValueError), match=f"Stubborn.*{cause}"):
        learner.ask(2)
    assert not len(learner.pending)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("estimator", [None, "svm", LogisticRegression()])
def test_least_certain_is_in_order_of_margin(estimator, backend):
    strategy = Looking(lambda pool: [pool.least_certain(n).tolist() for n in (0, 7, 99)])
    options = {"strategy": strategy, "estimator": estimator, "backend": backend}
    learner = ActiveLearner(X, only(y, range(12)), **options)
    learner.ask()
    order = (12 + learner.margins()[12:].argsort()).tolist()
    assert strategy.seen == [[[], order[:7], order]]


def test_features_are_the_encoded_numbers():
    texts = pd.DataFrame(
        {"text": [f"one more note on the topic {i % 3}, number {i}" for i in range(60)]}
    )
    seen = []
    for pool in (X, texts):
        strategy = Looking(lambda pool: pool.features([3, 1]))
        ActiveLearner(pool, one_per_class(y), strategy=strategy).ask()
        seen += strategy.seen
    np.testing.assert_array_equal(seen[0], X[[3, 1]])
    assert sparse.issparse(seen[1])
    assert seen[1].shape[0] == 2


def test_probabilities_are_the_estimators_own_or_a_clear_error():
    strategy = Looking(lambda pool: pool.probabilities([3, 1]))
    learner = ActiveLearner(X, only(y, range(9)), strategy=strategy, estimator=LogisticRegression())
    learner.ask()
    np.testing.assert_allclose(strategy.seen[0], learner.model.predict_proba(X[[3, 1]]))
    np.testing.assert_allclose(learner.predict_proba(), learner.model.predict_proba(X))
    with pytest.raises(TypeError, match="no probabilities"):
        ActiveLearner(X, only(y, range(9)), estimator="svm").predict_proba()
    with pytest.raises(NotFittedError):
        ActiveLearner(X).predict_proba()


def test_each_expert_has_a_cache_that_lasts_until_rows_are_added():
    class Tally:
        def advise(self, pool):
            pool.cache["calls"] = pool.cache.get("calls", 0) + 1
            tallies.append(pool.cache["calls"])
            return Advice(np.flatnonzero(pool.available)[:1])

    tallies = []
    learner = ActiveLearner(X[:50], one_per_class(y[:50]), strategy=FixedComb([Tally(), Tally()]))
    run(learner, y, 2)
    learner.add(X[50:])
    run(learner, y, 1)
    assert tallies == [1, 1, 2, 2, 1, 1]
