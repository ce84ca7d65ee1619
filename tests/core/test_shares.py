"""Each class's share of the pool, from an audit and the model together."""

import numpy as np
import pytest
from sklearn.svm import SVC

from albl import ActiveLearner
from albl._state.shares import shares
from support import blobs, only


def audited(estimator=None, count=60):
    X, y = blobs(400, classes=3)
    learner = ActiveLearner(X, only(y, range(20)), estimator=estimator, random_state=0)
    frozen = np.eye(3)[learner.predict()] if estimator else learner.predict_proba().round(2)
    rows = np.r_[learner.audit(count - 10), learner.audit(10)]
    learner.tell(rows, y[rows])
    return learner, frozen, rows, np.eye(3)[y]


def estimates(learner):
    return [one.share.estimate for one in learner.accuracy().by_class]


@pytest.mark.parametrize("estimator", [None, SVC()])
def test_a_share_is_the_mean_chance_plus_the_audits_mean_error(estimator):
    learner, frozen, rows, truth = audited(estimator)
    of_rest = frozen[20:].mean(axis=0) + (truth - frozen)[rows].mean(axis=0)
    expected = (truth[:20].sum(axis=0) + 380 * of_rest) / 400
    # The further ten rows were drawn from fewer, which moves the mean chance a little.
    assert estimates(learner) == pytest.approx(expected, abs=0.003)


def test_shares_follow_a_merge_and_a_save(tmp_path):
    learner, *_ = audited()
    first, second, third = estimates(learner)
    learner.rename({2: 0})
    learner.save(tmp_path / "learner")
    loaded = ActiveLearner.load(tmp_path / "learner", blobs(400, classes=3)[0])
    assert estimates(loaded) == pytest.approx([first + third, second])


@pytest.mark.parametrize("further", [10, 200])
def test_labels_between_two_draws_do_not_bias_the_shares(further):
    X = np.random.default_rng(1).normal(size=(2000, 4))
    y = X[:, 0] > 1.5
    learner = ActiveLearner(X, only(y, range(100)), random_state=0)
    first = learner.audit(100)
    learner.tell(first[1:], y[first[1:]])
    found = np.setdiff1d(np.flatnonzero(y), learner.pending)
    learner.tell(found, y[found])
    learner.audit(further)
    learner.tell(learner.pending, y[learner.pending])
    share = learner.accuracy().by_class[1].share
    assert share.low <= y.mean() <= share.high


def test_an_audit_of_every_row_gives_the_exact_shares():
    learner, _, _, truth = audited(count=380)
    for one, share in zip(learner.accuracy().by_class, truth.mean(axis=0), strict=True):
        assert [one.share.low, one.share.estimate, one.share.high] == pytest.approx([share] * 3)


@pytest.mark.parametrize(
    ("share", "missed", "false"),
    [(0.01, 1, 0), (0.05, 1, 0), (0.3, 0.1, 0), (0.3, 0.01, 0.01), (0.5, 0.4, 0.3), (0.02, 0, 0.1)],
)
def test_intervals_hold_whatever_the_model(share, missed, false):
    rng = np.random.default_rng(0)
    y = rng.random(10_000) < share
    said = y ^ (rng.random(10_000) < np.where(y, missed, false))
    expected, held = [[True, said.mean()], [False, 1 - said.mean()]], []
    for _ in range(1000):
        answers = [(y[row], [[said[row], 1]]) for row in rng.choice(10_000, 100, replace=False)]
        found = shares([False, True], [], 10_000, expected, answers)[True]
        held.append(found.low <= y.mean() <= found.high)
    assert np.mean(held) >= 0.93


def test_a_good_model_narrows_the_interval():
    answers = [(row < 40, [[row < 40, 1]]) for row in range(100)]
    found = shares([False, True], [], 10_000, [[True, 0.4], [False, 0.6]], answers)[True]
    assert found.high - found.low < 0.06  # Counting gives 0.19.
