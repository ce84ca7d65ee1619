"""Probabilities hold for the pool, though the labels were chosen."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from albl import ActiveLearner
from albl._tasks import slopes
from support import run


def rare_class(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(5000) < 0.03
    return rng.normal(size=(5000, 4)) + 1.6 * y[:, None], y


def off_by(chances, y, learner):
    rest = np.delete(np.arange(len(y)), list(learner.labels))
    return abs(np.log(chances[rest, 1].mean() / y[rest].mean()))


def test_the_mean_chance_of_a_rare_class_nears_its_share_and_more_so_after_an_audit():
    errors = []
    for seed in range(8):
        X, y = rare_class(seed)
        learner = ActiveLearner(X, random_state=seed)
        run(learner, y, 5, batch=20)
        chances = learner.predict_proba()
        assert (learner.classes_[chances.argmax(axis=1)] == learner.predict()).all()
        errors.append([off_by(chances, y, learner)])
        learner.tell(rows := learner.audit(300), y[rows])
        errors[-1].append(off_by(learner.predict_proba(), y, learner))
    chosen, audited = np.exp(np.mean(errors, axis=0))
    assert chosen < 2
    assert audited < 1.3


def test_the_slopes_follow_the_formula():
    leads = np.repeat([-1.0, -0.6, 0.6, 1.0], 100)
    scores = np.array([-leads, leads]) / 2
    expected = 0.82 * 3 * 2**0.1 * 0.8**-0.45 * (0.25 / 0.45) ** -0.7
    assert slopes.for_pool(3.0, 200, scores) == pytest.approx(expected)


def test_chosen_labels_of_many_classes_give_about_the_right_confidence():
    gaps = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        y = rng.integers(40, size=2000)
        X = rng.normal(size=(40, 12))[y] + 0.8 * rng.normal(size=(2000, 12))
        learner = ActiveLearner(X, random_state=seed)
        run(learner, y, 12, batch=25)
        gaps.append(learner.predict_proba().max(axis=1).mean() - np.mean(learner.predict() == y))
    assert abs(np.mean(gaps)) < 0.05


@pytest.mark.parametrize("classes", [2, 10])
def test_suggestions_that_no_label_has_judged_make_no_sure_model(classes):
    X = np.random.default_rng(0).normal(size=(400, classes))
    learner = ActiveLearner(X, random_state=0)
    learner.suggest(range(len(X)), X.argmax(axis=1))
    assert np.median(learner.predict_proba().max(axis=1)) == pytest.approx(0.75)


def test_labels_without_an_error_do_not_rule_rare_errors_out():
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 3)) + 30 * y[:, None]
    learner = ActiveLearner(X, random_state=0)
    learner.tell(range(97), y[:97])
    assert np.median(learner.predict_proba().min(axis=1)) == pytest.approx(0.0075, rel=0.2)


def test_a_loaded_learner_and_the_model_give_the_same_chances(tmp_path):
    X, y = rare_class(0)
    learner = ActiveLearner(X, random_state=0)
    run(learner, y, 3, batch=20)
    learner.tell(rows := learner.audit(100), y[rows])
    learner.save(tmp_path / "learner")
    for other in (ActiveLearner.load(tmp_path / "learner", X), learner.model):
        np.testing.assert_allclose(other.predict_proba(X), learner.predict_proba(), atol=1e-6)


def test_many_random_rows_give_each_side_its_likeliest_slope():
    rng = np.random.default_rng(0)
    lead = rng.normal(size=200_000)
    y = rng.random(len(lead)) < expit(np.where(lead > 0, 1.5, 5) * lead)

    def misfit(both):
        odds = np.where(lead > 0, *both) * lead
        return np.mean(np.logaddexp(0, odds) - y * odds)

    found = slopes.refined(np.full(2, 3.0), np.array([-lead, lead]) / 2, y.astype(int))
    assert found == pytest.approx(minimize(misfit, [3, 3], tol=1e-10).x, rel=0.01)
