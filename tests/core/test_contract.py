"""What every strategy promises, on both backends."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from albl import ALBL, ActiveLearner, Committee, FixedComb, Quire, Uncertain
from albl.blending._named import NAMED
from support import BACKENDS, LastRow, LastRows, blobs, one_per_class, only, run

NEED_PROBABILITIES = ("entropy", "least-confident", "badge")
STRATEGIES = {
    **{name: name for name in NAMED},
    "committee": Committee(members=2),
    "fixedcomb": FixedComb([Uncertain(), Quire(0.5), "random"], weights=[5, 4, 1]),
    "own": LastRow(),
    "own-batch": LastRows(),
    "own-batch-in-albl": ALBL([Uncertain(), LastRows()]),
    "own-in-albl": ALBL([Uncertain(), LastRow()]),
}


@pytest.fixture(params=STRATEGIES.values(), ids=list(STRATEGIES))
def strategy(request):
    return request.param


@pytest.fixture(params=BACKENDS)
def make(request, strategy):
    def make(X, y=None, **options):
        return ActiveLearner(
            X, y, strategy=strategy, backend=request.param, random_state=0, **options
        )

    return make


def test_labels_a_pool_from_nothing_to_its_last_row(make):
    X, codes = blobs(21, classes=3)
    y = np.array(["cat", "nan", "dog"])[codes]
    learner = make(X, budget=1)
    assert sorted(run(learner, y, 12, batch=2)) == list(range(21))
    assert learner.ask(3).tolist() == []
    assert learner.labels == dict(enumerate(y))
    history = learner.history
    assert sorted(history["row"][history["new"]]) == list(range(21))
    np.testing.assert_allclose(history.filter(like="p_").sum(axis=1), 1)
    assert (learner.predict() == y).mean() > 0.6


def test_goes_on_through_one_class_and_a_late_one(make):
    X, codes = blobs(45, classes=3)
    y = np.array([2, 4, 9])[codes]
    learner = make(X, only(y, [0, 3]), budget=1000)
    with pytest.raises(NotFittedError, match="two classes"):
        learner.predict()
    for known in ([2], [4], [2, 4], [9]):
        rows = learner.ask(3, candidates=np.flatnonzero(np.isin(y, known)))
        assert len(rows) == 3
        assert set(y[rows]) <= set(known)
        learner.tell(rows, y[rows])
    assert learner.model.classes_.tolist() == [2, 4, 9]
    assert len(run(learner, y, 2)) == 2


def test_never_repeats_a_pending_skipped_or_labelled_row(make):
    X, y = blobs(20)
    learner = make(X, one_per_class(y))
    first, second = learner.ask(4), learner.ask(4)
    learner.tell(first[[3, 0]], y[first[[3, 0]]])
    learner.skip(second[:2])
    assert learner.pending.tolist() == [*first[1:3], *second[2:]]
    assert sorted([0, 1, *first, *second, *learner.ask(99)]) == list(range(20))
    learner.forget([first[0], first[1], second[0]])
    assert sorted(learner.ask(99)) == sorted([first[0], first[1], second[0]])


def test_copes_with_duplicate_rows_and_constant_columns(make):
    X, y = blobs(6)
    X, y = np.tile(np.c_[X, np.full(6, 0.1)], (5, 1)), np.tile(y, 5)
    assert len(set(run(make(X), y, 4, batch=3))) == 12
    assert len(set(run(make(np.ones((30, 2)), one_per_class(y)), y, 3, batch=2))) == 6


def test_works_with_another_estimator_on_sparse_rows(make):
    X, y = blobs(40, classes=3)
    learner = make(sparse.csr_matrix(X.clip(0)), one_per_class(y), estimator=LogisticRegression())
    assert len(set(run(learner, y, 3, batch=2))) == 6
    np.testing.assert_array_equal(learner.predict(), learner.model.predict(X.clip(0)))


def test_a_pickled_learner_asks_the_same_rows(make):
    X, y = blobs(60)
    learner = make(X)
    run(learner, y, 7)
    waiting = learner.ask(2)
    twins = [learner, pickle.loads(pickle.dumps(learner))]
    for twin in twins:
        twin.tell(waiting, y[waiting])
    assert run(twins[0], y, 5) == run(twins[1], y, 5)
    pd.testing.assert_frame_equal(twins[0].history, twins[1].history)


def test_rows_that_came_in_parts_are_asked_as_if_loaded_whole(make, strategy, tmp_path):
    X, y = blobs(60, classes=3)
    learner = make(X[:25])
    run(learner, y, 3, batch=2)
    waiting = learner.ask(1)
    assert learner.add(X[25:40]).tolist() == list(range(25, 40))
    run(learner, y, 3)
    learner.add(X[40:], only(y[40:], [3]))
    learner.save(tmp_path / "learner")
    twins = [
        learner,
        ActiveLearner.load(tmp_path / "learner", X, strategy=strategy),
    ]
    for twin in twins:
        twin.tell(waiting, y[waiting])
    asked = run(learner, y, 20, batch=3)
    assert asked == run(twins[1], y, 20, batch=3)
    assert len(learner.labels) == 60


def test_the_form_of_the_pool_changes_nothing(strategy, tmp_path):
    X, y = blobs(50, classes=3)
    X = np.rint(X * 10).clip(0)
    np.save(tmp_path / "pool.npy", X.astype(np.float32))
    frozen = X.copy()
    frozen.flags.writeable = False
    forms = [
        frozen,
        X.astype(np.uint8),
        X.astype(">f4"),
        np.asfortranarray(X),
        np.load(tmp_path / "pool.npy", mmap_mode="r"),
        pd.DataFrame(X, index=np.arange(50)[::-1], columns=list("abcd")),
        sparse.coo_array(X),
    ]
    estimator = LogisticRegression() if strategy in NEED_PROBABILITIES else SVC()
    options = {"strategy": strategy, "estimator": estimator, "random_state": 0}
    asked = [run(ActiveLearner(form, one_per_class(y), **options), y, 6) for form in forms]
    assert asked == [asked[0]] * len(forms)
