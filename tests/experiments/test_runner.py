import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from albl import Advice, datasets
from albl.experiments import Protocol, RunsFailed, _replay, run
from albl.experiments._dataset import prepare
from albl.experiments._protocol import split
from albl.experiments._scores import estimates
from experiments.saboteurs import RaisesOnce, Steady


def short(data, strategies="uncertain", *, seeds=1, estimator=None, backend="native", **protocol):
    protocol = Protocol(**{"budget": 6} | protocol)
    options = {"seeds": seeds, "estimator": estimator, "backend": backend}
    return run({"set": data}, strategies, protocol=protocol, n_jobs=1, **options)


@pytest.mark.parametrize("name", ["heart", "vehicle"])
def test_curve_is_that_of_a_plain_loop(name):
    class First:
        def advise(self, pool):
            return Advice(np.flatnonzero(pool.available)[:1])

    X, y = datasets.load(name)
    svm = SVC(gamma="auto")
    curve = short((X, y), First(), seeds=[3], estimator=svm, budget=12, standardize=True)

    rows = split(prepare(name, X, y), Protocol(), 3)
    X = StandardScaler().fit(X[rows.pool]).transform(X)
    order = [*rows.first, *np.setdiff1d(rows.pool, rows.first)]
    assert list(curve["queries"]) == list(range(13))
    for point in curve.itertuples():
        known = np.sort(order[: point.labels])
        truth, predicted = y[rows.test], svm.fit(X[known], y[known]).predict(X[rows.test])
        if point.queries:  # One label of each class leaves ties.
            assert point.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
            assert point.balanced_accuracy == pytest.approx(
                metrics.balanced_accuracy_score(truth, predicted)
            )
            assert point.macro_f1 == pytest.approx(
                metrics.f1_score(truth, predicted, average="macro")
            )


def test_strategies_share_the_pool_and_first_labels_of_a_seed(blobs):
    seen = []

    class Spy(Steady):
        def advise(self, pool):
            seen.append((np.asarray(pool.X).tobytes(), tuple(pool.labeled), tuple(pool.labels)))
            return super().advise(pool)

    short(blobs, {"a": Spy(), "b": Spy()}, seeds=2, budget=1)
    assert seen[0] == seen[1] != seen[2] == seen[3]
    assert sorted(seen[0][2]) == [0, 1]


def test_split_keeps_the_test_set_apart_and_true():
    y = np.arange(60_000) % 3
    rows = split(prepare("set", y[:, None], y), Protocol(label_noise=0.2, budget=0.5), 0)
    assert (len(rows.test), len(rows.pool)) == (10_000, 50_000)
    assert not np.intersect1d(rows.test, rows.pool).size
    assert np.isin(rows.first, rows.pool).all()
    assert sorted(y[rows.first]) == [0, 1, 2]
    assert (rows.answers[rows.first] == y[rows.first]).all()
    assert (rows.answers != y)[rows.pool].mean() == pytest.approx(0.2, abs=0.01)
    assert rows.budget == pytest.approx(25_000, abs=2)


def test_wrong_answers_reach_the_learner_but_not_the_test_set():
    y = np.arange(100) % 2
    data = (y[:, None] + np.linspace(0, 0.1, 100)[:, None], y)
    assert short(data, "random", budget=20)["accuracy"].iloc[-1] == 1
    assert short(data, "random", budget=20, label_noise=0.95)["accuracy"].iloc[-1] == 0


@pytest.mark.parametrize(
    ("protocol", "queries"),
    [
        ({"budget": 10, "batch_size": 4}, [0, 4, 8, 10]),
        ({"budget": 1}, [0, 1]),
        ({"budget": 500, "batch_size": 31}, [0, 31, 62]),
        ({"budget": 0.5, "batch_size": 40}, [0, 31]),
        ({"budget": 3, "first_labels": 0}, [1, 2, 3]),
        ({"budget": 9, "max_pool": 10, "batch_size": 9}, [0, 8]),
    ],
)
def test_steps(blobs, protocol, queries):
    curve = short(blobs, "albl", **protocol)
    assert list(curve["queries"]) == queries
    assert curve["accuracy"].between(0, 1).all()


def test_blends_report_their_experts_probabilities(blobs):
    curves = short(blobs, ["albl", "random"]).set_index(["strategy", "queries"]).filter(like="p_")
    assert set(curves) == {"p_random", "p_uncertain", "p_quire", "p_psds"}
    assert curves.loc["albl"].loc[1:].sum(axis=1).to_numpy() == pytest.approx(1)
    assert curves.loc["random"].isna().all(axis=None)


