"""One pool on two worker processes."""

import logging
import os
import pickle

import dask.array as da
import numpy as np
import pytest
import zarr
from distributed import Client
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from albl import ActiveLearner, Best, Blend, Find, ProbCover
from albl._data import tiled
from support import blobs, margin_of_row, one_per_class, run, thompson

X, y = blobs(24_000, classes=5, features=6)
X = X.astype(np.float32)
# Dask's own sockets and threads outlive a killed worker.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with Client(n_workers=2, threads_per_worker=1, memory_limit="2GB", **options) as client:
        yield client


@pytest.fixture
def pool(client, tmp_path):
    zarr.array(X, chunks=(2500, 4), store=tmp_path / "pool.zarr")
    return da.from_zarr(tmp_path / "pool.zarr")


def pair(pool, **options):
    return [ActiveLearner(form, one_per_class(y), random_state=0, **options) for form in (X, pool)]


@pytest.mark.parametrize(
    ("strategy", "estimator"),
    [
        ("auto", None),
        (Blend(["doubt", "uncertain"], thompson, reward=margin_of_row), None),
        ("uncertain", None),
        ("quire", SVC()),
        ("uncertain", "svm"),
        ("uncertain", LogisticRegression()),
    ],
)
def test_asks_and_predicts_as_it_does_locally(pool, strategy, estimator, monkeypatch):
    monkeypatch.setattr(tiled.Stored, "read", lambda *_: pytest.fail("the client read the pool"))
    local, spread = pair(pool, strategy=strategy, estimator=estimator)
    for learner in (local, spread):
        learner.skip(range(10, 15_000, 7))
    assert run(spread, y, 3, batch=2) == run(local, y, 3, batch=2)
    few = range(11_000, 13_000, 9)
    assert spread.ask(2, candidates=few).tolist() == local.ask(2, candidates=few).tolist()
    np.testing.assert_array_equal(spread.predict(), local.predict())
    np.testing.assert_allclose(spread.margins(), local.margins(), atol=1e-6)


@pytest.mark.parametrize(
    ("task", "strategy"),
    [("tags", "auto"), ("tags", "quire"), ("number", "uncertain"), ("number", Best())],
)
def test_tags_and_numbers_are_learnt_as_they_are_locally(pool, task, strategy, monkeypatch):
    monkeypatch.setattr(tiled.Stored, "read", lambda *_: pytest.fail("the client read the pool"))
    labels = X[:, :3] > 0 if task == "tags" else np.sin(X[:, 0]) + X[:, 1]
    options = {"task": task, "strategy": strategy, "random_state": 0}
    local, spread = (ActiveLearner(form, **options) for form in (X, pool))
    assert run(spread, labels, 4, batch=3) == run(local, labels, 4, batch=3)
    check = np.testing.assert_array_equal if task == "tags" else np.testing.assert_allclose
    check(spread.predict(), local.predict())
    np.testing.assert_allclose(spread.margins(), local.margins(), atol=1e-6)


@pytest.mark.parametrize(
    "strategy",
    ["coreset", "badge", "typiclust", ProbCover(max_rows=2000, features=lambda model, rows: rows)],
)
def test_the_baselines_ask_as_they_do_locally(pool, strategy):
    local, spread = pair(pool, strategy=strategy)
    assert run(spread, y, 2, batch=5) == run(local, y, 2, batch=5)


def test_workers_give_an_estimator_rows_in_their_shape(client):
    images = X[:3000].reshape(-1, 2, 3)
    first_line = FunctionTransformer(lambda rows: rows[:, 0, :])
    options = {"strategy": "uncertain", "estimator": make_pipeline(first_line, GaussianNB())}
    local, spread = (
        ActiveLearner(form, one_per_class(y[:3000]), random_state=0, **options)
        for form in (images, da.from_array(images, chunks=(700, 1, 2)))
    )
    for learner in (local, spread):
        learner.tell(range(50), y[:50])
        learner.add(X[3000:3100].reshape(-1, 2, 3))
    assert run(spread, y, 3) == run(local, y, 3)
    np.testing.assert_array_equal(spread.predict(), local.predict())


@pytest.mark.parametrize("strategy", ["uncertain", Find(2)])
def test_the_workers_know_their_rows_suggestions(pool, strategy):
    local, spread = pair(pool, strategy=strategy)
    for learner in (local, spread):
        learner.suggest(range(5000, 20_000), y[5000:20_000])
    assert run(spread, y, 3, batch=3) == run(local, y, 3, batch=3)
    np.testing.assert_array_equal(spread.predict(), local.predict())


def test_each_worker_keeps_a_share_and_a_lost_one_is_rebuilt(pool, client):
    local, spread = pair(pool, strategy="uncertain")
    assert run(spread, y, 3) == run(local, y, 3)
    shares = [placed.share for placed in spread._state.engine.pool.raw.placed]
    homes = [address for (address,) in client.who_has(shares).values()]
    assert len(set(homes)) == 2
    os.kill(client.run(os.getpid)[homes[0]], 9)
    assert run(spread, y, 3) == run(local, y, 3)
    client.wait_for_workers(2)


def test_takes_more_rows_and_is_saved(pool, tmp_path):
    local, spread = pair(pool, strategy="uncertain")
    more, labels = X[:900] / 2, np.r_[y, y[:900]]
    for rows in (more[:400], da.from_array(more[400:])):
        np.testing.assert_array_equal(spread.add(rows), local.add(np.asarray(rows)))
    with pytest.raises(ValueError, match="NaN in row 24900"):
        spread.add(more * np.nan)
    spread.save(tmp_path / "learner")
    loaded = ActiveLearner.load(tmp_path / "learner", np.r_[X, more])
    others = [spread, loaded, pickle.loads(pickle.dumps(spread))]
    assert [run(one, labels, 3) for one in others] == [run(local, labels, 3)] * 3
    with pytest.raises(ValueError, match="not the pool"):
        ActiveLearner.load(tmp_path / "learner", da.concatenate([pool + 1, more]))


@pytest.mark.parametrize("kind", ["labels", "pending", "skipped"])
def test_a_change_to_any_row_that_people_saw_is_noticed(pool, tmp_path, kind):
    learner = ActiveLearner(pool, random_state=0)
    learner.tell([5, 6], [0, 1])
    learner.skip([7])
    learner.ask(candidates=[8])
    learner.save(tmp_path / "learner")
    changed = X.copy()
    changed[next(iter(getattr(learner, kind))), 0] += 1
    assert ActiveLearner.load(tmp_path / "learner", da.from_array(X)).labels == learner.labels
    with pytest.raises(ValueError, match="not the pool"):
        ActiveLearner.load(tmp_path / "learner", da.from_array(changed))


def test_masked_values_are_refused(client):
    learner = ActiveLearner(da.ma.masked_array(da.from_array(X), False), one_per_class(y))
    masked = da.ma.masked_greater(da.from_array(X), 3)
    for call in (ActiveLearner, learner.add, learner.predict):
        with pytest.raises(ValueError, match="masked values"):
            call(masked)
