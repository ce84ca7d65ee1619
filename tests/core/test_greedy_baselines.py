"""The baselines that measure distances: against brute force, on any pool, and with ``features``."""

import pickle
import tracemalloc
from collections import Counter

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

import albl
from albl import ActiveLearner
from albl.strategies._baselines import probcover
from support import BACKENDS, blobs, one_per_class, run

KINDS = [albl.CoreSet, albl.Badge, albl.TypiClust, albl.ProbCover]
X, Y = blobs(400, classes=3)


def learner(strategy, pool=X, y=Y, **options):
    return ActiveLearner(pool, one_per_class(y), strategy=strategy, random_state=0, **options)


def groups(rows, features, count, spread=1.0):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % count
    return spread * rng.normal(size=(count, features))[y] + rng.normal(size=(rows, features)), y


def gradients_of(asking, pool):
    chances = asking.predict_proba()
    residuals = chances - np.eye(chances.shape[1])[chances.argmax(axis=1)]
    return np.einsum("ic,if->icf", residuals, pool).reshape(len(pool), -1)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "pool",
    [
        groups(3000, 20, 5)[0],
        groups(3000, 3, 5)[0] * 1e-9,
        groups(3000, 3, 5)[0] + 1e9,
        (groups(3000, 12, 5)[0] > 0) * 1.0,
        np.tile(groups(100, 4, 5)[0], (30, 1)),
    ],
    ids=["plain", "tiny", "far off", "ties", "duplicates"],
)
def test_core_set_always_takes_a_farthest_row(pool, backend):
    y = np.arange(3000) % 5
    asking = learner("coreset", pool, y, backend=backend)
    for step in range(6):
        centres = [*asking.labels, *asking.pending]
        nearest = cdist(pool[centres], pool).min(axis=0)
        for row in (rows := asking.ask(40)):
            assert nearest[row] == pytest.approx(nearest.max(), rel=1e-8, abs=0)
            nearest = np.minimum(nearest, cdist(pool[[row]], pool)[0])
        asking.tell(rows[:4:-1], y[rows[:4:-1]])
        if step % 2:
            asking.forget([rows[0], rows[20]])


@pytest.mark.parametrize("kind", KINDS)
def test_with_ties_neither_the_backend_nor_loading_changes_the_rows(kind, tmp_path):
    pool, y = groups(2000, 9, 4)
    pool = (pool > 0) * 0.1
    first = learner(kind(), pool, y)
    asked = run(first, y, 2, batch=30)
    assert run(learner(kind(), pool, y, backend="numpy"), y, 2, batch=30) == asked
    first.save(tmp_path / "saved")
    assert run(ActiveLearner.load(tmp_path / "saved", pool), y, 2, 30) == run(first, y, 2, 30)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("classes", [2, 30])
@pytest.mark.parametrize("rows", [5000, 17_000])
def test_badge_starts_at_the_longest_gradient_of_the_default_model(backend, classes, rows):
    pool, y = groups(rows, 16, classes)
    asking = learner("badge", pool, y, backend=backend)
    for _ in range(3):
        lengths = np.linalg.norm(gradients_of(asking, pool), axis=1)
        lengths[list(asking.labels)] = 0
        assert run(asking, y, 1, batch=30)[0] == lengths.argmax()


def test_badges_later_rows_have_the_distribution_of_k_means_seeding():
    asking = learner("badge", X[:8], Y[:8], estimator=LogisticRegression())
    gradients = gradients_of(asking, X[:8])[3:]
    apart, first = cdist(gradients, gradients, "sqeuclidean"), (gradients**2).sum(axis=1).argmax()
    later = np.minimum(apart, apart[first])
    expected = (apart[first] / apart[first].sum())[:, None] * later / later.sum(axis=1)[:, None]
    counts = np.zeros((5, 5))
    for _ in range(1000):
        rows = asking.ask(3)
        counts[rows[1] - 3, rows[2] - 3] += 1
        asking.forget(rows)
    assert (abs(counts - 1000 * expected) <= 4 * np.sqrt(1000 * expected)).all()


@pytest.mark.parametrize("kind", [albl.CoreSet, albl.Badge])
def test_no_row_is_repeated_while_another_is_new_and_then_the_batch_is_still_full(kind):
    pool, y = np.tile(X[:12], (20, 1)), np.tile(Y[:12], 20)
    rows = learner(kind(), pool, y).ask(30)
    assert len(set(rows[:9] % 12)) == 9
    assert len(set(rows)) == 30


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_typiclust_finds_the_typical_rows_of_many_plain_clusters(form):
    pool, y = groups(6000, 300, 40, spread=1000)
    rows = ActiveLearner(form(pool), strategy="typiclust", random_state=0).ask(40)
    assert Counter(y[rows]) == Counter(range(40))
    for row in rows:
        members = np.flatnonzero(y == y[row])
        spreads = np.sort(cdist(pool[members], pool[members]))[:, :21].sum(axis=1)
        assert row == members[spreads.argmin()]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("keeps_graph", [True, False])
def test_probcover_always_takes_the_fullest_ball(backend, keeps_graph, monkeypatch):
    monkeypatch.setattr(probcover, "_MOST_BITS", 2**28 * keeps_graph)
    pool, y = groups(1500, 3, 3)
    pool = (3 * pool).round()  # Many rows lie right on an edge.
    inside = cdist(pool, pool) <= 2
    asking = learner(albl.ProbCover(radius=2), pool, y, backend=backend)
    for _ in range(3):
        covered = inside[[*asking.labels, *asking.pending]].any(axis=0)
        for row in (rows := asking.ask(10)):
            gains = inside[:, ~covered].sum(axis=1)
            assert gains[row] == gains.max()
            covered |= inside[row]
        asking.tell(rows[2:], y[rows[2:]])


