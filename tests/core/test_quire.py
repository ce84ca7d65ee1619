import tracemalloc

import numpy as np
import pytest
from skactiveml.pool import Quire as PeerQuire
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from albl import ActiveLearner, Quire
from support import BACKENDS, blobs, one_per_class, run

GAMMA = 0.3


def by_definition(kernel, labels, regularization=1.0):
    """Minimise, over the rows, the max over its label of the min over the others of y' L y."""
    L = np.linalg.inv(kernel + regularization * np.eye(len(kernel)))
    classes = sorted(set(labels.values()))

    def objective(known):
        fixed = list(known)
        free = np.setdiff1d(np.arange(len(L)), fixed)
        Y = np.zeros((len(L), len(classes)))
        Y[fixed] = np.where(np.equal.outer(list(known.values()), classes), 1, -1)
        Y[free] = -np.linalg.solve(L[np.ix_(free, free)], L[np.ix_(free, fixed)] @ Y[fixed])
        return np.trace(Y.T @ L @ Y)

    unlabeled = [row for row in range(len(L)) if row not in labels]
    return min(unlabeled, key=lambda row: max(objective({**labels, row: c}) for c in classes))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("classes", "regularization"), [(2, 1.0), (3, 1.0), (2, 0.01)])
def test_asks_for_the_rows_of_its_definition(backend, classes, regularization):
    X, y = blobs(50, classes)
    learner = ActiveLearner(
        X,
        one_per_class(y),
        strategy=Quire(regularization),
        estimator=SVC(gamma=GAMMA),
        backend=backend,
    )
    kernel = rbf_kernel(X, gamma=GAMMA)
    for _ in range(30):
        expected = by_definition(kernel, dict(learner.labels), regularization)
        assert run(learner, y, 1) == [expected]


@pytest.mark.parametrize("backend", BACKENDS)
def test_follows_corrections_withdrawals_and_a_late_class(backend):
    X, _ = blobs(60, 3)
    learner = ActiveLearner(X, strategy="quire", estimator=SVC(gamma=GAMMA), backend=backend)
    changes = [
        lambda: learner.tell([0, 1, 3, 4, 6, 7], [0, 1, 0, 1, 0, 1]),
        lambda: learner.tell(3, 1),
        lambda: learner.forget(1),
        lambda: learner.tell([2, 5], [2, 2]),
        lambda: learner.forget(5),
        lambda: learner.tell(8, 2),
    ]
    for change in changes:
        change()
        rows = learner.ask()
        assert rows[0] == by_definition(rbf_kernel(X, gamma=GAMMA), dict(learner.labels))
        learner.forget(rows)


def test_other_estimators_get_a_kernel_on_the_standardised_pool():
    X, y = blobs(50)
    X *= [1, 10, 0.1, 5]
    learner = ActiveLearner(X, one_per_class(y), strategy="quire", estimator=LogisticRegression())
    for _ in range(8):
        expected = by_definition(rbf_kernel(scale(X), gamma=1 / 4), dict(learner.labels))
        assert run(learner, y, 1) == [expected]


def test_asks_for_the_rows_of_scikit_activeml():
    X, y = blobs(70)
    known = one_per_class(y).astype(float)
    learner = ActiveLearner(X, known, strategy="quire", estimator=SVC(gamma=GAMMA))
    peer = PeerQuire(classes=[0, 1], metric_dict={"gamma": GAMMA}, random_state=0)
    for _ in range(30):
        (row,) = peer.query(X, known)
        assert run(learner, y, 1) == [row]
        known[row] = y[row]


@pytest.mark.parametrize("backend", BACKENDS)
def test_allocates_nothing_of_rows_by_rows(backend):
    rows = 20_000
    X, y = blobs(rows)
    tracemalloc.start()
    learner = ActiveLearner(X, one_per_class(y), strategy="quire", estimator=SVC(), backend=backend)
    run(learner, y, 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * rows / 10
