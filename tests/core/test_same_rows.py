"""With one seed, the rows asked for depend on nothing but the data."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC

from albl import ALBL, PSDS, ActiveLearner, datasets
from support import BACKENDS, blobs, one_per_class, run, scaled


@pytest.mark.parametrize("name", datasets.NAMES)
@pytest.mark.parametrize(("strategy", "estimator"), [("albl", SVC(gamma="auto")), ("auto", None)])
def test_backend_threads_and_saving_change_nothing(name, strategy, estimator, tmp_path):
    X, y = scaled(name)
    options = {"strategy": strategy, "estimator": estimator, "random_state": 3}
    expected = run(ActiveLearner(X, n_jobs=1, **options), y, 100)
    assert run(ActiveLearner(X, backend="numpy", **options), y, 100) == expected

    learner = ActiveLearner(X, n_jobs=3, **options)
    first_half = run(learner, y, 50)
    learner.save(tmp_path / "half")
    resumed = ActiveLearner.load(tmp_path / "half", X, estimator=estimator, n_jobs=2)
    assert first_half + run(resumed, y, 50) == expected


@pytest.mark.parametrize("as_sparse", [False, True])
def test_tiles_threads_and_the_memory_limit_change_nothing(as_sparse):
    X, y = blobs(70_000, classes=3)
    X = sparse.csr_array(X.clip(0)) if as_sparse else X.astype(np.float32)
    strategy = ALBL(["uncertain", "quire", PSDS(sample_size=100)])
    asked = [
        run(
            ActiveLearner(X, one_per_class(y), strategy=strategy, random_state=0, **options),
            y,
            4,
            22,
        )
        for options in (
            {"n_jobs": 1},
            {"n_jobs": 3, "memory_limit": 12_000_000},
            {"memory_limit": 0},
            {"backend": "numpy", "memory_limit": 9e6},
        )
    ]
    assert asked == [asked[0]] * 4


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_memmap_and_its_block_stay_out_of_memory(backend, tmp_path):
    rng = np.random.default_rng(0)
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (400_000, 64))
    rng.random(out=X, dtype=np.float32)
    tracemalloc.start()
    learner = ActiveLearner(X, strategy="quire", estimator=SVC(), backend=backend, memory_limit=2e7)
    learner.tell(range(128), X[:128, 0] > 0.5)
    learner.ask()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.7 * X.nbytes  # The whole block would be at least as large as X.


def test_a_large_batch_keeps_few_columns_and_gets_the_same_rows():
    (X, y), peaks, asked = blobs(400_000, 2), [], []
    for batch in (499, 500):
        tracemalloc.start()
        learner = ActiveLearner(X, strategy="uncertain", estimator=SVC(), random_state=0)
        learner.tell(range(640), y[:640])
        first = learner.ask(batch)[:499]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        learner.tell(first[:5], y[first[:5]])
        asked.append([*first, *learner.ask(3)])
    assert peaks[0] > 2 * 640 * len(X) > 2 * peaks[1]
    assert asked[0] == asked[1]


def test_many_classes_need_no_array_of_rows_by_pairs():
    rows, classes = 30_000, 60
    X, y = blobs(rows, classes)
    tracemalloc.start()
    learner = ActiveLearner(X, one_per_class(y), strategy="uncertain", estimator=SVC())
    learner.ask()
    learner.predict()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * classes * (classes - 1) // 2  # A byte for each.