def test_an_unseeded_estimator_gives_the_same_curves_twice(blobs):
    trees = ExtraTreesClassifier(n_estimators=3)
    first, second = (short(blobs, estimator=trees)["macro_f1"] for _ in range(2))
    assert first.equals(second)
    assert trees.random_state is None


def test_kinds_of_features_and_labels_give_one_curve(blobs):
    X, y = blobs
    shuffled = pd.DataFrame(X, index=np.arange(80)[::-1])
    kinds = [(X, y), (sparse.coo_array(X), y == 1), (shuffled, ["ab"[code] for code in y])]
    first, *others = (short(data, estimator=SVC(gamma=0.3))["accuracy"] for data in kinds)
    assert all(map(first.equals, others))


def test_a_large_pool_is_not_copied_and_its_test_rows_are_never_asked_for(blobs, monkeypatch):
    monkeypatch.setattr(_replay, "_COPY_ROWS", 10)
    X, y = blobs
    test = split(prepare("set", X, y), Protocol(), 0).test

    class Checks(Steady):
        def advise(self, pool):
            assert np.shares_memory(pool.X, X)
            assert not pool.available[test].any()
            return super().advise(pool)

    assert short(blobs, Checks(), budget=80, batch_size=20)["queries"].iloc[-1] == 62


def test_a_failed_run_is_named_and_the_others_are_kept(blobs, tmp_path):
    (tmp_path / "armed").touch()
    with pytest.raises(RunsFailed, match="mine on set, seed 0: RuntimeError: struck") as raised:
        short(blobs, {"random": "random", "mine": RaisesOnce(tmp_path / "armed")}, seeds=2)
    kept = raised.value.curves[["strategy", "seed"]].drop_duplicates()
    assert kept.to_numpy().tolist() == [["random", 0], ["random", 1], ["mine", 1]]
    assert "in strike" in raised.value.failures["traceback"].item()


def test_estimates_by_hand():
    history = pd.DataFrame(
        {"row": [2, 0, 3], "new": [True, False, True], "probability": [0.5, 0.1, 0.25]}
    )
    answers, predicted = np.array([0, 1, 1, 0, 0, 1]), np.array([0, 1, 1, 1, 0, 1])
    one, two = estimates(history, np.array([0, 1]), answers, {1: predicted, 2: predicted}, 2)
    assert one == pytest.approx([2 / 6, np.log2(3) - 2 / 3, 1])
    assert two == pytest.approx([(2 + 10 + 0) / (6 * 3), 1, 3 / 4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": "margins"}, "margins"),
        ({"strategies": []}, "at least one"),
        ({"strategies": [Steady(), Steady()]}, "two strategies are called 'steady'"),
        ({"backend": "gpu"}, "gpu"),
        ({"seeds": 0}, "number of runs"),
        ({"seeds": [-1]}, "a seed"),
        ({"budget": 0}, "budget"),
        ({"budget": 2.5}, "budget"),
        ({"batch_size": 0}, "batch_size"),
        ({"label_noise": 20}, "label_noise"),
        ({"test_share": 1}, "test_share"),
        ({"first_labels": 80}, "no row to ask for"),
    ],
)
def test_bad_settings_are_refused_before_any_run(blobs, options, message):
    with pytest.raises(ValueError, match=message):
        short(blobs, **options)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [np.inf]], [0, 1], "row 1, column 0"),
        (sparse.csr_array([[0, 0], [0, np.nan]]), [0, 1], "row 1, column 1"),
        ([0, 1], [0, 1], "rows by columns"),
        ([["a"], ["b"]], [0, 1], "must be numbers"),
        ([[0], [1]], [0], "2 rows need 2 labels"),
        ([[0], [1]], [0, None], "row 1 has no label"),
        ([[0], [1]], [0, "a"], "mix text and numbers"),
        ([[0], [1]], [0, 0.5], "one is 0.5"),
        ([[0], [1]], np.array([0, 1], "M8[D]"), "not datetime64"),
        ([[0], [1]], [7, 7], "two classes"),
    ],
)
def test_bad_data_is_named(X, y, message):
    with pytest.raises(ValueError, match=f"data set 'set': .*{message}"):
        short((X, y))
