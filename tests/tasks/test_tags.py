"""Several tags a row."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_score, recall_score

from albl import ActiveLearner, Classifier
from albl._state.accuracy import MEASURES
from embedding_support import SYNONYMS
from support import f1, only, run, tagged

X, y = tagged(600)
NAMES = ["a", "b", "c"]


def matrix(labels):
    return np.array([[name in label for name in NAMES] for label in labels])


def learner_of(labels=None, **options):
    return ActiveLearner(X, labels, task="tags", random_state=0, **options)


def test_a_label_is_any_collection_of_names():
    learner = learner_of()
    learner.tell([0, 1, 2, 3], [["a", "b"], ("b", "b"), set(), np.array(["c", "a"])])
    learner.tell(4, {"a", "d"})
    learner.tell(5, [])
    learner.tell(np.int64(6), [["b"]])
    learner.tell([7, 8], pd.Series([["a", "b"], ["c", "d"]]))
    expected = ["ab", "b", "", "ac", "ad", "", "b", "ab", "cd"]
    assert list(learner.labels.values()) == list(map(frozenset, expected))
    assert {type(tag) for label in learner.labels.values() for tag in label} == {str}
    assert learner.classes_.tolist() == list("abcd")
    assert {type(label) for label in learner.predict()} == {frozenset}


def test_an_indicator_matrix_is_read_by_its_columns():
    has, known = matrix(y), dict(enumerate(y))
    assert learner_of(pd.DataFrame(has, columns=NAMES)).labels == known
    assert learner_of(sparse.csr_array(has), classes=NAMES).labels == known
    assert learner_of(has.astype(int)).classes_.tolist() == [0, 1, 2]
    assert learner_of(pa.table(dict(zip(NAMES, has.T, strict=True)))).labels == known
    with pytest.raises(ValueError, match="or sort classes="):
        learner_of(has, classes=NAMES[::-1])
    partly = np.where(np.arange(600)[:, None] < 9, has, np.nan)
    assert list(learner_of(partly).labels) == list(range(9))
    partly[3, 1] = np.nan
    with pytest.raises(ValueError, match="line 3 of y lacks some"):
        learner_of(partly)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a;b"], "collection, such as"),
        ("a", "a collection of tags for each row"),
        ([None], "missing label"),
        ([["a", ""]], "is not empty"),
        ([["a", None]], "a string or an integer"),
        ([["a", 1]], "mixed types"),
        ([[0, 1, 1]], "line of an indicator matrix"),
        ([[0, 1], [1, 0]], "line of an indicator matrix"),
        ([[True, False]], "line of an indicator matrix"),
        (np.array([[2, 5]]), "only 0 and 1"),
        ([{"a": True}], "collection"),
        ([["a"], ["b"]], "labels has length 2"),
    ],
)
def test_what_is_no_set_of_tags_is_refused(labels, message):
    learner = learner_of()
    with pytest.raises((TypeError, ValueError), match=message):
        learner.tell([0], labels)
    assert not learner.labels


def test_declared_tags_are_the_only_ones_and_keep_the_advice_from_stopping():
    learner = learner_of(only(y, range(300)), classes=[*NAMES, "d"])
    with pytest.raises(ValueError, match="'e' is not among"):
        learner.tell(400, ["a", "e"])
    assert "No row has the label d" in learner.stopping_advice().reason.replace("'", "")


def test_a_single_tag_is_learnt():
    single = np.array([label & {"a"} for label in y])
    for estimator in (None, LogisticRegression()):
        run(learner := learner_of(classes=["a"], estimator=estimator), single, 10, batch=5)
        assert f1(learner.predict(), single) > 0.9
        assert learner.predict_proba().shape == (600, 1)


def test_a_tag_that_every_row_has_does_not_stop_an_estimator():
    labels = np.array([label | {"all"} for label in y])
    learner = learner_of(only(labels, range(60)), estimator=LogisticRegression())
    assert all("all" in label for label in learner.predict())


def test_the_chances_are_calibrated():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(3000, 5))
    chances = 1 / (1 + np.exp(-3 * rows[:, :3] + [0, 2, 5]))
    has = rng.random(chances.shape) < chances
    learner = ActiveLearner(rows, task="tags", random_state=0)
    run(learner, has, 20, batch=10)
    said = learner.predict_proba()
    np.testing.assert_allclose(said.mean(axis=0), chances.mean(axis=0), atol=0.04)
    for low in np.arange(0, 1, 0.2):
        among = (low < said) & (said <= low + 0.2)
        assert abs(said[among].mean() - chances[among].mean()) < 0.1


def test_the_cut_suits_f1_where_tags_are_hard_to_tell():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2000, 4))
    has = rng.random((2000, 4)) < 0.45 / (1 + np.exp(-2 * rows))
    model = Classifier().fit(rows[:500], has[:500])
    assert f1_score(has[500:], model.predict(rows[500:]), average="micro") > 0.42
    assert f1_score(has[500:], model.predict_proba(rows[500:]) > 0.5, average="micro") < 0.3


def test_a_wrong_tag_is_suspected():
    labels, clear = y.copy(), np.flatnonzero((X[:200, 0] > 1.3) & (X[:200, 1] < -0.5))
    labels[clear[0]], labels[clear[1]] = y[clear[0]] - {"a"}, y[clear[1]] | {"b"}
    assert set(learner_of(only(labels, range(200))).suspects(2)) == set(clear[:2])


def test_tags_are_renamed_and_merged_in_audits_too():
    learner = learner_of(only(y, range(80)))
    learner.tell(rows := learner.audit(50), y[rows])
    before = learner.accuracy()
    learner.rename({"a": "z"})
    assert learner.accuracy() == before
    assert learner.accuracy().by_class[-1].share == before.by_class[0].share
    learner.rename({"b": "z"})
    assert learner.classes_.tolist() == ["c", "z"]
    assert all(("z" in label) == bool(y[row] & {"a", "b"}) for row, label in learner.labels.items())


def test_an_audit_gives_f1_and_each_tags_precision_recall_and_share():
    learner = learner_of(only(y, range(25)))
    said = matrix(learner.predict()[rows := learner.audit(100)])
    learner.tell(rows, y[rows])
    found, has = learner.accuracy(), matrix(y[rows])
    assert found.estimate == pytest.approx(f1_score(has, said, average="micro"))
    assert str(found).startswith(f"F1 {found.estimate:.2f} (95% interval")
    for score, name in (precision_score, "precision"), (recall_score, "recall"):
        own = [getattr(one, name).estimate for one in found.by_class]
        assert own == pytest.approx(score(has, said, average=None))
    for one, share in zip(found.by_class, matrix(y).mean(axis=0), strict=True):
        assert one.share.low < share < one.share.high < one.share.low + 0.2


@pytest.mark.parametrize("wrong", [0.01, 0.3])
def test_the_interval_of_f1_holds_when_a_rows_tags_err_together(wrong):
    rng = np.random.default_rng(0)
    given = np.array([frozenset(range(size)) for size in rng.integers(6, size=5000)])
    said = np.where(rng.random(5000) < wrong, frozenset({9}), given)
    audits = (MEASURES["tags"][1](given[at], said[at]) for at in rng.integers(5000, size=(600, 60)))
    truth = f1(said, given)
    assert 0.93 < np.mean([low <= truth <= high for _, low, high in audits]) < 0.995


def test_descriptions_give_a_first_model_and_further_tags_may_follow(stand_in):
    rng = np.random.default_rng(0)
    labels = np.array(
        [frozenset(rng.choice(list(SYNONYMS), 1 + at % 2).tolist()) for at in range(200)]
    )
    texts = [
        " ".join(w for tag in sorted(one) for w in rng.choice(SYNONYMS[tag], 2)) for one in labels
    ]
    learner = ActiveLearner(texts, task="tags", classes=list(SYNONYMS), embed=True, random_state=0)
    assert f1(learner.predict(), labels) > 0.8
    run(learner, labels, 4, batch=5)
    assert f1(learner.predict(), labels) > 0.95


def test_quire_takes_the_worst_answer_for_every_tag():
    learner = ActiveLearner(X[:80], only(y[:80], range(20)), task="tags", strategy="quire")
    rows = X[:80] * np.sqrt(learner._state.engine.trainer.metric.weights)
    kernel = np.exp(-np.square(rows[:, None] - rows).sum(axis=2)) + np.eye(80)

    def worst(row):
        some = [*range(20), row]
        inverse = np.linalg.inv(kernel[np.ix_(some, some)])
        answers = ([*(2 * column - 1), sign] for column in matrix(y[:20]).T for sign in (-1, 1))
        return np.reshape([one @ inverse @ one for one in answers], (3, 2)).max(axis=1).sum()

    assert learner.ask().tolist() == [min(range(20, 80), key=worst)]
