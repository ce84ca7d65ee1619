"""Estimators with the habits of skorch and CatBoost, and ones that answer wrongly.

test_real_estimators.py has the libraries themselves.
"""

import copy
import pickle

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from albl import ActiveLearner, Find
from support import blobs, only, run

X, CODES = blobs(90, classes=3, features=6)
NAMES = [[0, 1, 2], [1, 2, 3], [-1, 7, 2**40], ["cat", "dog", "bird"], ["10", "2", "1"]]
WITHOUT_ONE = [row for row in range(12) if row % 3 != 1]


class FixedOutputs(ClassifierMixin, BaseEstimator):
    """Like a network, it has three outputs, and takes a label for the number of one."""

    def fit(self, X, y):
        targets = np.eye(3)[y]
        self.classes_, self.module_ = np.unique(y), Ridge().fit(X, targets)
        return self

    def predict_proba(self, X):
        return softmax(5 * self.module_.predict(X), axis=1)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


class Skorchlike(FixedOutputs):
    def __init__(self, module=None, criterion=None):
        self.module, self.criterion = module, criterion

    def fit(self, X, y):
        assert y.dtype == np.int64
        assert y.min() >= 0
        if y.max() > 2:
            raise IndexError(f"Target {y.max()} is out of bounds.")
        return super().fit(X, y)


class CatBoostError(Exception):
    pass


class CatBoostlike:
    """It is no BaseEstimator, cannot be cloned, predicts a column, and has its own order."""

    def __init__(self, lists=()):
        self.lists = lists

    def get_params(self, deep=True):
        return {"lists": copy.deepcopy(self.lists)}

    def set_params(self):
        assert not hasattr(self, "inner"), "You can't change params of fitted model."

    def __sklearn_tags__(self):
        return LogisticRegression().__sklearn_tags__()

    def __sklearn_is_fitted__(self):
        return hasattr(self, "inner")

    def fit(self, X, y):
        if len(y) < 4:
            raise CatBoostError("All features are either constant or ignored.")
        self.inner = LogisticRegression().fit(X, y)
        self.classes_ = self.inner.classes_[::-1]
        return self

    def predict_proba(self, X):
        return self.inner.predict_proba(X)[:, ::-1]

    def predict(self, X):
        return self.inner.predict(X)[:, None]


@pytest.mark.parametrize("names", NAMES, ids=str)
@pytest.mark.parametrize(
    "estimator",
    [FixedOutputs(), Skorchlike(), make_pipeline(StandardScaler(with_std=False), Skorchlike())],
    ids=["own", "skorch", "pipeline"],
)
def test_a_networks_outputs_stand_for_the_declared_classes_in_sorted_order(estimator, names):
    y = np.array(names)[CODES]
    learner = ActiveLearner(X, only(y, WITHOUT_ONE), estimator=estimator, classes=names)
    for _ in range(2):
        known = sorted(learner.labels)
        numbers = np.searchsorted(sorted(names), y[known])
        expected = FixedOutputs().fit(X[known], numbers).predict_proba(X)
        assert learner.classes_.tolist() == sorted(names)
        np.testing.assert_allclose(learner.predict_proba(), expected)
        np.testing.assert_array_equal(learner.predict(), np.sort(names)[expected.argmax(axis=1)])
        np.testing.assert_array_equal(learner.model.predict(X), learner.predict())
        assert len(learner.suspects(2)) == 2
        run(learner, y, 2, batch=3)
        learner.tell(1, y[1])


@pytest.mark.parametrize("names", [*NAMES, [False, True, True]], ids=str)
def test_without_declared_classes_a_networks_spare_outputs_are_left_out(names):
    y = np.array(names)[CODES]
    learner = ActiveLearner(X, only(y, WITHOUT_ONE), estimator=Skorchlike())
    classes, numbers = np.unique(y[WITHOUT_ONE], return_inverse=True)
    chances = FixedOutputs().fit(X[WITHOUT_ONE], numbers).predict_proba(X)[:, :2]
    np.testing.assert_allclose(learner.predict_proba(), chances / chances.sum(1, keepdims=True))
    np.testing.assert_array_equal(learner.predict(), classes[chances.argmax(axis=1)])


def test_a_network_with_too_few_outputs_is_named():
    learner = ActiveLearner(X, only(CODES, range(6)), estimator=Skorchlike())
    with pytest.raises(ValueError, match=r"Skorchlike .* needs an output for each of 4 classes"):
        learner.tell(10, 3)
    assert len(learner.labels) == 6


def test_a_wrapped_model_keeps_its_attributes_and_steps():
    y, pipeline = np.array(["a", "b", "c"])[CODES], make_pipeline(StandardScaler(), Skorchlike())
    bare, piped = (ActiveLearner(X, y, estimator=one).model for one in (Skorchlike(), pipeline))
    assert bare.module_ is bare.estimator_.module_
    assert pickle.loads(pickle.dumps(piped))[-1].module_.coef_.shape == (3, 6)


