"""The user's estimator gets X as it was given, and is never shared with them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from albl import ActiveLearner
from support import blobs, only

X, y = blobs(90, classes=3)
KNOWN = only(y, range(30))
WITH_GAP = pd.DataFrame(X).mask(np.arange(X.size).reshape(X.shape) == 9)
IMPUTING = make_pipeline(SimpleImputer(), LogisticRegression())


@pytest.mark.parametrize("pool", [pd.DataFrame(X), WITH_GAP], ids=["whole", "with gap"])
def test_a_pipeline_gets_new_columns_in_the_pools_order_gaps_and_all(pool):
    learner = ActiveLearner(pool, KNOWN, estimator=IMPUTING)
    expected = learner.model.predict(WITH_GAP)
    np.testing.assert_array_equal(learner.predict(WITH_GAP[[3, 2, 1, 0]]), expected)


@pytest.mark.parametrize("memory_limit", [None, 0])
def test_integers_stay_integers(memory_limit):
    look_up = make_pipeline(FunctionTransformer(np.sqrt(np.arange(256)).take), GaussianNB())
    pixels = (X * 10 + 100).astype(np.uint8)
    learner = ActiveLearner(pixels, KNOWN, estimator=look_up, memory_limit=memory_limit)
    expected = GaussianNB().fit(np.sqrt(pixels[:30] * 1.0), y[:30]).predict(np.sqrt(pixels * 1.0))
    np.testing.assert_array_equal(learner.predict(), expected)


@pytest.mark.parametrize("estimator", [None, SVC(), IMPUTING])
def test_refitting_the_model_leaves_the_learner_alone(estimator):
    learner = ActiveLearner(WITH_GAP, KNOWN, estimator=estimator)
    before = learner.margins(WITH_GAP)
    learner.model.fit(WITH_GAP[:20] * 3, y[:20][::-1])
    np.testing.assert_array_equal(learner.margins(WITH_GAP), before)


@pytest.mark.parametrize("make", [SVC, LogisticRegression])
def test_a_class_weight_may_wait_for_its_class(make):
    learner = ActiveLearner(X, only(y, [0, 1]), estimator=make(class_weight={2: 5}))
    assert learner.model.classes_.tolist() == [0, 1]
    learner.tell(2, 2)
    assert learner.model.class_weight == {2: 5}


def test_an_estimator_that_needs_every_declared_class_waits_for_them():
    estimator = GaussianNB(priors=[0.4, 0.4, 0.2])
    learner = ActiveLearner(X, only(y, [0, 1, 3, 4]), estimator=estimator, classes=[0, 1, 2])
    assert len(learner.ask()) == 1
    learner.tell([2, 5], [2, 2])
    assert learner.model.classes_.tolist() == [0, 1, 2]


def test_an_svc_is_seeded_like_any_other_estimator():
    model = ActiveLearner(X, KNOWN, estimator=SVC(), random_state=7).model
    assert model.random_state == 7


@pytest.mark.parametrize("estimator", [None, SVC(), LogisticRegression()])
@pytest.mark.parametrize("columns", [["a", 1, "b", 2], list("aabc"), None])
def test_frames_that_scikit_learn_refuses_count_as_matrices(estimator, columns):
    values = X.clip(0)
    frame = pd.DataFrame(values, columns=columns)
    frame = frame if columns else frame.astype(pd.SparseDtype(float, 0))
    learner = ActiveLearner(frame, KNOWN, estimator=estimator)
    assert learner._state.engine.pool.features.is_sparse == (columns is None)
    np.testing.assert_array_equal(learner.model.predict(values), learner.predict(frame))
