"""Pools from other libraries, estimators with needs of their own, and scikit-learn's settings."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from xgboost import XGBClassifier

from albl import ActiveLearner, experiments
from albl.tables.features import make_transformer
from support import blobs, only

X, y = blobs(90, classes=3)
KNOWN = only(y, range(30))
NUMBERS = pd.DataFrame(X, columns=list("abcd"))
TEXTS = [f"{['late parcel', 'wrong bill', 'lost password'][c]} {n % 7}" for n, c in enumerate(y)]
MIXED = NUMBERS.assign(
    colour=["red", "blue", None] * 30, day=pd.date_range("2024-01-01", periods=90), text=TEXTS
)
TABLES = {"polars": pl.from_pandas, "arrow": pa.Table.from_pandas}
SEQUENCES = [list, tuple, np.array, pd.Series, pl.Series, pa.array]


@pytest.mark.parametrize("library", TABLES)
@pytest.mark.parametrize("frame", [NUMBERS, MIXED], ids=["numbers", "mixed"])
@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_tables_are_matched_by_name_and_work_as_pandas_does(library, frame, estimator):
    expected = ActiveLearner(frame, KNOWN, estimator=estimator, random_state=0)
    learner = ActiveLearner(TABLES[library](frame), KNOWN, estimator=estimator, random_state=0)
    reversed_columns = TABLES[library](frame.iloc[:, ::-1])
    assert learner.ask(3).tolist() == expected.ask(3).tolist()
    for one in (learner, expected):
        np.testing.assert_allclose(one.margins(reversed_columns), expected.margins(), atol=1e-4)
    np.testing.assert_array_equal(learner.model.predict(TABLES[library](frame)), expected.predict())
    learner.add(reversed_columns)
    predicted = pickle.loads(pickle.dumps(learner)).predict()
    np.testing.assert_array_equal(predicted[90:], predicted[:90])


def test_a_strategy_sees_a_frame_of_a_numeric_polars_pool():
    class Looking:
        def advise_batch(self, pool, n):
            np.testing.assert_array_equal(pool.X.iloc[[4, 2]], X[[4, 2]])
            return [77]

    assert ActiveLearner(pl.from_pandas(NUMBERS), KNOWN, strategy=Looking()).ask() == [77]


def test_arrow_backed_columns_give_the_same_features():
    frame = MIXED.assign(wait=pd.to_timedelta(range(90), unit="h"))
    backed = pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype)
    backed["day"] = backed["day"].astype("date32[pyarrow]")
    margins = [ActiveLearner(pool, KNOWN, random_state=0).margins() for pool in (frame, backed)]
    np.testing.assert_allclose(*margins)


@pytest.mark.parametrize("sequence", SEQUENCES)
@pytest.mark.parametrize(
    "estimator", [None, make_pipeline(TfidfVectorizer(), SVC(kernel="linear"))]
)
def test_texts(sequence, estimator, tmp_path):
    learner = ActiveLearner(sequence(TEXTS), KNOWN, estimator=estimator, random_state=0)
    np.testing.assert_array_equal(learner.predict(), y)
    assert learner.predict(["my bill is wrong"]) == learner.model.predict(["the bill"]) == [1]
    assert learner.predict([]).shape == (0,)
    assert learner.add(sequence(["a late parcel"])) == [90]
    learner.save(tmp_path / "saved")
    resumed = ActiveLearner.load(tmp_path / "saved", [*TEXTS, "a late parcel"], estimator=estimator)
    assert resumed.ask() == learner.ask()


@pytest.mark.parametrize(
    "pool",
    [TEXTS, pd.Series(TEXTS), np.array(TEXTS), MIXED, pl.from_pandas(MIXED), pa.table(MIXED)],
    ids=lambda pool: type(pool).__module__,
)
def test_an_estimator_gets_its_rows_as_they_were_given(pool):
    seen = set()

    def texts(rows):
        seen.add(type(rows))
        return list(map(str, rows["text"] if np.ndim(pool) == 2 else rows))

    estimator = make_pipeline(FunctionTransformer(texts), TfidfVectorizer(), LogisticRegression())
    learner = ActiveLearner(pool, KNOWN, estimator=estimator)
    seen.clear()
    learner.tell(learner.ask(), 0)
    learner.predict(pool)
    assert seen == {type(pool)}


@pytest.mark.parametrize("names", [["b", "c", "a"], [-1, 5, 1], [0, 2, 1]])
def test_xgboost_takes_any_labels(names):
    labels = np.array(names)[y]
    learner = ActiveLearner(X, estimator=XGBClassifier(n_estimators=5, n_jobs=1), random_state=0)
    for row in range(30):
        learner.tell(row, labels[row])
    expected = XGBClassifier(n_estimators=5, n_jobs=1)
    expected.fit(X[:30], np.unique(labels[:30], return_inverse=True)[1])
    np.testing.assert_allclose(learner.predict_proba(), expected.predict_proba(X))
    for predicted in (learner.predict(), learner.model.predict(X)):
        np.testing.assert_array_equal(predicted, np.sort(names)[expected.predict(X)])


@pytest.mark.parametrize(
    "pool", [MIXED, NUMBERS.mask(np.arange(360).reshape(90, 4) == 201)], ids=["mixed", "one gap"]
)
def test_a_bare_estimator_gets_the_encoded_features(pool):
    learner = ActiveLearner(pool, KNOWN, estimator=LogisticRegression())
    features = make_transformer(pool).fit_transform(pool)
    expected = LogisticRegression().fit(features[:30], y[:30]).predict_proba(features)
    np.testing.assert_allclose(learner.predict_proba(), expected, atol=1e-3)
    np.testing.assert_allclose(
        learner.model.predict_proba(pool), learner.predict_proba(), atol=1e-5
    )


def test_an_estimator_that_takes_the_table_still_gets_it():
    pool = NUMBERS.assign(colour=MIXED["colour"].astype("category"))
    model = ActiveLearner(pool, KNOWN, estimator=HistGradientBoostingClassifier(max_iter=2)).model
    assert model.is_categorical_.tolist() == [False] * 4 + [True]


def test_a_committee_of_a_text_pipeline():
    estimator = make_pipeline(TfidfVectorizer(), LogisticRegression())
    assert len(ActiveLearner(TEXTS, KNOWN, strategy="committee", estimator=estimator).ask(2)) == 2


def test_experiments_take_such_pools():
    sets = {"texts": (TEXTS, y), "polars": (pl.from_pandas(MIXED), y)}
    curves = experiments.run(
        sets, ["random"], seeds=1, protocol=experiments.Protocol(budget=3), n_jobs=1
    )
    assert curves.groupby("dataset")["accuracy"].last().min() > 0.7


@pytest.mark.parametrize(
    "setting",
    [
        {"transform_output": "pandas"},
        {"transform_output": "polars"},
        {"sparse_interface": "sparray"},
    ],
    ids=str,
)
@pytest.mark.parametrize("estimator", [None, "svm", SVC(), LogisticRegression()], ids=str)
@pytest.mark.parametrize("pool", [X, MIXED], ids=["array", "mixed"])
def test_scikit_learns_settings_change_nothing(setting, estimator, pool):
    def run():
        learner = ActiveLearner(pool, KNOWN, estimator=estimator, random_state=0)
        return learner.ask(2).tolist(), learner.model.predict(pool).tolist()

    if not setting.keys() <= sklearn.get_config().keys():
        pytest.skip("this scikit-learn lacks the setting")
    expected = run()
    with sklearn.config_context(**setting):
        assert run() == expected


@pytest.mark.parametrize("types", [("date32[pyarrow]", object), ("M8[s]", "date32[pyarrow]")])
def test_arrow_dates_are_added_like_others(types):
    days = pd.Series(pd.date_range("2024-01-01", periods=30).date)
    old, new = (pd.DataFrame({"day": days.astype(kind)}) for kind in types)
    learner = ActiveLearner(old, [*"a" * 15, *"b" * 15], random_state=0)
    learner.add(new)
    assert learner.predict()[30:].tolist() == learner.predict()[:30].tolist()


def test_the_model_takes_a_frame_whose_one_column_went_to_a_vectorizer():
    frame = pd.DataFrame({"t": ["my parcel is late", "you charged me twice"] * 5})
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    model = ActiveLearner(frame, [*"ab"] * 5, estimator=pipeline).model
    for rows in (frame, list(frame["t"])):
        assert pickle.loads(pickle.dumps(model)).predict(rows).tolist() == [*"ab"] * 5


def test_polars_integers_of_128_bits_are_numbers():
    polars = pytest.importorskip("polars")
    sizes = polars.Series("size", [n << 70 for n in range(20)], polars.Int128)
    frame = sizes.to_frame().with_columns(colour=polars.lit("red"))
    learner = ActiveLearner(frame)
    learner.tell([0, 1, 18, 19], ["small", "small", "large", "large"])
    assert learner.model.predict(frame[[2, 17]]).tolist() == ["small", "large"]
