"""Experiments on tags and on numbers, and the search for the best number."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from albl import Advice, Best, experiments
from albl.experiments import Protocol, RunsFailed, Split, load, queries, run, summary

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 4))
MATRIX = (X[:, :3] + 0.5 * RNG.normal(size=(90, 3)) > 0.3).astype(int)
TAGS = [{name for name, has in zip("abc", line, strict=True) if has} for line in MATRIX]
NUMBERS = 50 + 10 * X[:, 0] - 5 * X[:, 1] + RNG.normal(size=90)
LABELS = {"tags": TAGS, "number": NUMBERS}
TEST, FIRST = np.arange(60, 90), np.arange(20)
GIVEN = Split(range(60), TEST, FIRST)


class InOrder:
    needs_model = False

    def advise(self, pool):
        return Advice(np.flatnonzero(pool.available)[:1])


def short(task, strategies="random", y=None, protocol=(), seeds=1, **options):
    y = LABELS[task] if y is None else y
    rules = Protocol(**{"budget": 4, "batch_size": 2} | dict(protocol))
    sets = {"set": (X[: np.shape(y)[0] if hasattr(y, "shape") else len(y)], y)}
    return run(sets, strategies, task=task, seeds=seeds, protocol=rules, n_jobs=1, **options)


def test_the_scores_of_tags_are_scikit_learns():
    model = OneVsRestClassifier(LogisticRegression())
    more = ["roc_auc", "log_loss", "jaccard_micro", "average_precision"]
    curve = short("tags", InOrder(), None, {"split": GIVEN}, estimator=model, metrics=more)
    model.fit(X[:24], MATRIX[:24])
    truth, predicted, chances = MATRIX[TEST], model.predict(X[TEST]), model.predict_proba(X[TEST])
    expected = {
        "micro_f1": metrics.f1_score(truth, predicted, average="micro"),
        "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
        "hamming_loss": metrics.hamming_loss(truth, predicted),
        "exact_match": metrics.accuracy_score(truth, predicted),
        "roc_auc": metrics.roc_auc_score(truth, chances),
        "log_loss": metrics.log_loss(truth.ravel(), chances.ravel()),
        "jaccard_micro": metrics.jaccard_score(truth, predicted, average="micro"),
        "average_precision": metrics.average_precision_score(truth, chances),
    }
    assert dict(curve.iloc[-1][list(expected)]) == pytest.approx(expected)
    assert summary(curve).equals(summary(curve, "micro_f1"))


def test_the_scores_of_numbers_are_scikit_learns():
    more = {"worst": "neg_max_error"}
    curve = short("number", InOrder(), None, {"split": GIVEN}, estimator=Ridge(), metrics=more)
    pair = NUMBERS[TEST], Ridge().fit(X[:24], NUMBERS[:24]).predict(X[TEST])
    expected = {
        "relative_rmse": metrics.root_mean_squared_error(*pair) / NUMBERS.std(),
        "rmse": metrics.root_mean_squared_error(*pair),
        "mae": metrics.mean_absolute_error(*pair),
        "r2": metrics.r2_score(*pair),
        "worst": -metrics.max_error(*pair),
    }
    assert dict(curve.iloc[-1][list(expected)]) == pytest.approx(expected)
    assert summary(curve).equals(summary(curve, "relative_rmse"))


@pytest.mark.parametrize("estimator", [None, LinearSVC()])
def test_a_tag_that_has_no_label_yet_counts_as_never_predicted(estimator):
    first = np.flatnonzero(MATRIX[:60, 0] == 0)[:12]

    def found(model, X, y):
        assert list(model.classes_) == list("abc")
        return model.predict(X)[:, 0].sum()

    rules = {"split": Split(range(60), TEST, first)}
    start = short("tags", protocol=rules, estimator=estimator, metrics=[found, "roc_auc"]).iloc[0]
    assert start["found"] == 0
    assert 0.5 < start["roc_auc"] <= (0.5 + 1 + 1) / 3


def test_until_there_is_a_model_the_first_label_is_the_prediction():
    rules = {"split": Split(range(60), TEST, [1])}
    tags = short("tags", protocol=rules, metrics=["roc_auc", "jaccard_micro"]).iloc[0]
    assert tags["hamming_loss"] == pytest.approx((MATRIX[TEST] != MATRIX[1]).mean())
    assert tags["roc_auc"] == 0.5
    number = short("number", protocol=rules, metrics="neg_mean_absolute_error").iloc[0]
    assert number["mae"] == pytest.approx(np.abs(NUMBERS[TEST] - NUMBERS[1]).mean())
    assert number["mae"] == pytest.approx(-number["neg_mean_absolute_error"])


def test_every_form_of_tags_gives_one_curve():
    table = pd.DataFrame(MATRIX, columns=list("abc"))
    forms = [TAGS, pd.Series(map(sorted, TAGS)), MATRIX, sparse.csr_array(MATRIX), table]
    first, *others = (short("tags", "uncertain", y)["micro_f1"] for y in forms)
    assert all(map(first.equals, others))


@pytest.mark.parametrize("task", ["tags", "number"])
@pytest.mark.parametrize("count", [0, 1, 5])
def test_first_labels_are_so_many_rows_in_all(task, count):
    curve = short(task, "auto", protocol={"first_labels": count})
    assert set(curve["labels"] - curve["queries"]) == {count}


@pytest.mark.parametrize("task", ["tags", "number"])
def test_noise_gives_other_labels_of_the_set_and_the_store_keeps_them(task, tmp_path):
    rules = {"budget": 60, "batch_size": 60, "label_noise": 0.5}
    curves = short(task, protocol=rules, store=tmp_path)
    log, truth = queries(tmp_path), list(LABELS[task])
    pairs = zip(log["row"], log["label"], strict=True)
    assert 20 < sum(label != truth[row] for row, label in pairs) < 40
    assert all(label in truth for label in log["label"])
    pd.testing.assert_frame_equal(load(tmp_path).drop(columns="key"), curves)
    assert short(task, protocol=rules, store=tmp_path).equals(curves)  # Times too.


def test_an_oracle_may_add_an_error_to_a_number_or_drop_a_tag(tmp_path):
    short("number", protocol={"oracle": lambda rows, truth, rng: truth + 1}, store=tmp_path / "n")
    log = queries(tmp_path / "n")
    assert list(log["label"]) == list(NUMBERS[log["row"]] + 1)

    def forgetful(rows, truth, rng):
        return [None, truth[1] - {"a"}]

    short("tags", InOrder(), None, {"oracle": forgetful, "split": GIVEN}, store=tmp_path / "t")
    assert list(queries(tmp_path / "t")["label"]) == [
        None,
        TAGS[21] - {"a"},
        None,
        TAGS[23] - {"a"},
    ]
    with pytest.raises(RunsFailed, match="'z' is no class or tag"):
        short("tags", protocol={"oracle": lambda rows, truth, rng: [["z"], []]})


@pytest.mark.parametrize("unit", [1e-15, 1, 1e9])
def test_a_lower_error_wins_everywhere_in_any_unit(unit, tmp_path):
    rng = np.random.default_rng(0)
    curves = pd.DataFrame(
        {"dataset": dataset, "strategy": name, "backend": "native", "seed": seed, "seconds": 1.0}
        | {"queries": step, "rmse": unit * (level / step + rng.normal(0, 0.001))}
        for dataset in "abcdefg"
        for name, level in (("random", 8), ("good", 4))
        for seed in range(4)
        for step in (1, 2, 3)
    )
    assert list(experiments.average_ranks(curves, "rmse")["rank"]) == [1, 2]
    assert experiments.average_ranks(curves, "rmse")["strategy"][0] == "good"
    assert experiments.win_tie_loss(curves, "good", "rmse")["wins"].item() == 7
    assert list(experiments.labels_to_reach(curves, "random", "rmse")["queries"][:2]) == [3, 2]
    cell = experiments.latex_table(curves, "rmse").split(r"\mathbf{")[1].partition("}")[0]
    assert float(cell) / unit == pytest.approx(4 * (1 + 1 / 2 + 1 / 3) / 3, abs=0.002)
    for sets, warns in ((["a"], False), (list("abcdefg"), True)):
        some = curves[curves["dataset"].isin(sets)]
        experiments.write_report(some, tmp_path / "report.html", "rmse", baseline="random")
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert "Use good: " in page
        assert ("own units" in page) == warns


@pytest.mark.parametrize(
    ("lowest", "found"), [(False, [0, 1, 1, 2, 3, 3, 3]), (True, [1] * 5 + [2, 2])]
)
def test_a_search_counts_the_best_rows_and_any_of_those_that_tie(lowest, found):
    y = np.full(60, 5.0)  # Its best 5% are three rows.
    y[[0, 1, 3, 4, 5, 6, 7, 8]] = 1, 8, 9, 8, 2, 8, 8, 0
    rules = {"budget": 6, "batch_size": 1, "split": Split(range(60), [60], [0])}
    curves = short("number", [InOrder(), Best(lowest=lowest)], np.append(y, 99), rules)
    curve = curves[curves["strategy"] == "inorder"]
    assert list(3 * curve["best_found"]) == pytest.approx(found)
    assert list(60 * curve["measured"]) == pytest.approx([1, 2, 3, 4, 5, 6, 7])
    assert "rmse" not in curves


@pytest.mark.parametrize("lowest", [False, True])
def test_best_finds_more_than_chance_in_the_whole_set(lowest, tmp_path):
    rules = {"budget": 19, "batch_size": 1, "standardize": True}
    curves = short("number", [Best(lowest=lowest), "random"], None, rules, seeds=2, store=tmp_path)
    assert curves["measured"].max() == 20 / 90
    last = curves.groupby(["strategy", "seed"])["best_found"].last()
    assert last["best"].min() >= 0.8 > last["random"].max()
    assert experiments.average_ranks(curves)["strategy"][0] == "best"

    short("number", "random", None, rules, store=tmp_path)
    assert set(load(tmp_path)["task"]) == {"number", "best low" if lowest else "best high"}


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("number", {"strategies": "psds"}, "psds"),
        ("tags", {"strategies": Best()}, "needs task='number'"),
        ("tags", {"estimator": "svm"}, "svm"),
        ("tags", {"metrics": "accuracy"}, "choose from micro_f1"),
        ("number", {"metrics": "roc_auc"}, "choose from relative_rmse"),
        ("number", {"metrics": {"r2": "explained_variance"}}, "cannot be called 'r2'"),
        ("number", {"metrics": {"error": "rmse"}}, "would count as better"),
        ("number", {"strategies": {"a": Best(), "b": Best(lowest=True)}}, "both the highest"),
        ("number", {"strategies": Best(), "metrics": "rmse"}, "no test set"),
        ("number", {"strategies": Best(), "scoring_estimator": Ridge()}, "no estimator is scored"),
        ("number", {"y": [1.5, np.nan, 2]}, "row 1 has no label"),
        ("number", {"y": [1.5, np.inf, 2]}, "not a finite number"),
        ("number", {"y": ["1", "2"]}, "is not a number"),
        ("number", {"y": [3, 3, 3]}, "the same label"),
        ("tags", {"y": [["a"], None, []]}, "row 1 has no label"),
        ("tags", {"y": ["a;b", "a"]}, "tags are a collection"),
        ("tags", {"y": [["a"], [1]]}, "mixed types"),
        ("classes", {"y": NUMBERS}, "task='number'"),
        ("classes", {"y": TAGS}, "task='tags'"),
        ("classes", {"y": [["a"], ["a", "b"]]}, "task='tags'"),
        ("classes", {"y": sparse.csr_array(MATRIX)}, "task='tags'"),
        ("classes", {"y": MATRIX[:, 0], "metrics": "rmse"}, "choose from accuracy"),
        ("classes", {"y": MATRIX[:, 0], "metrics": {"mae": "f1"}}, "cannot be called 'mae'"),
        ("regression", {"y": NUMBERS}, "task must be"),
    ],
)
def test_mistakes_are_refused_before_any_run(task, options, message):
    with pytest.raises(ValueError, match=message):
        short(task, **options)


def test_a_metric_for_classes_may_have_the_name_of_one_for_tags():
    curve = short("classes", y=MATRIX[:, 0], metrics={"micro_f1": "f1_micro"})
    assert list(curve["micro_f1"]) == pytest.approx(list(curve["accuracy"]))
