"""A pool of images: the user's estimator gets them whole, and everything else gets them flat."""

import pickle

import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from albl import ActiveLearner, Advice, Find, experiments
from albl._data import tiled
from support import blobs, one_per_class, only, run

FLAT, y = blobs(90, classes=3, features=12)
FLAT = FLAT.astype(np.float32)
IMAGES = FLAT.reshape(-1, 2, 2, 3)


def pixels(images):
    assert isinstance(images, np.ndarray)
    assert (images.shape[1:], images.dtype) == ((2, 2, 3), np.float32)
    return images.reshape(-1, 12)


def for_images(estimator):
    return make_pipeline(FunctionTransformer(pixels), estimator)


def same_on_flat_rows(estimator):
    return make_pipeline(FunctionTransformer(), estimator)


@pytest.mark.parametrize(
    "strategy",
    ["auto", "albl", "coreset", "badge", "typiclust", "probcover", "committee", Find(1)],
    ids=str,
)
def test_every_strategy_asks_as_it_does_on_flat_rows(strategy):
    shaped, flat = (
        ActiveLearner(X, strategy=strategy, estimator=wrap(LogisticRegression()), random_state=0)
        for X, wrap in [(IMAGES, for_images), (FLAT, same_on_flat_rows)]
    )
    assert run(shaped, y, 4, batch=3) == run(flat, y, 4, batch=3)
    np.testing.assert_array_equal(shaped.predict_proba(IMAGES[:9]), flat.predict_proba(FLAT[:9]))
    np.testing.assert_array_equal(shaped.model.predict(IMAGES), flat.predict())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"estimator": "svm"},
        {"estimator": SVC()},
        {"estimator": LogisticRegression()},
        {"strategy": Find(1)},
        {"task": "number"},
        {"task": "number", "estimator": Ridge()},
    ],
    ids=str,
)
def test_a_model_of_flat_rows_gets_them_and_still_takes_images(options):
    shaped, flat = (ActiveLearner(X, random_state=0, **options) for X in (IMAGES, FLAT))
    assert run(shaped, y, 4, batch=3) == run(flat, y, 4, batch=3)
    expected = flat.predict(FLAT[:20])
    model = pickle.loads(pickle.dumps(shaped.model))
    for predicted in (shaped.predict(IMAGES[:20].tolist()), model.predict(IMAGES[:20])):
        np.testing.assert_allclose(predicted, expected, atol=1e-5)
    assert clone(model).fit(IMAGES, y).predict(IMAGES).shape == y.shape


def test_regressors_and_taggers_get_images_too():
    tags = np.array([frozenset(np.flatnonzero(row[:3] > 0).tolist()) for row in FLAT])
    for task, labels, estimator in [("number", y, Ridge()), ("tags", tags, LogisticRegression())]:
        shaped, flat = (
            ActiveLearner(X, task=task, estimator=wrap(estimator), random_state=0)
            for X, wrap in [(IMAGES, for_images), (FLAT, same_on_flat_rows)]
        )
        assert run(shaped, labels, 4, batch=3) == run(flat, labels, 4, batch=3)
        np.testing.assert_array_equal(shaped.predict(), flat.predict())


def test_a_strategy_sees_images_and_flat_features():
    class Spy:
        def advise(self, pool):
            assert not pool.X.flags.writeable
            np.testing.assert_array_equal(pool.X, IMAGES)
            np.testing.assert_array_equal(pool.features([4, 2]), FLAT[[4, 2]])
            return Advice(7)

    assert ActiveLearner(IMAGES, one_per_class(y), strategy=Spy()).ask().tolist() == [7]


@pytest.fixture(params=["array", "transposed", "memmap", "transposed memmap", "h5py", "dask"])
def first_images(request, tmp_path):
    """The first 70 images, stored in some way."""
    images, path = IMAGES[:70], tmp_path / "images.npy"
    stored = images.transpose(0, 3, 1, 2).copy() if "transposed" in request.param else images
    if "memmap" in request.param:
        np.save(path, stored)
        stored = np.load(path, mmap_mode="r")
    if request.param == "h5py":
        with h5py.File(path, "w") as file:
            yield file.create_dataset("images", data=images, chunks=(16, 1, 2, 3))
    elif request.param == "dask":
        yield da.from_array(images, chunks=(16, 1, 2, 2))
    else:
        yield stored.transpose(0, 2, 3, 1) if "transposed" in request.param else stored


@pytest.mark.parametrize("small_cells", [0, 10**6], ids=["kept apart", "joined"])
def test_any_storage_grows_and_is_saved(first_images, small_cells, tmp_path, monkeypatch):
    monkeypatch.setattr(tiled, "_SMALL_CELLS", small_cells)
    options = {"strategy": "uncertain", "estimator": for_images(LogisticRegression())}
    steady, learner = (
        ActiveLearner(X, one_per_class(y[:70]), random_state=0, **options)
        for X in (IMAGES[:70], first_images)
    )
    assert run(learner, y, 3) == run(steady, y, 3)
    for one in (steady, learner):
        one.add(IMAGES[70:80], only(y[70:80], [0]))
        one.add(list(IMAGES[80:]))
    assert run(learner, y, 3) == run(steady, y, 3)
    learner.save(tmp_path / "learner")
    copies = [ActiveLearner.load(tmp_path / "learner", IMAGES, **options)]
    if not isinstance(first_images, h5py.Dataset):  # Which cannot be pickled.
        copies.append(pickle.loads(pickle.dumps(learner)))
    expected = run(steady, y, 3)
    for one in (learner, *copies):
        assert run(one, y, 3) == expected
        np.testing.assert_array_equal(one.predict_proba(), steady.predict_proba(IMAGES))


def test_a_memmap_is_not_copied(tmp_path):
    np.save(tmp_path / "images.npy", IMAGES)
    images = np.load(tmp_path / "images.npy", mmap_mode="r")

    class Spy:
        needs_model = False

        def advise(self, pool):
            return Advice(int(np.shares_memory(pool.X, images)))

    assert ActiveLearner(images, strategy=Spy()).ask().tolist() == [1]


@pytest.mark.parametrize("other", [IMAGES[0], IMAGES.reshape(-1, 3, 2, 2), FLAT, IMAGES[:, :1]])
def test_rows_of_another_shape_are_refused(other):
    learner = ActiveLearner(IMAGES, one_per_class(y))
    for call in (learner.predict, learner.add, learner.model.predict):
        with pytest.raises(ValueError, match=r"shape .*, but the pool's have \(2, 2, 3\)"):
            call(other)


def test_a_pool_of_another_shape_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"shape \(2, 2, 3\), but the pool's have \(12,\)"):
        ActiveLearner(FLAT).add(IMAGES)
    ActiveLearner(IMAGES).save(tmp_path / "learner")
    with pytest.raises(ValueError, match="not the pool"):
        ActiveLearner.load(tmp_path / "learner", IMAGES.reshape(-1, 3, 2, 2))


@pytest.mark.parametrize("standardize", [False, True])
def test_an_experiment_takes_images(standardize):
    protocol = experiments.Protocol(budget=4, standardize=standardize)
    shaped, flat = (
        experiments.run(
            {"set": (X, y)},
            ["uncertain", "random"],
            estimator={"own": wrap(LogisticRegression())},
            seeds=2,
            protocol=protocol,
            n_jobs=1,
        )
        for X, wrap in [(IMAGES, for_images), (FLAT, same_on_flat_rows)]
    )
    pd.testing.assert_series_equal(shaped["accuracy"], flat["accuracy"])
