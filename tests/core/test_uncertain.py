import itertools

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from albl import ActiveLearner
from support import BACKENDS, blobs, only, run

# Lu, Li and Lin 2023 (arXiv 2306.08954): margin sampling on wdbc, seeds 0 to 5.
PUBLISHED_AUBC = [0.97213, 0.97495, 0.9709, 0.94278, 0.97169, 0.95274]


def svc_margins(svc, X):
    values, classes = svc.decision_function(X), len(svc.classes_)
    if classes == 2:
        return np.abs(values)
    pairs, margins = list(itertools.combinations(range(classes), 2)), []
    for line in values:
        winners = [a if value > 0 else b for (a, b), value in zip(pairs, line, strict=True)]
        leaders = sorted(range(classes), key=lambda c: -winners.count(c))[:2]
        margins.append(abs(line[pairs.index(tuple(sorted(leaders)))]))
    return np.array(margins)


def assert_follows(svc, X, y, steps, **options):
    learner = ActiveLearner(X, only(y, range(12)), strategy="uncertain", estimator=svc, **options)
    for _ in range(steps):
        rows = sorted(learner.labels)
        margins = svc_margins(svc.fit(X[rows], y[rows]), X)
        np.testing.assert_allclose(learner.margins(), margins, atol=1e-6)
        np.testing.assert_array_equal(learner.predict(), svc.predict(X))
        (row,) = run(learner, y, 1)
        assert margins[row] == pytest.approx(np.delete(margins, rows).min(), abs=1e-9)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("classes", [2, 4])
def test_follows_the_decision_function(backend, classes):
    svc = SVC(C=3, gamma=0.2, class_weight="balanced", decision_function_shape="ovo")
    assert_follows(svc, *blobs(300, classes), steps=15, backend=backend)


@pytest.mark.parametrize("backend", BACKENDS)
def test_is_exact_where_many_rows_crowd_the_boundary(backend):
    X, y = blobs(30_000, features=2)
    assert_follows(SVC(C=1000, gamma=0.5), X.astype(np.float32), y, steps=8, backend=backend)


@pytest.mark.parametrize("shift", [1e3, 1e9])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_is_exact_far_from_the_origin(shift, dtype):
    X, y = blobs(3000, features=8)
    X = (X + shift * np.eye(8)[0]).astype(dtype)
    options = {"strategy": "uncertain", "estimator": SVC(gamma=0.1), "random_state": 0}
    near = X.astype(float) - X[0]
    assert run(ActiveLearner(X, **options), y, 30) == run(ActiveLearner(near, **options), y, 30)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_gamma_scale_is_resolved_on_the_pool(form):
    X, y = blobs()
    learner = ActiveLearner(form(X), only(y, range(6)), estimator=SVC())
    assert learner.model.gamma == pytest.approx(1 / (X.shape[1] * X.var()))
    np.testing.assert_allclose(learner.margins(X), np.abs(learner.model.decision_function(X)), 1e-6)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (make_pipeline(StandardScaler(), LogisticRegression()), "predict_proba"),
        (RandomForestClassifier(10), "predict_proba"),
        (LinearSVC(), "decision_function"),
        (SVC(kernel="linear", decision_function_shape="ovo"), "decision_function"),
    ],
)
def test_other_estimators_use_the_gap_between_the_two_leaders(estimator, method):
    X, y = blobs(80, classes=4)
    learner = ActiveLearner(X, only(y, range(12)), strategy="uncertain", estimator=estimator)
    scores = np.sort(getattr(learner.model, method)(X))
    gaps = scores[:, -1] - scores[:, -2]
    assert scores.shape[1] == 4
    np.testing.assert_allclose(learner.margins(), gaps)
    assert gaps[learner.ask()[0]] == pytest.approx(gaps[12:].min())


@pytest.mark.parametrize(("seed", "published"), list(enumerate(PUBLISHED_AUBC)))
def test_reproduces_the_published_benchmark(seed, published):
    X, y = load_breast_cancer(return_X_y=True)
    y, order = 2 * y - 1, np.arange(len(y))
    np.random.default_rng(seed).shuffle(order)
    pool, test = np.split(order, [int(0.6 * len(y))])
    np.random.default_rng(seed).shuffle(pool)
    X = StandardScaler().fit(X[pool]).transform(X)
    learner = ActiveLearner(
        X[pool], only(y[pool], range(20)), strategy="uncertain", estimator=SVC(gamma="auto")
    )
    curve = []
    while run(learner, y[pool], 1):
        curve.append(np.mean(learner.predict(X[test]) == y[test]))
    assert np.trapezoid(curve) / len(curve) == pytest.approx(published, abs=0.001)


@pytest.mark.parametrize("strategy", ["uncertain", "auto"])
def test_a_sparse_pool_is_exact_with_a_timestamp_in_it(strategy):
    X, y = blobs(150)
    X = np.c_[X.clip(0), 1.7e9 + np.arange(150) % 60]
    dense, thin = (
        ActiveLearner(form(X), strategy=strategy, estimator=SVC(gamma=0.05), random_state=0)
        for form in (np.asarray, sparse.csr_array)
    )
    assert run(thin, y, 25) == run(dense, y, 25)
    np.testing.assert_allclose(thin.margins(), dense.margins(), atol=1e-6)
