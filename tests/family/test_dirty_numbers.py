"""Numbers that need no preparation. Each case is scored against the same rows when clean."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from albl import ActiveLearner, datasets
from albl._data.features import Features, scattered
from albl._models.default.plan import Plan
from albl._models.default.scales import Scales
from support import blobs, only, run


def accuracy(X, y, labels=60):
    learner = ActiveLearner(X, only(y, range(labels)))
    return np.mean(learner.predict()[labels:] == y[labels:])


def two_of(features, rows=600):
    X = np.random.default_rng(0).normal(size=(rows, features))
    return X, (X[:, 0] + X[:, 1] > 0).astype(int)


@pytest.mark.parametrize("strategy", ["auto", "uncertain"])
def test_one_sentinel_row_does_not_spoil_breast(strategy):
    X, y = datasets.load("breast")
    X = X.astype(float)
    X[300] = -9999
    learner = ActiveLearner(X, strategy=strategy, random_state=0)
    run(learner, y, 10, batch=5)
    assert np.mean(learner.predict() == y) > 0.96


@pytest.mark.parametrize("sentinel", [-9999, 1e30])
@pytest.mark.parametrize("share", [0.002, 0.05, 0.3])
@pytest.mark.parametrize("rows", [600, 21_000])
def test_sentinel_cells(rows, share, sentinel):
    X, y = two_of(3, rows)
    is_dirty = np.random.default_rng(1).random(rows) < share
    X[is_dirty, 0] = sentinel
    learner = ActiveLearner(X, only(y, range(100)))
    assert np.mean((learner.predict() == y)[~is_dirty]) > 0.92


@pytest.mark.parametrize("sentinel", [-9999, 999_999_999])
@pytest.mark.parametrize("other", ["category", "text"])
def test_sentinels_in_a_mixed_table(other, sentinel):
    X, y = two_of(2)
    X[::50] = sentinel
    words = [f"note on item {i * 7919 % 1000} of {i % 97}" for i in range(len(y))]
    kinds = np.resize(list("abc"), len(y))
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": words if other == "text" else kinds})
    assert accuracy(frame, y, 100) > 0.88


def test_heavy_tails():
    X, y = two_of(4)
    assert accuracy(np.sinh(4 * X), y) > accuracy(X, y) - 0.05


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_a_far_cluster_keeps_what_is_within_it(share):
    X, y = two_of(3)
    is_far = np.random.default_rng(1).random(len(y)) < share
    assert accuracy(X + 1e4 * is_far[:, None], y, 150) > 0.9


@pytest.mark.parametrize("features", [4, 16])
def test_units_and_offsets_do_not_matter(features):
    X, y = blobs(features=features)
    stretched = (X + 1e4) * np.logspace(-4, 6, features)
    plain, other = (ActiveLearner(pool, only(y, range(30))) for pool in (X, stretched))
    np.testing.assert_allclose(other.margins(), plain.margins(), atol=1e-6)


@pytest.mark.parametrize("width", [16, 63, 64, 128, 129, 256, 257])
def test_loud_noise_columns_at_any_width(width):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = rng.normal(size=(400, width))
    X[:, : width // 2] += 6 * y[:, None] / np.sqrt(width / 2)
    X[:, -width // 4 :] *= 25
    assert accuracy(X, y) > 0.97


def test_features_in_one_unit_keep_their_sizes():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = rng.normal(size=(400, 300)) / 20
    X[:, :2] = rng.normal(size=(400, 2))
    y = (np.hypot(X[:, 0], X[:, 1]) > 1.2).astype(int)
    learner = ActiveLearner(X, only(y, range(60)))
    assert next(iter(learner.model[-1].trust_)) == "as given"
    assert np.mean(learner.predict() == y) > 0.9


def test_a_rare_flag_that_the_sample_missed_counts():
    X, y = np.zeros((5000, 2)), np.zeros(5000, int)
    X[:, 0] = np.random.default_rng(0).normal(size=5000)
    flagged = np.setdiff1d(np.arange(40), scattered(5000, 2000))[:4]
    X[flagged, 1], y[flagged] = 1e6, 1
    assert Scales.of(Plan(Features(X)), None).variance[1] == 0
    learner = ActiveLearner(X, only(y, [*flagged[:3], *range(40, 70)]))
    assert learner.margins()[flagged[3]] != learner.margins([[X[flagged[3], 0], 0]])[0]
    assert np.isfinite(learner.margins()).all()


def test_cleaning_keeps_the_order_and_leaves_ordinary_columns_alone():
    rng = np.random.default_rng(0)
    ordinary = np.column_stack([rng.normal(size=900), rng.random(900) < 0.01, np.arange(900) % 5])
    wild = rng.standard_cauchy((900, 3)) + 1e5 * rng.integers(3, size=(900, 3)) * [0, 1, -1]
    X = np.sort(np.hstack([ordinary, wild]), axis=0)
    cleaned = Scales.of(Plan(Features(X)), None).cleaning(X)
    np.testing.assert_array_equal(cleaned[:, :3], X[:, :3])
    assert (np.diff(cleaned, axis=0) >= 0).all()
    assert (np.ptp(cleaned[:, 3:], axis=0) < np.ptp(X[:, 3:], axis=0) / 5).all()


@pytest.mark.parametrize("rows", [200, 21_000])
def test_sparse_and_dense_pools_give_one_model(rows):
    X, y = blobs(rows, classes=3, features=6)
    X[:, :3] = np.maximum(X[:, :3], 0)
    X[:, 3] += 1.7e9
    X[::7, 4] += 1e4
    dense, other = (ActiveLearner(pool, only(y, range(40))) for pool in (X, sparse.csr_array(X)))
    np.testing.assert_allclose(other.margins(), dense.margins(), atol=1e-5)
    np.testing.assert_allclose(other.margins(X[:50]), dense.margins()[:50], atol=1e-5)


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_a_value_beyond_float32_gets_the_class_of_its_chances(backend):
    rng, y = np.random.default_rng(0), np.minimum(np.arange(90) % 5, 2)
    X = sparse.csr_array(rng.random((90, 600)) * (rng.random((90, 600)) < 0.05))
    learner, wild = ActiveLearner(X, only(y, range(60)), backend=backend), X[:20] * 1e45
    assert learner.predict(wild).tolist() == learner.predict_proba(wild).argmax(axis=1).tolist()
