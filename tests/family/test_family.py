import pickle
import tracemalloc
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from albl import ActiveLearner, Classifier, Regressor, datasets
from albl._models.default import fitting
from albl._models.default.plan import Plan
from albl._rbf.points import kernel_values
from albl.backends import native, twin
from support import BACKENDS, blobs, only, run


def table(kind, rows=240):
    X, y = blobs(rows, classes=2 if kind == "binary" else 3)
    if kind == "sparse":
        return sparse.csr_array(X * (X > 0)), y
    if kind not in ("frame", "mixed", "text"):
        return X, y
    frame = pd.DataFrame(X, columns=list("abcd"))
    if kind == "mixed":
        frame["kind"] = np.resize(list("pqrst"), rows)
    if kind == "text":
        topics = np.array(["card", "loan", "login"])[y]
        frame["text"] = [f"help with my {topic} x{i * 7919}" for i, topic in enumerate(topics)]
    return frame, y


@parametrize_with_checks([Classifier(), Regressor()])
def test_the_default_models_pass_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("one_kernel", [False, True])
@pytest.mark.parametrize("kind", ["binary", "dense", "sparse", "frame", "mixed", "text"])
def test_model_agrees_with_the_learner_and_can_be_refitted(kind, one_kernel, monkeypatch):
    if one_kernel:
        monkeypatch.setattr(Plan, "is_one_kernel", True)
    X, y = table(kind)
    y = np.array(list("xyz"))[y]
    learner = ActiveLearner(X, only(y, range(40)))
    model = pickle.loads(pickle.dumps(learner.model))
    assert isinstance(model[-1], Classifier)
    assert model.classes_.tolist() == learner.classes_.tolist()
    np.testing.assert_array_equal(model.predict(X), learner.predict())
    np.testing.assert_allclose(model.predict_proba(X), learner.predict_proba(), atol=1e-6)
    np.testing.assert_allclose(learner.predict_proba(X), learner.predict_proba(), atol=1e-6)
    assert (learner.classes_[learner.predict_proba().argmax(axis=1)] == learner.predict()).all()
    refitted = cross_val_predict(model, X, y, cv=2)
    assert np.mean(refitted == y) > np.mean(learner.predict() == y) - 0.1


def test_a_model_needs_no_compiled_module(monkeypatch):
    X, y = table("mixed")
    model = ActiveLearner(X, only(y, range(20))).model
    stored, expected = pickle.dumps(model), model.predict_proba(X)
    assert b"backends" not in stored
    monkeypatch.setattr(native, "load", mock.Mock(side_effect=ImportError))
    np.testing.assert_allclose(pickle.loads(stored).predict_proba(X), expected, atol=1e-6)
    assert (refitted := clone(model).fit(X, y)).score(X, y) > 0.8
    assert refitted[-1].get_params() == {"backend": "native"}


@pytest.mark.parametrize("task", ["classes", "number"])
@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_a_model_and_its_clones_run_on_the_learners_backend(backend, task, monkeypatch):
    X = np.random.default_rng(0).normal(size=(200, 4))
    y = X[:, 0] if task == "number" else X[:, 0] > 0
    model = ActiveLearner(X, only(y, range(40)), task=task, backend=backend).model
    monkeypatch.setattr(twin, "mixture_values", spy := mock.Mock(wraps=twin.mixture_values))
    for one in (model, pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)):
        spy.reset_mock()
        assert one.score(X, y) > 0.8
        assert spy.called == (backend == "numpy")


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_a_pool_that_is_predicted_again_keeps_its_forms(method, monkeypatch):
    X = np.random.default_rng(0).normal(size=(5000, 4))
    y = X[:, 0] * X[:, 1] > 0
    monkeypatch.setattr(Plan, "most_stored_cells", 0)
    learner = ActiveLearner(X, only(y, range(40)), backend="numpy")
    getattr(learner, method)()
    learner.tell([40], y[[40]])
    monkeypatch.setattr(twin, "derive_forms", spy := mock.Mock(wraps=twin.derive_forms))
    again = getattr(learner, method)()
    assert not spy.called
    np.testing.assert_allclose(again, getattr(learner.model, method)(X), atol=1e-9)


