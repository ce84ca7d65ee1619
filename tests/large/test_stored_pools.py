"""However a pool is stored, the same rows are asked for."""

import dask.array as da
import h5py
import numpy as np
import pytest
import zarr
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from albl import ActiveLearner
from albl._data import moments, tiled
from albl._data.features import Features
from support import blobs, one_per_class, run

X, y = blobs(700, classes=3, features=9)
X = X.astype(np.float16)


@pytest.fixture(params=["float16", "h5py", "h5py in chunks", "zarr", "dask"])
def pool(request, tmp_path, monkeypatch):
    monkeypatch.setattr(tiled, "_LEAST_SLAB_CELLS", 500)
    monkeypatch.setattr(tiled, "_SMALL_CELLS", 500)
    with h5py.File(tmp_path / "pool.h5", "w") as file:
        yield {
            "float16": lambda: X,
            "h5py": lambda: file.create_dataset("X", data=X),
            "h5py in chunks": lambda: file.create_dataset("X", data=X, chunks=(64, 4)),
            "zarr": lambda: zarr.array(X, chunks=(150, 9), store=tmp_path / "pool.zarr"),
            "dask": lambda: da.from_array(X, chunks=(300, 5)),
        }[request.param]()


@pytest.mark.parametrize(
    ("strategy", "estimator"),
    [("auto", None), ("albl", SVC()), ("uncertain", "svm"), ("uncertain", LogisticRegression())],
)
def test_asks_and_predicts_as_an_array_does(pool, strategy, estimator, tmp_path):
    options = {"strategy": strategy, "estimator": estimator, "random_state": 0}
    plain = X if isinstance(estimator, LogisticRegression) else X.astype(np.float32)
    learners = [ActiveLearner(form, one_per_class(y), **options) for form in (plain, pool)]
    assert run(learners[0], y, 4, batch=2) == run(learners[1], y, 4, batch=2)
    np.testing.assert_array_equal(learners[1].predict(), learners[0].predict())
    np.testing.assert_array_equal(learners[1].predict(pool), learners[0].predict())
    for learner in learners:
        learner.add(X[:60] / 2)
    assert learners[0].ask(3).tolist() == learners[1].ask(3).tolist()
    learners[1].save(tmp_path / "learner")
    ActiveLearner.load(tmp_path / "learner", np.r_[X, X[:60] / 2], estimator=estimator)


def test_is_not_copied(pool):
    data = ActiveLearner(pool)._state.engine.pool.features.data
    assert getattr(data, "array", data) is pool


def test_rows_that_were_taken_are_not_read_again(monkeypatch):
    stored, fetched = tiled.Stored(zarr.array(X, chunks=(100, 9))), []
    fetch = stored._fetch
    monkeypatch.setattr(stored, "_fetch", lambda rows: fetched.append(list(rows)) or fetch(rows))
    for rows in ([650, 3, 3], [9], [9, 650], [699, 3, 0]):
        np.testing.assert_array_equal(stored[np.array(rows)], X[rows])
    assert fetched == [[3, 650], [9], [0, 699]]


def test_a_gap_is_named_by_its_row(tmp_path):
    holed = X.copy()
    holed[650, 2] = np.nan
    with pytest.raises(ValueError, match="NaN in row 650, column 2"):
        ActiveLearner(zarr.array(holed, chunks=(100, 9)))
    with pytest.raises(ValueError, match="two dimensions"):
        ActiveLearner(zarr.array(X[0]))


@pytest.mark.parametrize("cuts", [[1], [3, 5, 400], [111, 222, 699]])
def test_moments_are_the_same_to_the_bit_in_any_stretches(cuts, monkeypatch):
    class Stretches(tiled.Stacked):
        def fold(self, step, state):
            for part in self.parts:
                state = step(state, part)
            return state

    monkeypatch.setattr(moments, "CELLS_IN_CACHE", 1000)
    values = blobs(700, features=9)[0]
    whole = moments.moments(Features(values))
    np.testing.assert_array_equal(
        moments.moments(Features(Stretches(np.split(values, cuts)))), whole
    )
    np.testing.assert_allclose(whole, [values.mean(axis=0), values.var(axis=0)])
