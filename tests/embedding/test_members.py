"""The default model on embedded columns: its prior, and what the labels decide."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import GaussianNB

from albl import ActiveLearner, Find
from embedding_support import topic_texts

TEXTS, TOPICS = topic_texts(300)
FRAME = pd.DataFrame({"text": TEXTS})
NAMES = ["animal", "food", "tool"]


def learner_of(X=FRAME, **arguments):
    return ActiveLearner(X, embed=True, random_state=0, **arguments)


def accuracy(learner, y=TOPICS):
    return np.mean(learner.predict() == y)


def run(learner, y, batches, size=5):
    for _ in range(batches):
        rows = learner.ask(size)
        learner.tell(rows, y[rows])
    return learner


def test_names_give_a_model_before_any_label(stand_in):
    learner = learner_of(classes=NAMES)
    assert accuracy(learner) > 0.9
    model = pickle.loads(pickle.dumps(learner.model))
    np.testing.assert_allclose(model.predict_proba(FRAME), learner.predict_proba(), atol=1e-4)
    assert not learner.stopping_advice()
    assert not len(learner.suspects())
    rows = learner.audit(30)
    learner.tell(rows, TOPICS[rows])
    assert learner.accuracy().estimate > 0.8
    learner.forget(rows)
    assert accuracy(learner) > 0.9


@pytest.mark.parametrize("labels", [[7, 3, 5], [True, False]])
def test_descriptions_serve_any_labels_and_are_saved(stand_in, tmp_path, labels):
    rows = np.isin(TOPICS, NAMES[: len(labels)])
    X, y = FRAME[rows], [labels[NAMES.index(topic)] for topic in TOPICS[rows]]
    learner_of(X, classes=dict(zip(labels, ["dog cat", "soup", "saw"], strict=False))).save(
        tmp_path / "saved"
    )
    embedded = len(stand_in.embedded)
    assert accuracy(ActiveLearner.load(tmp_path / "saved", X), y) > 0.9
    assert len(stand_in.embedded) == embedded


def test_descriptions_follow_renames_merges_and_added_rows(stand_in):
    learner = learner_of(FRAME[:200], classes=NAMES)
    learner.rename({"animal": "z", "food": "a", "tool": "a"})
    learner.add(FRAME[200:])
    assert accuracy(learner, np.where(TOPICS == "animal", "z", "a")) > 0.9


def test_a_class_without_a_description_is_learned(stand_in):
    y = np.where(TOPICS == "tool", "7", TOPICS)
    assert accuracy(run(learner_of(classes=["7", "animal", "food"]), y, 3), y) > 0.9


@pytest.mark.parametrize("arguments", [{"classes": [0, 1]}, {"classes": NAMES, "estimator": "svm"}])
def test_no_model_without_words_or_with_another_estimator(stand_in, arguments):
    with pytest.raises(NotFittedError):
        learner_of(**arguments).predict()


def test_misleading_descriptions_fade(stand_in):
    misled = learner_of(classes=dict(zip(NAMES, np.roll(NAMES, 1), strict=True)))
    assert accuracy(misled) < 0.1
    assert misled._state.engine.model.leans_on_guesses
    plain = learner_of()
    for learner in (misled, plain):
        learner.tell(range(30), TOPICS[:30])
    assert accuracy(misled) >= accuracy(plain) - 0.01
    assert not misled._state.engine.model.leans_on_guesses


@pytest.mark.parametrize("strategy", ["auto", "albl", "comb", "quire", "psds", "doubt", "badge"])
def test_strategies_work_while_described_classes_lack_labels(stand_in, strategy):
    learner = run(learner_of(classes=[*NAMES, "absent"], strategy=strategy), TOPICS, 6, size=1)
    assert learner.classes_.tolist() == ["absent", *NAMES]
    assert len(learner.labels) == 6


@pytest.mark.parametrize("cause", ["topic", "other topic", "word", "size"])
def test_the_labels_decide_what_counts(stand_in, cause):
    rng, (others, other_topics) = np.random.default_rng(1), topic_texts(300, seed=2)
    sizes, marked = rng.normal(size=300), rng.random(300) < 0.5
    # The stand-in reads 30 words, so only TF-IDF sees the mark.
    texts = [
        f"{t} {'x ' * 25}{'urgently' * m}" for t, m in zip(TEXTS, marked.tolist(), strict=True)
    ]
    X = pd.DataFrame({"text": texts, "other": others, "size": sizes, "noise": rng.normal(size=300)})
    y = {"topic": TOPICS, "other topic": other_topics, "word": marked, "size": sizes > 0}[cause]
    learner = learner_of(X)
    learner.tell(range(120), y[:120])
    assert accuracy(learner, y) > 0.9
    trusted = {"topic": "column text", "other topic": "column other", "word": "words"}
    assert next(iter(learner.model[-1].trust_)).split(":")[0] == trusted.get(cause, "other columns")
    np.testing.assert_array_equal(learner.model.predict(X), learner.predict())
    assert np.mean(clone(learner.model).fit(X[:200], y[:200]).predict(X) == y) > 0.9


def test_a_pool_too_large_for_the_caches_gets_the_same_model(stand_in):
    kept = learner_of(classes=NAMES)
    large = learner_of(classes=NAMES, memory_limit=0)
    for rows in ([], range(20), [20], [21]):
        for learner in (kept, large):
            learner.tell(rows, TOPICS[rows])
        np.testing.assert_allclose(large.margins(), kept.margins(), atol=1e-9)


def test_an_estimator_of_your_own_gets_dense_vectors(stand_in):
    learner = learner_of(estimator=GaussianNB())
    learner.tell(range(40), TOPICS[:40])
    assert accuracy(learner) > 0.9
    np.testing.assert_array_equal(learner.model.predict(FRAME), learner.predict())


def on_one_subject():
    """The texts share most of their words, as abstracts do. One in twenty is about tools."""
    is_tool = TOPICS == "tool"
    kept = ~is_tool | (is_tool.cumsum() <= 10)
    return "study of patients " * 4 + FRAME[kept], np.where(is_tool[kept], "relevant", "irrelevant")


@pytest.mark.parametrize("strategy", ["auto", Find("relevant")])
def test_names_that_are_not_about_the_texts_change_nothing(stand_in, strategy):
    X, y = on_one_subject()
    named, plain = (
        run(learner_of(X, classes=classes, strategy=strategy), y, 10)
        for classes in (["relevant", "irrelevant"], None)
    )
    assert list(named.labels) == list(plain.labels)
    np.testing.assert_allclose(named.predict_proba(), plain.predict_proba(), atol=1e-6)


def test_vague_names_rank_nothing_while_one_class_has_labels(stand_in):
    X, y = on_one_subject()
    learner = learner_of(X, classes=["relevant", "irrelevant"])
    assert len(set(learner.predict_proba()[:, 0])) > 1
    learner.tell(np.flatnonzero(y == "irrelevant")[:9], ["irrelevant"] * 9)
    assert np.ptp(learner.predict_proba(), axis=0).max() < 1e-12
    assert set(learner.predict()) == {"irrelevant"}


def test_vague_names_count_once_the_labels_bear_them_out(stand_in):
    learner = learner_of("study of patients " * 4 + FRAME, classes=NAMES)
    assert not learner._state.engine.model.leans_on_guesses
    learner.tell(range(30), TOPICS[:30])
    assert learner.model[-1].mixture_.guess.any()


def test_labels_of_one_class_leave_the_ranking_to_the_names(stand_in):
    learner = learner_of(classes=NAMES[:2])
    before = learner.model.decision_function(FRAME)
    learner.tell(np.flatnonzero(TOPICS == "food")[:9], ["food"] * 9)
    assert np.corrcoef(before, learner.model.decision_function(FRAME))[0, 1] == pytest.approx(1)
