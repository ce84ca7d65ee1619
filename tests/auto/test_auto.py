import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from albl import ActiveLearner, Advice, Auto
from support import blobs, one_per_class, only, run, scaled


class MostCertain:
    def __init__(self):
        self.calls = 0

    def advise(self, pool):
        self.calls += 1
        return Advice(np.where(pool.available, pool.margins, -1).argmax())


def test_it_is_the_default_and_history_shows_whom_it_trusts():
    X, y = blobs()
    learner = ActiveLearner(X, random_state=0)
    asked = run(learner, y, 15)
    history = learner.history
    trust = history.filter(like="p_")
    assert list(trust) == ["p_coverage", "p_uncertain", "p_quire", "p_psds", "p_random", "p_doubt"]
    assert history["row"].tolist() == asked
    np.testing.assert_allclose(trust.sum(axis=1), 1)
    assert (trust > 0).all(axis=None)
    assert trust.iloc[0].idxmax() == "p_doubt"
    assert (history["reward"].iloc[5:] > 0).any()


@pytest.mark.parametrize(
    ("estimator", "batch"), [(None, 1), (SVC(), 1), (SVC(), 5), (LogisticRegression(), 1)]
)
def test_it_learns_to_ignore_a_useless_expert(estimator, batch):
    X, y = scaled("heart")
    useless = MostCertain()
    strategy = Auto(["coverage", useless])
    learner = ActiveLearner(
        X, one_per_class(y), strategy=strategy, estimator=estimator, random_state=0
    )
    run(learner, y, 40 // batch, batch)
    history = learner.history
    assert history["p_mostcertain"].iloc[0] == pytest.approx(0.5)
    assert history["p_mostcertain"].iloc[-15:].mean() < 0.1
    assert useless.calls == (history["expert"] == "mostcertain").sum()


def test_rewards_overturn_a_wrong_prior():
    X, y = scaled("heart")
    strategy = Auto([MostCertain(), "uncertain"], prior=[9, 1])
    learner = ActiveLearner(X, one_per_class(y), strategy=strategy, random_state=0)
    run(learner, y, 60)
    trust = learner.history["p_uncertain"]
    assert trust.iloc[0] < 0.11
    assert trust.iloc[-1] > 0.9


def test_each_row_of_a_batch_is_rewarded_for_the_movement_around_it():
    X, y = blobs(150)
    learner = ActiveLearner(X, only(y, range(6)), estimator=SVC(), random_state=0)
    before = learner.model.decision_function(X).clip(-1, 1)
    asked = run(learner, y, 1, batch=4)
    movement = np.abs(learner.model.decision_function(X).clip(-1, 1) - before)
    known = np.array(list(learner.labels))
    nearest = known[np.linalg.norm(X[:, None] - X[known], axis=2).argmin(axis=1)]
    expected = [movement[nearest == row].sum() / len(X) for row in asked]
    np.testing.assert_allclose(learner.history["reward"], expected, atol=1e-4)


@pytest.mark.parametrize("strategy", ["auto", "coverage", Auto(["uncertain", "quire"])])
@pytest.mark.parametrize(("rows", "jitter"), [(200, 0), (200, 0.01), (1500, 0)])
def test_a_batch_has_at_most_one_copy_of_a_borderline_row(strategy, rows, jitter):
    X, y = blobs(rows)
    margins = ActiveLearner(X, only(y, range(6))).margins()
    noise = jitter * np.random.default_rng(0).normal(size=(49, X.shape[1]))
    X = np.vstack([X, X[margins.argmin()] + noise])
    known = only(np.resize(y, len(X)), range(6))
    batch = ActiveLearner(X, known, strategy=strategy, random_state=0).ask(10)
    assert np.count_nonzero((batch >= rows) | (batch == margins.argmin())) <= 1


def pools():
    rng = np.random.default_rng(0)
    bits = rng.integers(2, size=(1300, 7))  # Duplicates and exact ties abound.
    X, y = blobs(1300, classes=3, features=12)
    return {
        "ties": (bits, bits[:, :3].sum(axis=1) > 1),
        "dense": (X.astype(np.float32), y),
        "sparse": (sparse.csr_array(X * (X > 0.5)), y),
    }


@pytest.mark.parametrize("kind", ["ties", "dense", "sparse"])
def test_rows_depend_on_neither_backend_nor_threads_nor_saving(kind, tmp_path):
    X, y = pools()[kind]
    steady = ActiveLearner(X, random_state=1, n_jobs=2)
    expected = run(steady, y, 8) + run(steady, y, 5, batch=22)

    learner = ActiveLearner(X, random_state=1, backend="numpy", n_jobs=1)
    asked = run(learner, y, 8)
    for step in range(5):
        rows = learner.ask(22)
        if step % 2:
            learner.save(tmp_path / "learner")
            learner = ActiveLearner.load(tmp_path / "learner", X, backend="numpy")
        learner.tell(rows, y[rows])
        learner = pickle.loads(pickle.dumps(learner))
        asked += rows.tolist()
    assert asked == expected
    np.testing.assert_allclose(learner.history["reward"], steady.history["reward"], atol=1e-8)


def test_it_needs_fewer_labels_than_margin_sampling():
    centres = np.array([(a, b) for a in range(4) for b in range(4)])
    cluster = np.arange(480) % 16
    X = centres[cluster] + np.random.default_rng(0).normal(size=(480, 2)) / 8
    y = centres[cluster].sum(axis=1) % 2
    accuracy = {}
    for strategy in ("auto", "uncertain"):
        learner = ActiveLearner(X, strategy=strategy, estimator=SVC(gamma=2), random_state=0)
        run(learner, y, 20)
        accuracy[strategy] = np.mean(learner.predict() == y)
    assert accuracy["auto"] > accuracy["uncertain"] + 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": [1, 2]}, "6 experts but 2 prior weights"),
        ({"experts": ["random"], "prior": [0]}, "not all 0"),
        ({"experts": ["random", "quire"], "prior": [1, np.nan]}, "finite"),
        ({"experts": []}, "at least one expert"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        Auto(**options)


def test_an_expert_with_no_prior_keeps_only_the_floor():
    X, y = blobs()
    strategy = Auto(["random", "uncertain"], prior=[1, 0])
    learner = ActiveLearner(X, one_per_class(y), strategy=strategy, random_state=0)
    run(learner, y, 5)
    np.testing.assert_allclose(learner.history["p_uncertain"], 0.01)