def test_entropy_works_out_only_the_kernel_values_of_new_labels(monkeypatch):
    X = np.random.default_rng(0).normal(size=(3000, 4))
    y = X[:, 0] * X[:, 1] > 0
    learner = ActiveLearner(X, only(y, range(45)), strategy="entropy", backend="numpy")
    run(learner, y, 3)
    monkeypatch.setattr(twin, "mixture_values", spy := mock.Mock(wraps=twin.mixture_values))
    (row,) = learner.ask()
    assert not spy.called
    doubts = learner.model.predict_proba(X).min(axis=1)
    assert doubts[row] == pytest.approx(np.delete(doubts, list(learner.labels)).max())


# Each member's ridge and prior, on a narrow table.
MEMBERS = {
    "blend": (0.07, 3),
    "plain": (0.05, 0.7),
    "narrow": (0.05, 1.5),
    "wide": (0.25, 1),
    "smoothed": (0.05, 1),
    "remoteness": (0.1, 1),
    "ranks": (0.04, 1),
    "smoothed and ranks": (0.3, 1.5),
    "few features": (0.05, 1),
    "few ranks": (0.04, 0.5),
    "whitened": (0.04, 1),
}


def grams_of(model):
    mixture = model.mixture_
    values = kernel_values(mixture.kernels, mixture.centres, mixture.centres, mixture.space.backend)
    return dict(zip(mixture.names, values.transpose(1, 0, 2) + 0.3, strict=True))


def by_the_definition(model, targets):
    """Return each member's trust, fit and held-out values, with a new fit for each label."""
    size, trust, fits, held_out = len(targets), {}, [], []
    for name, gram in grams_of(model).items():
        ridge, prior = MEMBERS[name]
        ridged, others = gram + ridge * np.eye(size), ~np.eye(size, dtype=bool)
        fits.append(gram @ np.linalg.solve(ridged, targets))
        solved = (np.linalg.solve(ridged[rest][:, rest], targets[rest]) for rest in others)
        held_out.append([gram[i, others[i]] @ weights for i, weights in enumerate(solved)])
        trust[name] = prior * np.square(targets - held_out[-1]).sum() ** (-0.225 * size)
    return {name: share / sum(trust.values()) for name, share in trust.items()}, fits, held_out


@pytest.mark.parametrize("backend", BACKENDS)
def test_scores_are_those_of_the_members_fitted_by_the_definition(backend):
    X, y = blobs(classes=3)
    learner = ActiveLearner(X, only(y, range(27)), backend=backend)
    for row in (27, 28, 29):  # So that the last labels take the incremental path.
        learner.margins()
        learner.tell([row], [y[row]])
    model, is_given = learner.model[-1], np.eye(3, dtype=bool)[y[:30]]
    trust, fits, held_out = by_the_definition(model, is_given - 1 / 3)
    assert model.trust_ == pytest.approx(trust)
    scores, held_out = (np.tensordot(list(trust.values()), one, 1) for one in (fits, held_out))
    np.testing.assert_allclose(model.decision_function(X[:30]), scores, 0, 1e-8)
    np.testing.assert_allclose(learner.margins()[:30], np.diff(np.sort(scores))[:, -1], 0, 1e-8)
    objections = np.where(is_given, -np.inf, held_out).max(axis=1) - held_out[is_given]
    assert learner.suspects(30).tolist() == np.argsort(-objections).tolist()


