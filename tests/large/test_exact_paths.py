"""The short cuts to the least certain rows find what scoring every row finds."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from albl import ActiveLearner
from albl._models.default.plan import Plan
from albl._models.linear import LinearMargins
from albl._models.outputs import margins_of
from albl._rbf.centres import Centres
from albl._scan.totals import RunningTotals
from support import BACKENDS, blobs, only, run

LINEAR = {
    "logistic": LogisticRegression(),
    "scaled": make_pipeline(StandardScaler(), LogisticRegression()),
    "svc": LinearSVC(),
    "ridge": RidgeClassifier(fit_intercept=False),
    "hinge": SGDClassifier(),
    "discriminant": LinearDiscriminantAnalysis(),
}


def check_least_certain(learner, margins, count=4):
    margins[list(learner.labels)] = np.inf
    assert learner.ask(count).tolist() == margins.argsort()[:count].tolist()


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("name", LINEAR)
def test_a_linear_model_takes_the_direct_path_to_its_own_margins(name, classes):
    X, y = blobs(3000, classes)
    learner = ActiveLearner(X + 2, only(y, range(40)), strategy="uncertain", estimator=LINEAR[name])
    assert type(learner._state.engine.model.margins) is LinearMargins
    own = margins_of(learner.model, X + 2, learner.classes_)
    np.testing.assert_allclose(learner.margins(), own, atol=1e-9)
    check_least_certain(learner, own)


@pytest.mark.parametrize("form", [np.float32, np.float16, sparse.csr_array])
def test_its_bounds_hold_in_any_form_and_with_a_wild_value(form):
    X, y = blobs(3000, 3)
    X[77, 1] = 6e4
    learner = ActiveLearner(
        form(X), only(y, range(40)), strategy="uncertain", estimator=LINEAR["logistic"]
    )
    check_least_certain(learner, learner.margins())


def test_a_linear_model_with_other_probabilities_keeps_them():
    X, y = blobs(500, 4)
    estimator = SGDClassifier("modified_huber", alpha=1)
    learner = ActiveLearner(X, only(y, range(40)), estimator=estimator, random_state=0)
    np.testing.assert_allclose(learner.margins(), margins_of(learner.model, X, learner.classes_))


@pytest.mark.parametrize("backend", BACKENDS)
def test_many_classes_are_updated_by_one_sum_and_stay_exact(backend, monkeypatch):
    X, y = blobs(25_000, classes=12, features=8)
    monkeypatch.setattr(Plan, "is_one_kernel", True)
    sums, begin = [], RunningTotals.begin

    def recording(*arguments):
        terms = begin(*arguments)
        sums.append(terms.weights.shape[1])
        return terms

    monkeypatch.setattr(RunningTotals, "begin", recording)
    learner = ActiveLearner(
        X.astype(np.float32), only(y, range(62)), strategy="uncertain", backend=backend
    )
    run(learner, y, 8)
    run(learner, y, 2, batch=3)
    learner.tell([5], [y[6]])
    run(learner, y, 3)
    check_least_certain(learner, learner.margins())
    assert sums == [12, *[1] * 8, 3, 12, 1, 1, 1]
    np.testing.assert_array_equal(learner.predict(), learner.predict(X.astype(np.float32)))


@pytest.mark.parametrize("backend", BACKENDS)
def test_quire_is_exact_while_its_bounds_catch_up_with_many_labels(backend, monkeypatch):
    pool, labels = blobs(4000, classes=3)
    known = np.where(pool[:, 0] < np.sort(pool[:, 0])[700], labels, np.nan)

    def asked():
        options = {"estimator": SVC(), "backend": backend, "random_state": 0}
        learner = ActiveLearner(pool, known, strategy="quire", **options)
        rows = run(learner, labels, 4, batch=5)
        learner.forget(list(learner.labels)[300:310])
        return rows + run(learner, labels, 2)

    by_bounds = asked()
    monkeypatch.setattr(Centres, "is_small", lambda centres, segment: True)
    assert by_bounds == asked()
