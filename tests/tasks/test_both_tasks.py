"""What tags and numbers share with classes: every pool, strategy and estimator, and saving."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multioutput import ClassifierChain
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import LinearSVC

from albl import ALBL, ActiveLearner, Auto, Best, Find, FixedComb
from albl._models.default import plan
from embedding_support import pictures, topic_texts
from support import error, f1, measured, only, run, tagged

POOLS = {"tags": tagged(), "number": measured()}
STORED = Path(__file__).parents[1] / "fixtures" / "tasks-format-3"
both = pytest.mark.parametrize("task", POOLS)


def misfit(task, predicted, y):
    return 1 - f1(predicted, y) if task == "tags" else error(predicted, y)


def learner_of(task, X=None, **options):
    return ActiveLearner(POOLS[task][0] if X is None else X, task=task, random_state=0, **options)


@both
@pytest.mark.parametrize(
    "strategy",
    ["auto", "random", "uncertain", "quire", "albl", "albl-train", "coverage", "coreset"],
)
def test_both_backends_ask_the_same_rows_and_learn(task, strategy):
    y = POOLS[task][1]
    native, twin = (learner_of(task, strategy=strategy, backend=b) for b in ("native", "numpy"))
    assert run(native, y, 15, batch=4) == run(twin, y, 15, batch=4)
    assert misfit(task, native.predict(), y) < 0.4


@both
def test_the_default_needs_fewer_labels_than_random(task):
    def mean_misfit(strategy):
        (X, y), found = POOLS[task], []
        for seed in range(4):
            learner = ActiveLearner(X, task=task, strategy=strategy, random_state=seed)
            run(learner, y, 12, batch=5)
            found.append(misfit(task, learner.predict(), y))
        return np.mean(found)

    assert mean_misfit("auto") < 0.85 * mean_misfit("random")


@both
@pytest.mark.parametrize(
    ("strategy", "name"),
    [
        *((name, name) for name in ("psds", "entropy", "least-confident", "badge", "committee")),
        ("comb", "comb"),
        (Find("a"), "find"),
        (ALBL(["uncertain", "psds"]), "psds"),
        (Auto(["doubt", "entropy"]), "entropy"),
        (FixedComb(["random", "badge"]), "badge"),
    ],
)
def test_a_strategy_for_classes_refuses_by_name(task, strategy, name):
    with pytest.raises(ValueError, match=f"'{name}' needs task='classes', and not task='{task}'"):
        learner_of(task, strategy=strategy)


def test_what_does_not_suit_the_task_is_refused():
    X, y = POOLS["number"]
    with pytest.raises(ValueError, match="'best' needs task='number'"):
        ActiveLearner(X, strategy=Best())
    with pytest.raises(ValueError, match="choose from classes, tags, number"):
        ActiveLearner(X, task="regression")
    with pytest.raises(ValueError, match="'svm' is for classes"):
        learner_of("tags", estimator="svm")
    with pytest.raises(TypeError, match="task='number'"):
        ActiveLearner(X, estimator=Ridge())
    with pytest.raises(TypeError, match="must be a scikit-learn regressor"):
        learner_of("number", estimator=LogisticRegression())
    with pytest.raises(ValueError, match="task='number'"):
        ActiveLearner(X, y)
    for labels in (POOLS["tags"][1], [["a", "b"]] * len(X), X[:, :3] > 0):
        with pytest.raises(ValueError, match="task='tags'"):
            ActiveLearner(X, labels)
    assert len(ActiveLearner(X, y.round()).classes_) < 12


def _table(X):
    words = np.where(X[:, :3] > 0.4, ["red apple", "blue sky", "green leaf"], "plain old")
    texts = [f"{' and '.join(line)} number {at}" for at, line in enumerate(words)]
    return pd.DataFrame(X).add_prefix("x").assign(text=texts, kind=np.where(X[:, 4] > 0, "p", "q"))


FORMS = {
    "sparse": sparse.csr_array,
    "wide and sparse": lambda X: sparse.hstack([X, sparse.eye(len(X), 600) / 100], "csr"),
    "table": _table,
    "vectors": lambda X: pd.DataFrame({"vector": list(X)}),
    "half precision": lambda X: X.astype(np.float16),
}


@both
@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_pool_gives_a_model_that_stands_alone(task, form):
    X, y = FORMS[form](POOLS[task][0]), POOLS[task][1]
    learner = learner_of(task, X)
    run(learner, y, 10, batch=10)
    predicted = learner.predict()
    assert misfit(task, predicted, y) < 0.45
    model = pickle.loads(pickle.dumps(learner.model))
    if task == "tags":
        assert [frozenset(model.classes_[line > 0]) for line in model.predict(X)] == list(predicted)
        np.testing.assert_allclose(model.predict_proba(X), learner.predict_proba(), atol=1e-5)
    else:
        np.testing.assert_allclose(model.predict(X), predicted, atol=1e-4)
        np.testing.assert_allclose(model.predict_interval(X), learner.predict_interval(), atol=1e-4)


@both
def test_a_pool_on_disk_asks_as_one_in_memory(task, tmp_path):
    X, y = POOLS[task]
    np.save(tmp_path / "X.npy", X)
    on_disk = learner_of(task, np.load(tmp_path / "X.npy", mmap_mode="r"))
    assert run(on_disk, y, 5, batch=4) == run(learner_of(task), y, 5, batch=4)


@both
@pytest.mark.parametrize("kind", ["texts", "images"])
def test_embedded_rows(task, kind, stand_in, tmp_path):
    rows, topics = topic_texts(90) if kind == "texts" else pictures(tmp_path, 90)
    codes = np.unique(topics, return_inverse=True)[1]
    y = 2.0**codes if task == "number" else np.array([{0, 1}, {1}, set()])[codes]
    learner = learner_of(task, rows, embed=True)
    run(learner, y, 6, batch=5)
    assert misfit(task, learner.predict(), y) < 0.25


@pytest.mark.parametrize(
    ("task", "estimator"),
    [
        ("tags", LogisticRegression(C=10)),
        ("tags", LinearSVC()),
        ("tags", RandomForestClassifier(20)),
        ("tags", KNeighborsClassifier()),
        ("tags", ClassifierChain(LogisticRegression(C=10))),
        ("number", Ridge()),
        ("number", RandomForestRegressor(20)),
        ("number", KNeighborsRegressor()),
        ("number", GaussianProcessRegressor(normalize_y=True)),
    ],
)
@pytest.mark.parametrize("strategy", ["auto", "albl"])
def test_an_estimator_of_the_users(task, estimator, strategy):
    X, y = POOLS[task]
    learner = learner_of(task, estimator=estimator, strategy=strategy)
    run(learner, y, 8), run(learner, y, 5, batch=14)
    assert misfit(task, learner.predict(), y) < (0.3 if task == "tags" else 0.65)
    assert len(learner.suspects(3)) == 3
    if task == "tags":
        assert learner.model.classes_.tolist() == ["a", "b", "c"]
        assert learner.model.predict(X).sum(axis=1).tolist() == list(map(len, learner.predict()))
    else:
        np.testing.assert_allclose(learner.model.predict(X), learner.predict())
        low, high = learner.predict_interval(POOLS["number"][0][::-1] * 1.01)
        assert 0.8 < np.mean((low <= y[::-1]) & (y[::-1] <= high)) <= 1


@both
def test_there_is_a_model_once_two_labels_differ(task):
    learner, (same, other) = learner_of(task), ([{"a"}, set()] if task == "tags" else [1.5, 2])
    learner.tell([0, 1], [same, same])
    with pytest.raises(NotFittedError, match=r"two .*different"):
        learner.predict()
    assert len(learner.ask(3)) == 3
    assert not learner.stopping_advice()
    learner.tell(2, other)
    assert len(learner.predict()) == 300
    assert len(learner.predict(POOLS[task][0][:0])) == 0
    learner.forget(2)
    with pytest.raises(NotFittedError):
        learner.predict()


def worked_on(task, **options):
    (X, y), learner = POOLS[task], learner_of(task, POOLS[task][0][:250], **options)
    run(learner, y, 6, batch=5)
    learner.skip(learner.ask())
    learner.tell(rows := learner.audit(20), y[rows])
    learner.add(X[250:], only(y[250:], range(5)))
    learner.ask(2)
    return learner


@pytest.mark.parametrize(
    ("task", "strategy"),
    [("tags", "auto"), ("tags", "albl"), ("number", "auto"), ("number", Best(lowest=True))],
)
def test_a_loaded_learner_goes_on_as_the_saved_one(task, strategy, tmp_path):
    (X, y), learner = POOLS[task], worked_on(task, strategy=strategy)
    learner.save(tmp_path / "saved")
    loaded = ActiveLearner.load(tmp_path / "saved", X, strategy=strategy)
    assert (loaded.labels, loaded.accuracy()) == (learner.labels, learner.accuracy())
    assert loaded.accuracy().by_class == learner.accuracy().by_class
    assert run(loaded, y, 4, batch=2) == run(learner, y, 4, batch=2)


@both
def test_what_format_3_stored_opens(task):
    X, y = POOLS[task]
    learner = ActiveLearner.load(STORED / f"{task}.gz", X)
    assert learner.labels == {row: y[row] for row in learner.labels}
    assert (len(learner.labels), len(learner.pending), learner.accuracy().n) == (55, 2, 20)
    model, expected = pickle.loads(gzip.decompress((STORED / f"{task}.pickle.gz").read_bytes()))
    for method, values in expected.items():
        np.testing.assert_allclose(getattr(model[-1], method)(X[:20]), values, atol=1e-5)


@both
def test_the_reward_of_albl_train_is_the_tasks_own_score(task):
    (X, y), learner = POOLS[task], learner_of(task, strategy="albl-train")
    rows = run(learner, y, 25)
    predicted, given = learner.predict(X[rows]), y[rows]
    if task == "tags":
        pairs = zip(predicted, given, strict=True)
        each = [2 * len(a & b) / (len(a) + len(b)) if a | b else 1 for a, b in pairs]
    else:
        each = 1 - ((predicted - given) / given.std()) ** 2
    assert learner.history["reward"].iloc[-1] == pytest.approx(np.mean(each))


@both
def test_past_the_most_centres_every_label_still_counts(task, monkeypatch):
    monkeypatch.setattr(plan, "MOST_CENTRES", 100)
    monkeypatch.setattr(plan, "LATEST_FOR_VARIANCE", 20)
    (X, y), found = POOLS[task], []
    for count in (100, 101, 200):
        learner = ActiveLearner(X, only(y, range(count)), task=task, random_state=0)
        found.append(misfit(task, learner.predict(X[200:]), y[200:]))
    assert found[1] < 1.3 * found[0]
    assert found[2] < found[0]
    assert len(run(learner, y, 2, batch=3)) == 6
    assert learner.suspects(1) < 300
    if task == "number":
        low, high = learner.predict_interval(X[200:])
        assert 0.8 < np.mean((low <= y[200:]) & (y[200:] <= high)) < 0.99


@both
@pytest.mark.parametrize("strategy", ["uncertain", "quire", "albl"])
def test_a_pool_too_large_to_scan_is_served_by_the_shortlist(task, strategy):
    X, y = tagged(100_000) if task == "tags" else measured(100_000)
    learner = ActiveLearner(X, only(y, range(30)), task=task, strategy=strategy, random_state=0)
    margins, rows = learner.margins(), learner.ask(5)
    assert len(set(rows.tolist())) == 5
    assert strategy != "uncertain" or margins[rows].max() < np.quantile(margins, 0.02)


@both
def test_advice_to_stop_comes_once_predictions_have_settled(task):
    X, y = tagged(400) if task == "tags" else measured(400, noise=0.02)
    learner = learner_of(task, X)
    run(learner, y, 4, batch=10)
    assert "still moving" in learner.stopping_advice().reason
    while not (advice := learner.stopping_advice()):
        run(learner, y, 1, batch=10)
    assert "settled" in advice.reason
    assert misfit(task, learner.predict(), y) < 0.06
