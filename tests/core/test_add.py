"""A pool that grows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from albl import ActiveLearner, _saving
from albl._data import tiled
from support import blobs, one_per_class, only, run

X, y = blobs(90, classes=3)


def table():
    topics = np.array(["late parcel", "wrong invoice", "broken kettle"])[y]
    return pd.DataFrame(
        {
            "size": np.where(np.arange(90) % 9, X[:, 0], np.nan),
            "shop": pd.Categorical(np.where(np.arange(90) < 60, y % 2, 7)),
            "seen": pd.date_range("2024-01-01", periods=90, freq="7h", tz="Europe/Oslo"),
            "paid": X[:, 1] > 0,
            "text": [f"we write about the {topic} of order {i}" for i, topic in enumerate(topics)],
        }
    )


FORMS = {
    "array": lambda: X,
    "integers": lambda: np.rint(X * 9).astype(np.int16),
    "sparse": lambda: sparse.csr_matrix(X.clip(0)),
    "numbers": lambda: pd.DataFrame(X, columns=list("abcd")),
    "table": table,
}


@pytest.mark.parametrize("strategy", ["auto", "albl"])
@pytest.mark.parametrize("estimator", [None, "svm"])
@pytest.mark.parametrize("form", FORMS)
def test_three_parts_load_as_one(form, estimator, strategy, tmp_path, monkeypatch):
    monkeypatch.setattr(tiled, "_SMALL_CELLS", 0)  # So that each part is a segment of its own.
    whole = FORMS[form]()
    learner = ActiveLearner(whole[:40], strategy=strategy, estimator=estimator, random_state=0)
    run(learner, y, 4, batch=2)
    learner.add(whole[40:65])
    run(learner, y, 3)
    learner.add(whole[65:], only(y[65:], [0, 4]))
    learner.save(tmp_path / "learner")
    loaded = ActiveLearner.load(tmp_path / "learner", whole)
    assert run(learner, y, 8, batch=2) == run(loaded, y, 8, batch=2)
    np.testing.assert_array_equal(learner.predict(), loaded.predict())
    np.testing.assert_allclose(learner.margins(), loaded.margins(), atol=1e-9)


def test_a_memmap_is_not_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(tiled, "_SMALL_CELLS", 100)
    np.save(tmp_path / "pool.npy", X[:60])
    first = np.load(tmp_path / "pool.npy", mmap_mode="r")
    learner = ActiveLearner(first, one_per_class(y[:60]), estimator=LogisticRegression())
    for row in range(60, 70):
        learner.add(X[[row]])
    segments = learner._state.engine.pool.segments()
    assert [segment.size for segment in segments] == [60, 10]
    assert np.shares_memory(segments[0].given, first)
    np.testing.assert_array_equal(learner.predict(), learner.model.predict(X[:70]))


def test_new_words_categories_and_classes_count():
    old = pd.DataFrame(
        {"text": [f"the {w} is lost, case {i}" for i, w in enumerate(["card", "parcel"] * 15)]}
    )
    new = pd.DataFrame({"text": [f"the kettle is lost, case {i}" for i in range(10)]})
    learner = ActiveLearner(old.assign(shop="north"), ["card", "parcel"] * 3 + [None] * 24)
    rows = learner.add(new.assign(shop="south")[["shop", "text"]], ["kettle"] * 3 + [None] * 7)
    assert learner.classes_.tolist() == ["card", "kettle", "parcel"]
    assert set(learner.predict()[rows]) == {"kettle"}
    assert learner.predict(pd.DataFrame({"text": ["my kettle"], "shop": ["south"]})) == ["kettle"]


def test_a_frame_of_numbers_takes_rows_with_gaps_and_arrays():
    frame = FORMS["numbers"]()
    learner = ActiveLearner(frame[:60], only(y[:60], range(20)))
    learner.add(X[60:80])
    learner.add(frame[80:].assign(b=None))
    assert learner.predict().shape == (90,)


@pytest.mark.parametrize(
    ("form", "rows", "labels", "cause"),
    [
        ("array", lambda rows: rows[:, :3], None, "3 features, but the pool has 4"),
        ("array", lambda rows: rows * np.nan, None, "NaN in row 0"),
        ("array", lambda rows: rows[0], None, "two dimensions"),
        ("array", lambda rows: rows, [0, 1], "y has length 2, but X has 30 rows"),
        ("array", lambda rows: rows, ["a"] * 30, "mixed types"),
        ("array", lambda rows: rows, [5] * 30, "not among the classes"),
        ("sparse", lambda rows: rows[:, :2], None, "2 features"),
        ("numbers", lambda rows: rows.assign(b="tall"), None, "column 'b'"),
        ("numbers", lambda rows: rows.assign(b=np.inf), None, "infinity"),
        ("numbers", lambda rows: rows.assign(e=1), None, "column 'e', which the pool lacks"),
        ("table", lambda rows: rows.drop(columns="shop"), None, "lack the column 'shop'"),
        ("table", lambda rows: rows.assign(size="large"), None, "size"),
        ("table", lambda rows: rows.assign(seen="soon"), None, "seen"),
        ("table", lambda rows: rows.to_numpy(), None, "must be a DataFrame"),
    ],
)
def test_wrong_rows_change_nothing(form, rows, labels, cause):
    whole = FORMS[form]()
    learner = ActiveLearner(whole[:60], only(y[:60], range(9)), classes=[0, 1, 2], random_state=0)
    before = _saving.to_bytes(learner._state)
    with pytest.raises(ValueError, match=cause):
        learner.add(rows(whole[60:]), labels)
    assert _saving.to_bytes(learner._state) == before
    assert sorted(learner.ask(99)) == list(range(9, 60))


def test_an_audit_says_which_rows_it_covered():
    learner = ActiveLearner(X[:60], only(y[:60], range(20)), random_state=0)
    early = learner.audit(10)
    learner.add(X[60:])
    late = learner.audit(5)
    learner.tell(early, y[early])
    result = learner.accuracy()
    assert (result.n, result.covered, result.added) == (10, 60, 30)
    assert "first 60 rows, not of the 30 added since" in str(result)
    learner.tell(late, y[late])
    result = learner.accuracy()
    assert (result.n, result.covered, result.added) == (5, 90, 0)
