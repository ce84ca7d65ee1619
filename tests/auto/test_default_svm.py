import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from albl import ActiveLearner, backends, datasets
from albl._data.pool import Pool
from albl._labels.labeled import Labeled
from albl._models import default_svm
from albl._models.scaling import default_weights
from support import blobs, one_per_class, only, run

NUMPY = backends.load("numpy", 1)
with_svm = partial(ActiveLearner, estimator="svm")


def weights_of(X):
    return default_weights(Pool(X, 10**8, None))


def texts(rows=240):
    rng, y = np.random.default_rng(0), np.arange(rows) % 3
    topics = [["card", "pin"], ["loan", "rate"], ["app", "login"]]
    lines = [f"please help with my {rng.choice(topics[c])} today x{i}" for i, c in enumerate(y)]
    return pd.DataFrame({"text": lines}), y


@pytest.mark.parametrize("features", [4, 80])
def test_units_and_offsets_of_columns_do_not_matter(features):
    X, y = blobs(features=features)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    stretched = (X + 1e5) * np.logspace(-4, 6, features)
    plain, other = (with_svm(pool, only(y, range(30))) for pool in (X, stretched))
    np.testing.assert_allclose(other.margins(), plain.margins(), atol=5e-3)
    np.testing.assert_allclose(
        abs(other.model.decision_function(stretched)), other.margins(), atol=5e-3
    )


def test_a_rare_category_is_not_blown_up():
    X = np.zeros((1000, 3))
    X[:500, 0], X[:3, 1] = 1, 1
    common, rare, constant = weights_of(X)
    assert 0 < rare < common
    assert constant == 0


def test_embeddings_keep_their_geometry():
    X = np.random.default_rng(0).normal(size=(200, 100)) * np.linspace(3, 0.01, 100)
    assert np.ptp(weights_of(X)) == 0


@pytest.mark.parametrize("features", [6, 90])
def test_sparse_and_dense_rows_are_scaled_alike(features):
    X, _ = blobs(features=features)
    X[:, :3] = np.maximum(X[:, :3], 0)
    X[:, 3] = 5 - (X[:, 3] > 1)
    np.testing.assert_allclose(weights_of(sparse.csr_array(X)), weights_of(X))


def test_labels_shift_weight_to_the_features_that_matter():
    X = np.random.default_rng(0).normal(size=(600, 20))
    labeled = Labeled.of(dict(enumerate((X[:100, 7] > 0).tolist())))
    svm = default_svm.DefaultSvm(Pool(X, 10**8, None), NUMPY)
    relevance = svm.kernel_weights(labeled) / svm.metric.weights
    assert relevance[7] > 5 * np.delete(relevance, 7).max()


def test_the_kernel_seldom_changes():
    X, y = blobs(300)
    svm, labeled = (
        default_svm.DefaultSvm(Pool(X, 10**8, None), NUMPY),
        Labeled.of(dict(enumerate(y.tolist()))),
    )
    kernels = {svm.kernel_weights(labeled.first(count)).tobytes() for count in range(2, 300)}
    assert 3 < len(kernels) <= 10


def test_a_corrected_label_leaves_no_trace():
    X, y = blobs()
    learner = with_svm(X, only(y, range(30)))
    expected = learner.margins()
    learner.tell([3], [1 - y[3]])
    assert not np.allclose(learner.margins(), expected)
    learner.tell([3], [y[3]])
    np.testing.assert_array_equal(learner.margins(), expected)


def test_text_is_learned_from_few_labels():
    X, y = texts()
    learner = with_svm(X, random_state=0)
    run(learner, y, 5, batch=5)
    assert np.mean(learner.predict() == y) > 0.95


def test_a_rare_class_is_found_and_learned():
    X = np.random.default_rng(0).normal(size=(2000, 4))
    y = np.arange(len(X)) < 40
    X[y, :2] += 4
    learner = with_svm(X, random_state=0)
    run(learner, y, 8, batch=10)
    predicted = learner.predict()
    assert predicted[y].mean() > 0.9
    assert y[predicted].mean() > 0.9


@pytest.mark.parametrize("shared_kernel", [False, True])
@pytest.mark.parametrize("kind", ["binary", "dense", "sparse", "frame", "text"])
def test_model_is_plain_scikit_learn_on_raw_rows(kind, shared_kernel, monkeypatch):
    if shared_kernel:
        monkeypatch.setattr(default_svm, "_SLOW_PRODUCTS", 0)
    X, y = texts() if kind == "text" else blobs(classes=2 if kind == "binary" else 4)
    if kind == "sparse":
        X = sparse.csr_array(X * (X > 0))
    if kind == "frame":
        X = pd.DataFrame(X, columns=list("abcd"))
    learner = with_svm(X, only(np.array(list("wxyz"))[y], range(40)))
    pickled = pickle.dumps(learner.model)
    assert kind == "text" or b"albl" not in pickled
    clear = learner.margins() > 0.01
    assert clear.mean() > 0.9
    np.testing.assert_array_equal(pickle.loads(pickled).predict(X)[clear], learner.predict()[clear])


def test_its_constants_keep_their_accuracy():
    """The floors lie between these constants' accuracy and that of a harder or a narrower SVM."""
    for name, floor in [("diabetes", 0.71), ("liver", 0.655), ("heart", 0.797)]:
        X, y = datasets.load(name)
        scores = []
        for seed in range(8):
            rows = np.random.default_rng(seed).permutation(len(y))
            learner = with_svm(X, one_per_class(y))
            learner.tell(rows[:100], y[rows[:100]])
            scores.append(np.mean(learner.predict()[rows[100:]] == y[rows[100:]]))
        assert np.mean(scores) > floor, name
