import datetime

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from albl import ActiveLearner
from support import blobs, only, run


@pytest.fixture
def started():
    X, y = blobs(400, classes=3)
    return ActiveLearner(X, only(y, range(6)), estimator=SVC(), random_state=0), y


def test_an_audit_scores_frozen_predictions_and_then_trains(started):
    learner, y = started
    frozen, rows = learner.predict(), learner.audit(50)
    assert learner.pending.tolist() == rows.tolist()
    assert not set(run(learner, y, 10)) & set(rows)
    learner.tell(rows[:49], y[rows[:49]])
    assert learner.accuracy() is None
    learner.tell(rows[49], y[rows[49]])

    right, accuracy = int(np.sum(frozen[rows] == y[rows])), learner.accuracy()
    assert right != np.sum(learner.predict()[rows] == y[rows])
    assert (accuracy.estimate, accuracy.n) == (right / 50, 50)
    wilson = binomtest(right, 50).proportion_ci(method="wilson")
    assert (accuracy.low, accuracy.high) == pytest.approx(tuple(wilson))
    assert len(learner.labels) == 66


def test_an_audit_follows_skips_corrections_and_withdrawals(started):
    learner, _ = started
    frozen = learner.predict()
    rows = np.r_[learner.audit(3), learner.audit(2)]
    learner.skip(rows[0])
    learner.forget(rows[1])
    learner.tell(rows[1:], frozen[rows[1:]])
    assert (learner.accuracy().estimate, learner.accuracy().high, learner.accuracy().n) == (1, 1, 3)
    learner.tell(rows[2], (frozen[rows[2]] + 1) % 3)
    assert learner.accuracy().estimate == 2 / 3

    later = learner.audit(4)
    assert learner.accuracy().n == 3
    learner.tell(later, [0] * 4)
    assert learner.accuracy().n == 4


def test_an_audit_is_uniform(started):
    learner, _ = started
    counts = np.zeros(400)
    for _ in range(400):
        rows = learner.audit(100)
        counts[rows] += 1
        learner.forget(rows)
    assert not counts[:6].any()
    assert counts[6:].min() > 65
    assert counts[6:].max() < 140


def test_rows_that_were_set_aside_stay_out_of_audits(started):
    learner, _ = started
    learner.skip(range(6, 100))
    learner.skip(learner.audit(5))
    assert sorted(learner.audit(400)) == list(range(100, 400))


def test_an_audit_draws_from_pending_and_skipped_rows_too(started):
    learner, y = started
    learner.skip(learner.ask(94, candidates=range(6, 100)))
    asked, counts = learner.ask(100), np.zeros(400)
    for _ in range(100):
        counts[learner.audit(100)] += 1
        learner.cancel_audit()
    assert set(learner.pending) == set(asked)
    assert sorted(learner.skipped) == list(range(6, 100))
    for rows in (asked, learner.skipped):
        assert counts[rows].mean() == pytest.approx(100 * 100 / 394, rel=0.05)

    right = learner.predict()[6:] == y[6:]
    rows = np.r_[learner.audit(300), learner.audit(300)]
    assert sorted(rows) == list(range(6, 400))
    learner.tell(rows, y[rows])
    assert learner.accuracy().estimate == right.mean()


def test_a_cancelled_audit_keeps_its_labels_and_earlier_results_stay(started):
    learner, y = started
    for size in (30, 1):
        rows = learner.audit(size)
        learner.tell(rows, y[rows])
    rows = learner.audit(50)
    learner.tell(rows[:10], y[rows[:10]])
    for _ in range(2):
        learner.cancel_audit()
    assert (len(learner.labels), len(learner.pending)) == (47, 0)
    assert [result.n for result in (learner.accuracy(), *learner.accuracy().earlier)] == [1, 30]


def test_an_audit_says_when_it_was_taken_and_when_to_repeat_it(started):
    learner, y = started
    first_day = datetime.date.today()
    for is_due in (True, False):  # The first audit teaches the model more than it knew.
        rows = learner.audit(30)
        learner.tell(rows, y[rows])
        assert (learner.accuracy().repeat_after == 0) == is_due
    run(learner, y, 1, batch=19)
    result = learner.accuracy()
    assert first_day <= datetime.date.fromisoformat(result.date) <= datetime.date.today()
    assert (result.labels, result.labels_since, result.repeat_after) == (36, 19, 1)
    assert f"taken on {result.date} at 36 labels" in str(result)
    run(learner, y, 1)
    assert "time to repeat it" in str(learner.accuracy())