@pytest.mark.parametrize(("seen", "clusters"), [(32, 32), (33, 40), (77, 80)])
def test_probcover_rounds_many_classes_up(seen, clusters):
    pool, y = groups(600, 5, seen)
    rounded, given = albl.ProbCover(), albl.ProbCover(n_classes=clusters)
    assert list(learner(rounded, pool, y).ask(20)) == list(learner(given, pool, y).ask(20))


@pytest.mark.parametrize("kind", KINDS)
def test_how_the_pool_is_stored_changes_nothing(kind, tmp_path):
    pool = (8 * X).round().clip(0)
    np.save(tmp_path / "pool.npy", pool)
    with h5py.File(tmp_path / "pool.h5", "w") as file:
        forms = [
            *(pool.astype(dtype) for dtype in (np.float16, np.float32, np.uint8, ">f8")),
            np.asfortranarray(pool),
            sparse.csr_array(pool),
            np.load(tmp_path / "pool.npy", mmap_mode="r"),
            file.create_dataset("pool", data=pool, chunks=(64, 4)),
        ]
        expected = run(learner(kind(), pool), Y, 2, batch=8)
        for form in forms:
            assert run(learner(kind(), form, memory_limit=0), Y, 2, batch=8) == expected


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "strategy", ["coreset", "badge", albl.TypiClust(max_rows=1000), albl.ProbCover(max_rows=1000)]
)
def test_a_pool_on_disk_is_not_copied(strategy, backend, tmp_path):
    pool = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (200_000, 128))
    np.random.default_rng(0).random(out=pool, dtype=np.float32)
    asking = ActiveLearner(pool, strategy=strategy, estimator=LogisticRegression(), backend=backend)
    asking.tell(range(50), pool[:50, 0] > 0.5)
    tracemalloc.start()
    asking.ask(20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.5 * pool.nbytes


@pytest.mark.parametrize("kind", [albl.CoreSet, albl.TypiClust, albl.ProbCover])
@pytest.mark.parametrize("task", ["tags", "number"])
def test_tags_and_numbers(kind, task):
    labels = [{f"tag {one}"} for one in Y] if task == "tags" else X[:, 0].tolist()
    asking = ActiveLearner(X, strategy=kind(features=first_two), task=task, random_state=0)
    for _ in range(2):
        rows = asking.ask(10)
        asking.tell(rows, [labels[row] for row in rows])
    assert asking.history["expert"].tolist() == ["random"] * 10 + [kind.__name__.lower()] * 10


def first_two(model, rows):
    return rows[:, :2]


@pytest.mark.parametrize("kind", [albl.CoreSet, albl.TypiClust, albl.ProbCover])
@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pd.DataFrame, sparse.csr_matrix])
def test_features_take_the_place_of_the_pools(kind, form):
    own = kind(features=lambda model, rows: form(rows[:, :2]))
    assert run(learner(own), Y, 2, batch=5) == run(learner(kind(), X[:, :2]), Y, 2, batch=5)


def test_features_follow_the_model():
    strategy = albl.CoreSet(features=lambda model, rows: model.decision_function(rows))
    asking = learner(strategy, estimator=LogisticRegression())
    for _ in range(4):
        vectors = asking.model.decision_function(X)
        farthest = cdist(vectors[list(asking.labels)], vectors).min(axis=0).argmax()
        assert run(asking, Y, 1, batch=3)[0] == farthest


def test_badge_takes_its_gradients_from_the_features():
    asking = learner(albl.Badge(features=first_two))
    lengths = np.linalg.norm(gradients_of(asking, X[:, :2]), axis=1)
    assert asking.ask(3)[0] == 3 + lengths[3:].argmax()


def test_features_get_the_rows_as_they_were_given():
    table = pd.DataFrame({"size": X[:, 0], "kind": np.array(["a", "b", "c"])[Y]})
    by_size = albl.CoreSet(features=lambda model, rows: rows[["size"]])
    assert run(learner(by_size, table), Y, 1, 5) == run(learner("coreset", X[:, :1]), Y, 1, 5)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (lambda model, rows: None, "returned None"),
        (lambda model, rows: rows[:, 0], r"returned ndarray of shape \(400,\)"),
        (lambda model, rows: rows[:7], "each of the 400 rows it gets, and returned 7"),
        (lambda model, rows: rows * np.nan, "features returned NaN"),
    ],
)
def test_a_wrong_result_of_features_is_named(features, message):
    with pytest.raises(ValueError, match=message):
        learner(albl.CoreSet(features=features)).ask()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("features", [X, lambda rows: rows])
def test_features_must_be_a_function_of_two(kind, features):
    with pytest.raises(TypeError, match=r"features must be a function of \(model, X\)"):
        kind(features=features)


@pytest.mark.parametrize("blend", [lambda one: one, lambda one: albl.ALBL([one])])
def test_a_learner_with_features_is_saved_and_needs_them_again(blend, tmp_path):
    first = learner(strategy := blend(albl.Badge(features=first_two)))
    run(first, Y, 1, batch=4)
    first.save(path := tmp_path / "saved")
    with pytest.raises(ValueError, match="your own features first_two; pass the same strategy"):
        ActiveLearner.load(path, X)
    with pytest.raises(ValueError, match="saved with the strategy"):
        ActiveLearner.load(path, X, strategy=blend(albl.Badge()))
    others = ActiveLearner.load(path, X, strategy=strategy), pickle.loads(pickle.dumps(first))
    assert [run(one, Y, 2, batch=4) for one in others] == [run(first, Y, 2, batch=4)] * 2
