import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from albl import ActiveLearner
from albl.cli import main
from support import blobs, one_per_class, only, run

ESTIMATORS = [None, SVC(), LogisticRegression()]


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (["a", None, "nan", np.nan], {0: "a", 2: "nan"}),
        (np.array([-1.0, np.nan, 4.0, np.nan]), {0: -1, 2: 4}),
        ([True, None, np.False_, pd.NA], {0: True, 2: False}),
        (pd.Series([7, None, 9, None], index=[3, 2, 1, 0], dtype="Int64"), {0: 7, 2: 9}),
        (pd.Series(["x", None, "y", None], dtype="category"), {0: "x", 2: "y"}),
        (np.ma.array([5, 6, 7, 8], mask=[0, 1, 0, 1]), {0: 5, 2: 7}),
        (
            pd.DataFrame({"label": [2**62, None, 2**62 + 1, None]}, dtype=object),
            {0: 2**62, 2: 2**62 + 1},
        ),
    ],
)
def test_labels_come_back_as_given(y, expected):
    learner = ActiveLearner([[0.0], [0.1], [5.0], [5.1]], y)
    assert repr(dict(learner.labels)) == repr(expected)
    assert repr(learner.predict().tolist()) == repr([expected[row] for row in (0, 0, 2, 2)])


def test_a_correction_gives_the_model_of_the_corrected_labels():
    X, y = blobs()
    learner = ActiveLearner(X, estimator=SVC())
    learner.tell([9, 5, 4, 3, 2, 7], [0, 0, 0, 1, 0, 1])
    learner.ask()
    learner.tell(5, 1)
    learner.forget(9)
    learner.skip(7)
    fresh = ActiveLearner(X, only(y, [2, 3, 4, 5]), estimator=SVC())
    np.testing.assert_allclose(learner.margins(), fresh.margins(), atol=1e-12)
    assert (learner.skipped.tolist(), len(learner.labels)) == ([7], 4)


def test_members_are_read_only():
    X, y = blobs()
    learner = ActiveLearner(X, one_per_class(y))
    learner.skip(learner.ask(2)[0])
    with pytest.raises(TypeError):
        learner.labels[5] = 1
    assert not learner.pending.flags.writeable
    assert not learner.skipped.flags.writeable
    assert "2 of 120 rows labelled, 1 pending, 1 skipped" in repr(learner)


def test_an_empty_history_has_its_columns():
    history = ActiveLearner(blobs()[0], strategy="albl").history
    assert list(history) == [
        *("row", "label", "new", "expert", "probability", "reward"),
        *("p_random", "p_uncertain", "p_psds", "p_quire"),
    ]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_the_model_stands_alone_and_agrees(estimator, form):
    X, y = blobs(classes=3)
    X = form(X * [1, 3, 0.5, 1])
    learner = ActiveLearner(X, only(y, range(30)), estimator=estimator)
    np.testing.assert_array_equal(learner.model.predict(X), learner.predict())
    np.testing.assert_array_equal(learner.predict(X), learner.predict())
    np.testing.assert_allclose(learner.margins(X), learner.margins(), atol=1e-9)
    assert learner.predict(X[:0]).shape == learner.margins(X[:0]).shape == (0,)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_new_rows_are_matched_by_column_name(estimator):
    X, y = blobs()
    frame = pd.DataFrame(X, columns=list("abcd"))
    learner = ActiveLearner(frame, only(y, range(20)), estimator=estimator)
    for rows in (frame[list("dcba")].assign(extra="text"), X):
        np.testing.assert_allclose(learner.margins(rows), learner.margins(), atol=1e-9)
    with pytest.raises(ValueError, match="lack the column 'c'"):
        learner.predict(frame[["a", "b", "d"]])


@pytest.mark.parametrize(
    "estimator",
    [None, SVC(), make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), SVC())],
)
def test_learns_from_a_table_with_words_and_gaps(estimator):
    y = np.arange(40) % 2
    table = pd.DataFrame({"colour": np.array(["red", "blue"])[y], "size": [1, 2, None, 2, 1] * 8})
    learner = ActiveLearner(table, only(y, range(6)), estimator=estimator, random_state=0)
    run(learner, y, 10)
    for predicted in (learner.predict(), learner.predict(table), learner.model.predict(table)):
        np.testing.assert_array_equal(predicted, y)


@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsClassifier(),
        CalibratedClassifierCV(cv=3),
        LinearDiscriminantAnalysis(),
        GaussianNB(),
    ],
)
def test_an_estimator_that_needs_more_labels_waits_for_them(estimator):
    X, y = blobs(60)
    learner = ActiveLearner(
        X, one_per_class(y), strategy="uncertain", estimator=estimator, random_state=0
    )
    run(learner, y, 20)
    assert learner.history["expert"].iloc[-1] == "uncertain"
    rows = sorted(learner.labels)
    np.testing.assert_array_equal(
        learner.predict(), clone(estimator).fit(X[rows], y[rows]).predict(X)
    )


def test_the_estimator_is_cloned_and_seeded():
    X, y = blobs()
    forest = RandomForestClassifier(5)
    options = {"strategy": "uncertain", "estimator": forest, "random_state": 4}
    assert run(ActiveLearner(X, **options), y, 10) == run(ActiveLearner(X, **options), y, 10)
    assert forest.random_state is None
    assert not hasattr(forest, "classes_")


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_many_classes_with_one_label_each_raise_no_warning(estimator):
    X, y = blobs(90, classes=30)
    learner = ActiveLearner(X, one_per_class(y), strategy="albl", estimator=estimator)
    run(learner, y, 3)
    assert len(learner.model.classes_) == 30


def test_a_sparse_pool_is_not_modified():
    X = sparse.csr_array(([1.0, 2.0, 3.0, 4.0], [1, 0, 1, 1], [0, 2, 4, 4]), (3, 2))
    ActiveLearner(X, [0, 1, None]).ask()
    assert (X.indices.tolist(), X.data.tolist()) == ([1, 0, 1, 1], [1, 2, 3, 4])


def test_numpy_runs_without_the_extension_and_native_never_falls_back():
    program = """
import sys
for variant in ("baseline", "avx2", "avx512"):
    sys.modules[f"albl.backends._core_{variant}"] = None
import albl
assert not {"matplotlib", "flask", "albl.cli", "dask", "tqdm"} & set(sys.modules)
X, y = [[0], [1], [2], [9]], [0, None, None, 1]
print(albl.ActiveLearner(X, y, strategy="uncertain", backend="numpy").ask())
albl.ActiveLearner(X)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "[2]\n"
    assert "compiled core cannot be loaded" in result.stderr


def test_info_names_the_variant_and_threads(capsys, monkeypatch):
    monkeypatch.setenv("ALBL_CPU", "baseline")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert main(["info"]) == 0
    assert {"CPU variant: baseline", "threads: 1"} <= set(capsys.readouterr().out.splitlines())