@pytest.mark.parametrize("names", NAMES, ids=str)
@pytest.mark.parametrize("strategy", ["auto", "badge", "committee", "find"])
@pytest.mark.parametrize("is_piped", [False, True])
def test_the_habits_of_catboost_change_nothing(is_piped, strategy, names):
    y = np.array(names)[CODES]
    options = {"strategy": Find(names[0]) if strategy == "find" else strategy, "classes": names}
    odd, plain = (
        ActiveLearner(
            X,
            only(y, WITHOUT_ONE),
            estimator=make_pipeline(StandardScaler(), one) if is_piped else one,
            random_state=0,
            **options,
        )
        for one in (CatBoostlike([1]), LogisticRegression(random_state=0))
    )
    if strategy == "committee":  # Only the other draws seeds for its members.
        rows = run(odd, y, 2, batch=3)
        plain.tell(rows, y[rows])
    else:
        assert run(odd, y, 2, batch=3) == run(plain, y, 2, batch=3)
    np.testing.assert_array_equal(odd.predict(), plain.predict())
    np.testing.assert_allclose(odd.predict_proba(), plain.predict_proba())


def test_a_refusal_of_catboost_means_that_it_needs_more_labels():
    learner = ActiveLearner(X, only(CODES, range(3)), estimator=CatBoostlike())
    assert len(learner.ask()) == 1
    learner.tell(3, CODES[3])
    assert learner.classes_.tolist() == [0, 1, 2]


def test_an_estimator_that_changes_its_settings_cannot_be_cloned():
    class Doubling(LogisticRegression):
        def __init__(self, C=1.0):
            super().__init__(C=2 * C)

    with pytest.raises(RuntimeError, match="modifies parameter C"):
        ActiveLearner(X, estimator=Doubling())


def spoiled(kind, method, spoil):
    def answer(self, X):
        return spoil(getattr(kind, method)(self, X))

    return type("Spoiled", (kind,), {method: answer})()


COLUMNS = r"shape \(5, 3\), with a column for each of the classes \[0, 1, 2\], but it returned"


@pytest.mark.parametrize(
    ("method", "spoil", "message"),
    [
        ("predict_proba", lambda p: p[:, 1], rf"{COLUMNS} the shape \(5,\)"),
        ("predict_proba", lambda p: p[:, :2], rf"{COLUMNS} the shape \(5, 2\)"),
        ("predict_proba", lambda p: p.T, rf"{COLUMNS} the shape \(3, 5\)"),
        ("predict_proba", lambda p: np.hstack([p, p]), rf"{COLUMNS} .* declare all of them"),
        ("predict_proba", np.log, "probabilities from 0 to 1, but it returned -"),
        ("predict_proba", lambda p: None, "an array of numbers, but it returned None"),
        ("predict_proba", lambda p: p.astype(str), "an array of numbers"),
        ("decision_function", lambda v: v[:, 0], rf"{COLUMNS} the shape \(5,\)"),
        ("predict", lambda c: np.eye(3)[c], r"one class for each of the 5 rows, .* \(5, 3\)"),
        ("predict", lambda c: c + 0.5, r"one of the classes \[0, 1, 2\], but it returned \d.5"),
        ("predict", lambda c: c.astype(str), r"one of the classes \[0, 1, 2\], but it returned '"),
        ("predict", lambda c: None, "one class for each of the 5 rows, but it returned None"),
    ],
)
def test_wrong_output_is_set_against_what_was_expected(method, spoil, message):
    class Lookup(ClassifierMixin, BaseEstimator):
        """Its methods do not call each other."""

        def fit(self, X, y):
            self.inner_, self.classes_ = RidgeClassifier().fit(X, y), np.unique(y)
            return self

        def predict(self, X):
            return self.inner_.predict(X)

        def decision_function(self, X):
            return self.inner_.decision_function(X)

    class WithChances(Lookup):
        def predict_proba(self, X):
            return softmax(self.decision_function(X), axis=1)

    kind = Lookup if method == "decision_function" else WithChances
    learner = ActiveLearner(X, estimator=spoiled(kind, method, spoil))
    with pytest.raises(ValueError, match=f"^Spoiled.{method} must return .*{message}"):
        learner.tell(range(9), CODES[:9])
    assert not learner.labels


def test_output_that_goes_wrong_only_for_later_rows_is_named_too():
    estimator = spoiled(LogisticRegression, "predict", lambda c: np.where(len(c) > 9, 7, c))
    with pytest.raises(ValueError, match=r"predict must return one of .*, but it returned 7"):
        ActiveLearner(X, only(CODES, range(9)), estimator=estimator).predict()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda v: np.c_[v, v], r"one number for each of the 5 rows, .* \(5, 2\)"),
        (lambda v: v * np.nan, "finite numbers, but it returned nan"),
        (lambda v: v.astype(str), "an array of numbers"),
    ],
)
def test_a_regressors_wrong_output_is_named(spoil, message):
    with pytest.raises(ValueError, match=f"^Spoiled.predict must return {message}"):
        ActiveLearner(X, X[:, 0], task="number", estimator=spoiled(Ridge, "predict", spoil))


def test_a_network_for_numbers_gets_a_column_of_float32():
    class Network(RegressorMixin, BaseEstimator):
        def __init__(self, module=None, criterion=None):
            self.module, self.criterion = module, criterion

        def fit(self, X, y):
            assert (y.shape, y.dtype) == ((len(X), 1), np.float32)
            self.module_ = Ridge().fit(X, y)
            return self

        def predict(self, X):
            return self.module_.predict(X).reshape(-1, 1)

    learner = ActiveLearner(X, only(X[:, 0], range(20)), task="number", estimator=Network())
    expected = Ridge().fit(X[:20], X[:20, 0]).predict(X)
    np.testing.assert_allclose(learner.predict(), expected, atol=1e-5)
    low, high = learner.predict_interval()
    assert (low < expected).all()
    assert (expected < high).all()
