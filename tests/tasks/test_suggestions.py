"""Cheap labels, which are trusted as far as they prove right."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from albl import ActiveLearner, Best, Find
from albl._models.default import plan
from albl._models.guesses import Beliefs, Products
from embedding_support import topic_texts
from support import blobs, error, f1, measured, only, run, tagged

X, y = blobs(900, classes=12, features=10)
(X, NEW), (y, NEW_Y) = np.split(X, [600]), np.split(y, [600])
EVERY = range(600)
STORED = Path(__file__).parents[1] / "fixtures" / "tasks-format-3"


def noisy(labels, share, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(len(labels)) < share, rng.permutation(labels), labels)


def learner_of(*sources, rows=X, seed=0, **options):
    learner = ActiveLearner(rows, random_state=seed, **options)
    for number, labels in enumerate(sources):
        learner.suggest(range(len(labels)), labels, source=f"s{number}")
    return learner


def accuracy(*sources, labels=20):
    """Return that on the pool and on new rows, as the mean of some runs."""
    found = []
    for seed in range(6):
        run(learner := learner_of(*sources, seed=seed), y, labels // 5, batch=5)
        found.append([np.mean(learner.predict() == y), learner.model.score(NEW, NEW_Y)])
    return np.mean(found, axis=0)


def test_suggestions_give_a_model_and_are_no_answers():
    learner = learner_of(suggested := noisy(y, 0.3))
    assert np.mean(learner.predict() == y) >= np.mean(suggested == y)
    assert learner.predict_proba().shape == (600, 12)
    assert not learner.labels
    assert not learner.stopping_advice()
    assert (len(learner.audit(10)), len(learner.ask(590))) == (10, 590)


def test_a_noisy_source_helps_the_pool_and_new_rows():
    with_it, without = accuracy(noisy(y, 0.3)), accuracy()
    assert with_it[0] > max(without[0], 0.73) + 0.05
    assert with_it[1] > without[1] + 0.03


def test_a_useless_source_fades_out():
    assert (accuracy(noisy(y, 1), labels=40) > accuracy(labels=40) - 0.025).all()
    run(learner := learner_of(noisy(y, 1), noisy(y, 0.2, seed=1)), y, 8, batch=5)
    useless, useful = learner.sources["trust"]
    assert useless < 0.1 < 0.5 < useful


def test_what_a_source_confuses_is_learnt():
    rows = np.random.default_rng(0).normal(size=(600, 4))  # They say nothing.
    run(learner := learner_of((y + 1) % 12, rows=rows), y, 10, batch=5)
    assert np.mean(learner.predict() == y) > 0.97


def test_a_class_that_a_source_misnames_is_found():
    assert accuracy(np.where(y % 3 == 0, y + 1, y), labels=40)[0] > 0.93


def test_a_source_may_cover_a_few_rows():
    some = only(y, range(0, 600, 5))
    assert np.mean(learner_of(some).predict()[1::5] == y[1::5]) > 0.8
    assert learner_of(some).sources["rows"].tolist() == [120]


def test_rules_that_name_one_class_leave_the_other_rows_to_the_other():
    texts, topics = topic_texts(300)
    rule = ["food" if "soup" in text or "cake" in text else None for text in texts]
    with pytest.raises(NotFittedError):
        learner_of(rule, rows=texts).predict()
    predicted = learner_of(rule, rows=texts, classes=["food", "other"]).predict()
    assert (predicted[np.equal(rule, "food")] == "food").all()
    assert np.mean(predicted[topics != "food"] == "other") > 0.95


def test_the_chances_of_new_rows_allow_for_their_lack_of_suggestions():
    run(learner := learner_of(y, rows=X[:, :3]), y, 20, batch=5)
    assert learner.predict_proba().max(axis=1).mean() > 0.9
    chances, right = learner.predict_proba(NEW[:, :3]), learner.model.score(NEW[:, :3], NEW_Y)
    assert abs(chances.max(axis=1).mean() - right) < 0.12
    np.testing.assert_allclose(learner.model.predict_proba(NEW[:, :3]), chances, atol=1e-6)


def test_sources_tells_how_each_has_done():
    assert list(learner_of().sources.columns) == list(learner_of(y).sources.columns)
    learner = learner_of(suggested := noisy(y, 0.4), only(y, range(50)))
    asked = run(learner, y, 20)
    learner.tell(audited := learner.audit(40), y[audited])
    line, agrees = learner.sources.loc["s0"], suggested == y
    assert line[["rows", "labelled", "audited"]].tolist() == [600, 60, 40]
    assert line["agreement"] == pytest.approx(agrees[[*asked, *audited]].mean())
    assert line["audit_agreement"] == pytest.approx(agrees[audited].mean())
    assert learner.sources.loc["s1", "labelled"] == sum(row < 50 for row in learner.labels)


def test_suggestions_change_and_are_withdrawn():
    learner, plain = (ActiveLearner(X, only(y, range(30)), random_state=0) for _ in range(2))
    learner.suggest(EVERY, noisy(y, 1))
    learner.suggest(range(100, 600), y[100:])
    learner.suggest(range(100), [None, np.nan] * 50)
    learner.suggest(3, 3)
    assert learner.sources["rows"].to_dict() == {"suggested": 501}
    learner.suggest(EVERY, None)
    assert learner.sources.empty
    assert run(learner, y, 3) == run(plain, y, 3)


def test_they_follow_add_and_rename():
    learner = learner_of(y.astype(str))
    before, rows = learner.predict(NEW), learner.add(NEW)
    assert np.mean(learner.predict()[rows] == before) > 0.9
    assert np.mean(learner.predict()[:600] == y.astype(str)) > 0.99
    learner.suggest(rows[:10], ["new"] * 10, source="s0")
    learner.rename({"0": "zero", "1": "zero"})
    assert {"zero", "new"} < set(learner.classes_) - {"0", "1"} == set(learner.classes_)
    assert np.mean(learner.predict()[:600][y < 2] == "zero") > 0.95


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({"estimator": LogisticRegression()}, [1], "LogisticRegression cannot take suggestions"),
        ({"estimator": "svm"}, [1], "svm cannot take suggestions"),
        ({"classes": [0, 1]}, [2], "2 is not among the classes"),
        ({}, ["a"], "mixed types"),
        ({}, [1, 2], "labels has length 2, but rows has length 1"),
        ({}, [0.5], "task='number'"),
    ],
)
def test_bad_suggestions_are_refused_and_change_nothing(options, labels, message):
    learner = ActiveLearner(X, only(y, range(2)), **options)
    with pytest.raises(ValueError, match=message):
        learner.suggest([7], labels)
    assert learner.sources.empty


def test_further_refusals():
    with pytest.raises(ValueError, match="mixed types"):
        learner_of(y).tell(0, "a")
    with pytest.raises(ValueError, match="look like free text"):
        learner_of(np.arange(1200).astype(str), rows=np.vstack([X, X]))
    with pytest.raises(ValueError, match="source must be a name"):
        learner_of().suggest(0, 1, source="")
    shuffled = pd.DataFrame(X).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="iloc"):
        learner_of(rows=shuffled).suggest(EVERY, pd.Series(y))


POOLS = {"classes": (X, y), "tags": tagged(600), "number": measured(600)}


def rough(task):
    labels, rng = POOLS[task][1], np.random.default_rng(1)
    return labels + 0.3 * rng.normal(size=600) if task == "number" else noisy(labels, 0.2)


def worked_on(task, **options):
    learner = learner_of(rough(task), rough(task)[:90], rows=POOLS[task][0], task=task, **options)
    run(learner, POOLS[task][1], 4, batch=4)
    return learner


@pytest.mark.parametrize(
    ("task", "strategy"),
    [
        *((task, s) for task in POOLS for s in ("auto", "albl")),
        ("number", Best()),
        ("classes", Find(3)),
        ("classes", "badge"),
    ],
)
def test_backends_agree_and_a_loaded_learner_goes_on(task, strategy, tmp_path):
    (rows, labels), learner = POOLS[task], worked_on(task, strategy=strategy)
    assert worked_on(task, strategy=strategy, backend="numpy").labels == learner.labels
    learner.save(tmp_path / "saved")
    loaded = ActiveLearner.load(tmp_path / "saved", rows)
    pd.testing.assert_frame_equal(loaded.sources, learner.sources)
    assert run(loaded, labels, 3) == run(learner, labels, 3)


def test_what_format_3_stored_opens():
    learner = ActiveLearner.load(STORED / "suggested.gz", POOLS["tags"][0])
    assert learner.sources["rows"].to_dict() == {"s0": 600, "s1": 90}
    assert len(learner.labels) == 16
    model, expected = pickle.loads(gzip.decompress((STORED / "suggested.pickle.gz").read_bytes()))
    np.testing.assert_allclose(model.predict_proba(POOLS["tags"][0][:20]), expected, atol=1e-5)


@pytest.mark.parametrize("strategy", ["auto", Find(3)])
def test_a_model_holds_no_unlabelled_row_and_no_rows_suggestion(strategy):
    def pickled(size):
        rows, labels = (
            np.tile(X, (size, 1)) + np.arange(600 * size)[:, None] / 1e5,
            np.tile(y, size),
        )
        learner = learner_of(labels, rows=rows, strategy=strategy)
        learner.tell(range(24), labels[:24])
        return learner.model, len(pickle.dumps(learner.model))

    model, size = pickled(20)
    assert pickled(80)[1] < size + 5000
    if strategy == "auto":
        mixture = model[-1].mixture_
        plain = mixture.space.scaling.points(X).dense
        apart = np.abs(mixture.space.hints.centres.dense[:, None, :10] - plain).max(axis=2)
        assert apart.min() > 1e-9


def test_tags_gain_from_a_source():
    rows, labels = POOLS["tags"]
    assert f1(learner_of(rough("tags"), rows=rows, task="tags").predict(), labels) > 0.85
    run(plain := learner_of(rows=rows, task="tags"), labels, 4, batch=4)
    assert f1(worked_on("tags").predict(), labels) > f1(plain.predict(), labels) + 0.05


def test_numbers_gain_from_a_source_in_any_unit():
    (rows, labels), (new, truth) = POOLS["number"], measured(400, seed=5)
    first = learner_of(rough("number"), rows=rows, task="number")
    assert error(first.predict(), labels) < error(rough("number"), labels)
    assert np.isfinite(first.predict_interval()).all()
    suggested = 5000 + 100 * rough("number")
    suggested[7] = 1e12
    errors = []
    for sources in [], [suggested], [np.random.default_rng(0).permutation(labels)]:
        (learner := learner_of(*sources, rows=rows, task="number")).tell(range(25), labels[:25])
        errors.append(error(learner.predict(new), truth))
    assert errors[1] < 0.6 * errors[0]
    assert errors[2] < 1.3 * errors[0]


def test_the_intervals_of_new_rows_allow_for_their_lack_of_suggestions():
    (rows, labels), (new, truth) = measured(600, noise=1), measured(600, noise=1, seed=5)
    suggested = labels + 0.05 * np.random.default_rng(9).normal(size=600)
    run(learner := learner_of(suggested, rows=rows, task="number"), labels, 12, batch=5)
    assert np.mean(np.diff(learner.predict_interval(), axis=0)) < 0.5
    for low, high in learner.predict_interval(new), learner.model.predict_interval(new):
        assert 0.8 < np.mean((low <= truth) & (truth <= high)) < 0.99


def test_best_starts_from_the_suggestions():
    rows, labels = POOLS["number"]
    first = learner_of(rough("number"), rows=rows, task="number", strategy=Best()).ask(5)
    assert labels[first].min() > np.quantile(labels, 0.8)


def test_find_starts_from_the_suggestions_and_outgrows_useless_ones():
    def read_for_most(*sources):
        learner, found = learner_of(*sources, rows=X[:, :5], strategy=Find(3)), 0
        while found < 45:
            found += np.count_nonzero(y[run(learner, y, 1, batch=5)] == 3)
        return len(learner.labels), learner

    (without, _), (with_it, learner) = read_for_most(), read_for_most(noisy(y, 0.1))
    assert with_it < 0.8 * without
    assert np.mean(learner.predict() == y) > 0.1
    assert learner.predict_proba()[y == 3, learner.classes_.tolist().index(3)].mean() > 0.7
    useless, learner = read_for_most(noisy(y, 1))
    assert useless < 1.2 * without + 20
    assert learner.sources["trust"].item() < 0.2


def test_descriptions_and_suggestions_work_together(stand_in):
    texts, topics = topic_texts(300)
    options = {"rows": texts, "classes": ["animal", "food", "tool"], "embed": True}
    run(learner := learner_of(noisy(topics, 1), **options), topics, 2, batch=5)
    assert np.mean(learner.predict() == topics) > 0.95


def test_past_the_most_centres_a_source_still_counts(monkeypatch):
    monkeypatch.setattr(plan, "MOST_CENTRES", 100)
    for count in (100, 101):
        learner = learner_of(noisy(y, 0.05), rows=X[:, :2])
        learner.tell(range(count), y[:count])
        assert np.mean(learner.predict() == y) > 0.9
        assert learner.sources["trust"].item() > 0.5


@pytest.mark.parametrize("size", [2, 3, 7])
@pytest.mark.parametrize("task", POOLS)
def test_a_tiny_pool_or_a_single_suggestion(task, size):
    rows, labels = (one[:size] for one in POOLS[task])
    learner = learner_of(labels, labels[:1], rows=rows, task=task)
    run(learner, labels, size)
    assert len(learner.predict(rows)) == size


def test_the_factors_are_the_likeliest_ones_that_are_not_negative():
    rng = np.random.default_rng(0)
    guesses = rng.normal(size=(400, 4))
    columns = np.column_stack([guesses @ [0.7, -0.2, 0.1, 0.4] + rng.normal(size=400) / 9, guesses])
    products, beliefs = (columns.T @ columns)[None], Beliefs(regularities=np.ones(2))
    terms = Products(products[:, 0, 0], products[:, 1:, 0], products[:, 1:, 1:], 400, 1)
    prior = 0.5**0.5 * np.column_stack([np.full(4, 0.25), np.eye(4)])
    stacked = np.vstack([columns, prior])
    expected = optimize.nnls(stacked[:, 1:], stacked[:, 0])[0]
    np.testing.assert_allclose(beliefs.factors(terms, True)[0], expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["random", "wrong", "a single other"])
def test_under_find_a_source_that_only_misses_is_given_up(kind):
    texts, topics = topic_texts(1200)
    kept = np.flatnonzero((topics != "food") | (np.arange(1200) % 16 == 0))
    texts, topics = [texts[at] for at in kept], np.where(topics[kept] == "food", "food", "other")
    suggested = {
        "random": np.random.default_rng(0).choice(["food", "other"], len(texts)),
        "wrong": ["food" if "hammer" in text or "saw" in text else None for text in texts],
        "a single other": ["other"],
    }
    for seed in range(3):
        learner = learner_of(suggested[kind], rows=texts, strategy=Find("food"), seed=seed)
        found = topics[run(learner, topics, 20, batch=10)] == "food"
        assert found.sum() > 0.8 * np.sum(topics == "food")


def test_a_source_of_tags_that_has_named_none_yet_does_no_harm(tmp_path):
    learner = learner_of([[]] * 9, rows=POOLS["tags"][0], task="tags")
    run(learner, POOLS["tags"][1], 3, batch=3)
    learner.save(tmp_path / "saved")
    assert learner.sources[["rows", "trust"]].to_numpy().tolist() == [[9, 0]]
    assert len(learner.predict()) == 600


def test_short_rows_do_not_give_the_others_away():
    rng = np.random.default_rng(0)
    rows = (rng.random((300, 2000)) < 0.01) * 1.0
    rows[7:9], rows[8, 5] = 0, 0.5
    learner = learner_of(rng.integers(2, size=300), rows=sparse.csr_array(rows))
    centres = learner.model[-1].mixture_.space.hints.centres.sparse.toarray()
    words = np.abs(centres - np.median(centres, axis=0)) > 1e-12
    assert ((words[:, None] != (rows > 0)).sum(axis=2).min(axis=1) <= 1).sum() <= 1


def test_the_spelling_of_classes_without_labels_does_not_matter():
    def trust(names):
        learner = learner_of(names[noisy(y, 0.3) % 4])
        learner.tell(rows := np.flatnonzero(y % 2 == 0)[:70], names[y[rows] % 4])
        return learner.model[-1].trust_

    assert trust(np.array(list("abcd"))) == pytest.approx(trust(np.array(list("cadb"))), abs=1e-6)


def test_a_source_in_another_unit_misleads_neither_few_labels_nor_another_source():
    rows, labels = POOLS["number"]
    (few := learner_of(1000 * labels, rows=rows, task="number")).tell(range(5), labels[:5])
    assert error(few.predict(), labels) < 1
    junk, errors = 1e6 * np.random.default_rng(0).random(600), []
    for sources in [rough("number")], [rough("number"), junk], [junk, rough("number")]:
        (learner := learner_of(*sources, rows=rows, task="number")).tell(range(20), labels[:20])
        errors.append(error(learner.predict(), labels))
    assert max(errors) < 1.3 * errors[0]


def test_numbers_may_be_suggested_one_by_one_and_changed():
    rows, labels = POOLS["number"]
    learner, at_once = (
        learner_of(rows=rows, task="number"),
        learner_of(labels, rows=rows, task="number"),
    )
    for row, label in [*enumerate(labels + 1e9), *enumerate(labels)]:
        learner.suggest(row, label, source="s0")
    np.testing.assert_allclose(learner.predict(), at_once.predict())
    learner.suggest(EVERY, None, source="s0")
    assert learner.sources.empty