@pytest.mark.parametrize("count", [2, 4])
def test_the_members_that_stay_are_those_that_the_labels_trust_most(count, monkeypatch):
    X, y = datasets.load("vehicle")
    X, y = X[:40, :12], np.unique(y[:40], return_inverse=True)[1]
    trust = by_the_definition(Classifier().fit(X, y), np.eye(4)[y] - 1 / 4)[0]
    monkeypatch.setattr(Plan, "members", lambda plan, settled, labels: count)
    best = sorted(trust, key=trust.get, reverse=True)[:count]
    assert set(best) != set(list(trust)[:count])
    assert list(Classifier().fit(X, y).trust_) == best


def test_trust_goes_to_the_member_that_suits_the_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 10))
    along_a_thin_direction = X[:, :1] * 30 + X
    trust = Classifier().fit(along_a_thin_direction, X[:, 1] > X[:, 2]).trust_
    assert max(trust, key=trust.get) == "whitened"
    trust = Classifier().fit(X, X[:, 0] * X[:, 1] > 0).trust_
    assert max(trust, key=trust.get) == "few features"


def test_copies_of_rows_do_not_make_the_model_surer():
    X, y = blobs(60)
    once, thrice = Classifier().fit(X, y), Classifier().fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert thrice.sharpness_ == pytest.approx(once.sharpness_, rel=0.2)


def test_the_family_narrows_gradually():
    X, y = blobs(700)
    learner, counts = ActiveLearner(X), []
    for labels in (59, 60, 90, 135, 202, 454):
        learner.tell(np.arange(labels), y[:labels])
        counts.append(len(learner.model[-1].trust_))
        np.testing.assert_array_equal(learner.model.predict(X), learner.predict())
    assert counts == [11, 8, 6, 4, 3, 2]


@pytest.mark.parametrize("size", [1999, 2101, 20_001, 200_000])
def test_repeating_the_rows_leaves_the_model_as_it_is(size):
    X, y = datasets.load("vehicle")
    known = dict(enumerate(y[:80].tolist()))
    own, repeated = ActiveLearner(X), ActiveLearner(X[np.arange(size) % len(X)])
    for learner in (own, repeated):
        learner.tell(list(known), list(known.values()))
    assert repeated.model[-1].trust_ == pytest.approx(own.model[-1].trust_, abs=0.1)
    assert np.mean(repeated.predict(X) == own.predict(X)) > 0.96


def test_an_exact_strategy_on_a_very_large_pool_gets_fewer_members():
    counts = []
    for size in (20_001, 45_000, 110_000):
        X, y = blobs(size)
        learner = ActiveLearner(X, only(y, range(20)), strategy="uncertain")
        counts.append(len(learner.model[-1].trust_))
        assert learner.ask() == 20 + learner.margins()[20:].argmin()
    assert counts == [11, 6, 1]


def test_the_caches_count_against_the_memory_limit():
    X, y = blobs(20_000, classes=3, features=16)
    peaks = []
    for limit in (None, 4e7):
        tracemalloc.start()
        learner = ActiveLearner(X, only(y, range(460)), strategy="uncertain", memory_limit=limit)
        asked = run(learner, y, 3)
        peaks.append((tracemalloc.get_traced_memory()[1], asked))
        tracemalloc.stop()
    assert peaks[0][0] > 1.5e8 > 6e7 > peaks[1][0]
    assert peaks[0][1] == peaks[1][1]


@pytest.mark.parametrize("memory_limit", [0, 400_000, None])
def test_the_model_is_a_function_of_the_labels(memory_limit):
    X, y = blobs(classes=3)
    learner = ActiveLearner(X, memory_limit=memory_limit)
    for row in range(34):
        learner.tell([row], [y[row]])
        if row > 3:
            learner.margins()
    for row in (3, 31):  # Before the latest checkpoint, and after it.
        learner.tell([row], [(y[row] + 1) % 3])
        learner.margins()
        learner.tell([row], [y[row]])
    learner.forget([30])
    at_once = ActiveLearner(X, only(y, [*range(30), 31, 32, 33]), backend="numpy")
    np.testing.assert_allclose(learner.margins(), at_once.margins(), atol=1e-10)