def test_the_confidence_table_counts_frozen_probabilities():
    X, y = blobs(400, classes=3)
    learner = ActiveLearner(X, only(y, range(12)), estimator=LogisticRegression(), random_state=0)
    sure, right = learner.predict_proba().max(axis=1), learner.predict() == y
    rows = learner.audit(200)
    learner.tell(rows, y[rows])
    table = learner.accuracy().by_confidence
    assert len({kept.n for kept in table}) > 3
    for kept in table:
        hits = right[rows][sure[rows] >= kept.confidence]
        assert (kept.share, kept.n, kept.right) == (len(hits) / 200, len(hits), hits.sum())


def test_an_audit_needs_a_model():
    with pytest.raises(NotFittedError):
        ActiveLearner(blobs()[0]).audit(5)


def test_stopping_is_advised_once_predictions_settle():
    X, y = blobs(1000)
    X[y == 1] += 4
    learner = ActiveLearner(X, strategy="uncertain", estimator=SVC(), random_state=0)
    assert "no model" in learner.stopping_advice().reason
    run(learner, y, 19)
    assert not learner.stopping_advice().stop
    run(learner, y, 60)
    advice = learner.stopping_advice()
    assert advice.stop
    assert "settled" in advice.reason
    assert len(learner.ask()) == 1

    far_side = np.argsort(X[:, 0])[-30:]
    learner.tell(far_side, [7] * 30)
    assert not learner.stopping_advice().stop


@pytest.mark.parametrize(("rare", "is_advised"), [(0.02, False), (0.5, True)])
def test_stopping_goes_by_kappa_and_not_by_raw_agreement(rare, is_advised):
    """Six rows in 1,000 change their class. That is much only if the class is rare."""
    X = np.arange(1000.0)[:, None]
    edge = int(1000 * rare)
    rows = [0, edge - 8, edge + 8, *range(900, 947), edge + 4]
    learner = ActiveLearner(X, estimator=KNeighborsClassifier(1))
    learner.tell(rows[:-1], np.array(rows[:-1]) < edge)
    then = learner.predict()
    learner.tell(rows[-1:], [True])
    now = learner.predict()
    assert np.mean(now == then) == 0.994
    assert learner.stopping_advice().stop == (cohen_kappa_score(now, then) >= 0.98) == is_advised


def test_stopping_is_not_advised_on_noise_or_for_a_model_of_one_class():
    X, _ = blobs(1000)
    noise = np.random.default_rng(0).integers(2, size=1000)
    assert "still moving" in ActiveLearner(X, only(noise, range(80))).stopping_advice().reason
    lopsided = ActiveLearner(X, only(np.arange(1000) == 0, range(80)), estimator=SVC())
    assert not lopsided.stopping_advice().stop
    assert "one class" in lopsided.stopping_advice().reason


def test_stopping_is_not_advised_while_a_declared_class_has_no_label():
    X, y = blobs(1000)
    X[y == 1] += 8
    labels = only(np.array(["a", "b"])[y], range(80))
    assert ActiveLearner(X, labels, classes=["a", "b"]).stopping_advice().stop
    advice = ActiveLearner(X, labels, classes=["a", "b", "rare"]).stopping_advice()
    assert not advice.stop
    assert "'rare'" in advice.reason


def test_stopping_is_advised_when_no_row_is_left():
    assert ActiveLearner(*blobs(10)).stopping_advice().stop


def test_asking_for_advice_changes_no_question():
    X, y = blobs(200)
    plain, advised = (ActiveLearner(X, random_state=0) for _ in range(2))
    for _ in range(12):
        advised.stopping_advice()
        assert run(advised, y, 1, batch=5) == run(plain, y, 1, batch=5)


def test_a_finished_audit_does_not_reopen_when_its_row_is_asked_again(started):
    learner, y = started
    rows = learner.audit(10)
    learner.tell(rows, y[rows])
    learner.forget(rows[0])
    learner.ask(candidates=rows[:1])
    assert learner.accuracy().n == 9
    later = learner.audit(20)
    learner.tell(later, y[later])
    assert learner.accuracy().n == 20
