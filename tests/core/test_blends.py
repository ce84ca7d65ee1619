import math

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from albl import ALBL, ActiveLearner, Advice, FixedComb, Random, Uncertain
from support import BACKENDS, LastRow, blobs, one_per_class, only, run


class LastTwo:
    def advise(self, pool):
        rows = np.flatnonzero(pool.available)[-2:]
        return Advice(rows, [0.75, 0.25]) if len(rows) == 2 else Advice(rows)


class SignOfFirstFeature(ClassifierMixin, BaseEstimator):
    """Ignores its training, as Theorem 1 requires."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def decision_function(self, X):
        return X[:, 0]

    def predict(self, X):
        return (X[:, 0] > 0).astype(int)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("reward", "given"),
    [("iw-acc", {}), ("train", {}), ("cem", {}), ("iw-acc", {"p_min": 0.05, "delta": 0.4})],
)
def test_the_history_is_algorithm_1(backend, reward, given):
    (X, y), n, K, T = blobs(30, seed=1), 30, 3, 15
    strategy, svc = ALBL([LastRow(), LastTwo()], reward=reward, **given), SVC(gamma=0.25)
    learner = ActiveLearner(
        X,
        only(y, [0, 1]),
        strategy=strategy,
        estimator=svc,
        budget=T,
        backend=backend,
        random_state=0,
    )
    run(learner, y, 24)
    history = learner.history
    assert not history["new"].all()

    p_min, delta = given.get("p_min", math.sqrt(math.log(K) / (K * T))), given.get("delta", 0.1)
    w, known, terms = np.ones(K), [0, 1], []
    for draw in history.itertuples():
        p = (1 - K * p_min) * w / w.sum() + p_min
        *_, second, last = np.setdiff1d(np.arange(n), known)
        psi = np.array([draw.row == last, {second: 0.75, last: 0.25}.get(draw.row, 0), 1 / n])
        q = p @ psi
        assert draw.new == (draw.row not in known)
        known = sorted({*known, draw.row})
        terms.append((draw.row, 1 / q))

        predicted = svc.fit(X[known], y[known]).predict(X)
        shares = np.bincount(np.delete(predicted, known)) / (n - len(known))
        r = {
            "iw-acc": sum(W for i, W in terms if predicted[i] == y[i]) / n / max(T, len(known) - 2),
            "train": np.mean(predicted[known] == y[known]),
            "cem": -sum(share * math.log2(share) for share in shares if share),
        }[reward]
        assert [draw.p_lastrow, draw.p_lasttwo, draw.p_random] == pytest.approx(p)
        assert (draw.probability, draw.reward, draw.label) == pytest.approx((q, r, y[draw.row]))
        w = w * np.exp(p_min / 2 * (r * psi / q + math.sqrt(math.log(K / delta) / (K * T)) / p))


def test_iw_acc_is_unbiased_although_the_expert_asks_for_wrong_rows():
    n, draws = 20, 6
    X = np.where(np.arange(n) % 2, 1.0, -1.0)[:, None]
    y = np.r_[np.arange(12) % 2, 1 - np.arange(8) % 2]  # The last eight are predicted wrongly.
    options = {"strategy": ALBL([LastRow()]), "estimator": SignOfFirstFeature(), "budget": draws}
    estimates = []
    for seed in range(400):
        learner = ActiveLearner(X, only(y, [0, 1]), random_state=seed, **options)
        run(learner, y, draws)
        estimates.append(learner.history["reward"].iloc[draws - 1])
    standard_error = np.std(estimates) / math.sqrt(len(estimates))
    assert standard_error < 0.025
    assert np.mean(estimates) == pytest.approx(12 / 20, abs=3 * standard_error)


def test_only_drawn_labels_that_still_stand_count_in_the_reward():
    X = np.where(np.arange(1000) % 2, 1.0, -1.0)[:, None]
    y = np.arange(1000) % 2
    options = {"estimator": SignOfFirstFeature(), "budget": 10, "random_state": 0}
    learner = ActiveLearner(X, only(y, [0, 1]), strategy=ALBL([LastRow()]), **options)
    withdrawn, skipped, kept = learner.ask(3)
    learner.tell([withdrawn, 2], y[[withdrawn, 2]])
    learner.forget(withdrawn)
    learner.skip(skipped)
    learner.tell(kept, y[kept])
    line = learner.history.set_index("row").loc[kept]
    assert line["reward"] == pytest.approx(1 / line["probability"] / (998 * 10))


def test_redraws_are_bounded():
    X, y = blobs(10)
    options = {"strategy": ALBL([Random()]), "estimator": SignOfFirstFeature(), "random_state": 1}
    learner = ActiveLearner(np.tile(X, (5000, 1)), np.r_[[None], np.tile(y, 5000)[1:]], **options)
    assert learner.ask().tolist() == [0]
    assert len(learner.history) == 1001
    assert np.isnan(learner.history["probability"].iloc[-1])


def test_albl_adds_random_and_fixedcomb_does_not():
    assert ALBL([Uncertain()]).experts == (Uncertain(), Random())
    assert ALBL(["random", "uncertain"]).experts == (Random(), Uncertain())
    assert FixedComb([Uncertain()]).experts == (Uncertain(),)


def test_fixedcomb_keeps_to_its_weights():
    X, y = blobs(2000)
    strategy = FixedComb([LastRow(), Random(), LastRow()], weights=[8, 2, 0])
    learner = ActiveLearner(X, one_per_class(y), strategy=strategy, random_state=0)
    learner.ask(1000)
    history = learner.history
    assert (history[["p_lastrow", "p_random", "p_lastrow_2"]] == [0.8, 0.2, 0]).all(axis=None)
    assert (history["expert"] == "lastrow").mean() == pytest.approx(0.8, abs=0.04)
    assert set(history["expert"]) == {"lastrow", "random"}


def test_a_strategy_sees_a_read_only_view_once_per_question():
    X, y = blobs(30)
    seen = []

    class Spy:
        def advise(self, pool):
            for array in (pool.X, pool.labeled, pool.labels, pool.available, pool.margins):
                assert not array.flags.writeable
            np.testing.assert_array_equal(pool.labels, y[pool.labeled])
            np.testing.assert_allclose(
                pool.margins, abs(pool.model.decision_function(pool.X)), 1e-6
            )
            seen.append(int(pool.available.sum()))
            return Advice(pool.rng.choice(np.flatnonzero(pool.available)))

    run(ActiveLearner(X, only(y, range(20)), strategy=ALBL([Spy()]), estimator=SVC()), y, 3, 2)
    assert seen == [10, 9, 8, 7, 6, 5]
    assert X.flags.writeable