def test_confidence_is_within_four_points_of_accuracy_over_the_bundled_sets():
    differences = []
    for name in ("breast", "diabetes", "heart", "liver", "sonar", "vehicle"):
        X, y = datasets.load(name)
        excess = []
        for seed in range(5):
            learner = ActiveLearner(X, random_state=seed)
            rest = np.setdiff1d(np.arange(len(y)), run(learner, y, 10, batch=10))
            chances = learner.predict_proba()[rest]
            np.testing.assert_allclose(chances.sum(axis=1), 1)
            excess.append(np.mean(chances.max(axis=1) - (learner.predict()[rest] == y[rest])))
        differences.append(abs(np.mean(excess)))
    assert np.mean(differences) < 0.04, differences


def test_it_beats_the_svm_where_its_members_matter():
    X, y = datasets.load("vehicle")
    rows = np.random.default_rng(0).permutation(len(y))
    known, scores = only(y, rows[:100]), []
    for estimator in (None, "svm"):
        predicted = ActiveLearner(X, known, estimator=estimator).predict()
        scores.append(np.mean((predicted == y)[rows[100:]]))
    assert scores[0] > scores[1] + 0.02


@pytest.mark.parametrize("estimator", [None, "svm", LogisticRegression()])
def test_suspects_are_the_wrong_labels_until_they_are_confirmed(estimator):
    X, y = blobs(150, classes=3)
    X, told, wrong = X + 4 * np.eye(4)[y], y.copy(), [5, 17, 40]
    told[wrong] = (y[wrong] + 1) % 3
    learner = ActiveLearner(X, only(told, range(90)), estimator=estimator)
    assert sorted(learner.suspects(3)) == wrong
    assert len(learner.suspects()) == 10
    assert len(learner.suspects(0)) == 0
    learner.tell([5], [told[5]])
    learner = pickle.loads(pickle.dumps(learner))
    assert sorted(learner.suspects(2)) == wrong[1:]
    assert len(learner.suspects(1000)) == 89
    learner.tell([5], [(y[5] + 2) % 3])
    assert sorted(learner.suspects(3)) == wrong


def test_stopping_is_not_advised_while_all_unlabelled_rows_get_one_class():
    X = np.random.default_rng(0).normal(size=(400, 3))
    y = np.arange(400) < 3
    X[y] += 10
    learner = ActiveLearner(X, only(y, range(100)))
    assert learner.predict().tolist() == y.tolist()
    assert not learner.stopping_advice()
    assert "one class" in learner.stopping_advice().reason


def test_cloning_forgets_the_fit():
    X, y = blobs()
    assert not hasattr(clone(ActiveLearner(X, y).model)[-1], "classes_")


def test_on_words_it_leads_to_the_svm_with_the_squared_hinge(monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(150) % 5
    words = rng.random((150, 600)) < np.where(np.arange(600) % 5 == y[:, None], 0.6, 0.2)
    words[:, 30:] = False
    X = sparse.csr_array(words / np.linalg.norm(words, axis=1, keepdims=True))
    model = Classifier().fit(X, y)
    gram, targets = grams_of(model)["words"], np.eye(5)[y] - 1 / 5
    root = np.linalg.cholesky(gram + 0.075 * np.eye(150)).T
    # The SVM's dual: a ridge regression whose weights must have their targets' signs.
    exact = [nnls(root * np.sign(t), np.linalg.solve(root.T, t))[0] * np.sign(t) for t in targets.T]
    svm, ridge = gram @ np.transpose(exact), gram @ np.linalg.solve(root.T @ root, targets)
    assert abs(model.decision_function(X) - svm).max() < abs(ridge - svm).max() / 2
    monkeypatch.setattr(fitting, "_HINGE_STEPS", 300)
    np.testing.assert_allclose(Classifier().fit(X, y).decision_function(X), svm, atol=1e-3)
