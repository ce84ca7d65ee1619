import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from albl import ALBL, ActiveLearner, Find
from albl._data.features import TILE_CELLS
from albl._embedding.word_features import WordFeatures
from albl._models.finder.ridge import ridge
from embedding_support import pictures, topic_texts

SIZE = 400
Y = np.where(np.arange(SIZE) % 20 == 7, "rare", "usual")
IS_RARE = Y == "rare"


def texts(alphabet, joint):
    rng = np.random.default_rng(0)
    vocabulary = np.array(["".join(rng.choice(list(alphabet), 4)) for _ in range(300)])
    topical = (rng.choice(vocabulary[:6] if rare else vocabulary[6:], 4) for rare in IS_RARE)
    return [joint.join([*words, *rng.choice(vocabulary[6:], 8)]) for words in topical]


def numbers(width):
    X = np.random.default_rng(0).normal(size=(SIZE, width))
    X[IS_RARE, : 1 + width // 3] += 3.5 if width < 10 else 1
    return X * np.geomspace(1, 1000, width)


LATIN = texts("abcdefghijklm", " ")
POOLS = {
    "text": pd.DataFrame({"text": LATIN}),
    "chinese": pd.DataFrame({"text": texts([chr(0x4E00 + n) for n in range(500)], "")}),
    "text and a year": pd.DataFrame({"text": LATIN, "year": 1990 + np.arange(SIZE) % 23}),
    "array": numbers(4),
    "named numbers": pd.DataFrame(numbers(4), columns=list("abcd")),
    "table": pd.DataFrame(numbers(4), columns=list("abcd")).assign(
        kind=["x", "y", "z", None] * 100
    ),
    "wide": numbers(150),
    "sparse": WordFeatures().fit_transform([LATIN]) * 50,
    "vectors": pd.DataFrame({"vector": list(numbers(40) / np.geomspace(1, 1000, 40))}),
}


def started(X, y=Y, label="rare", **options):
    learner = ActiveLearner(X, strategy=Find(label), random_state=0, **options)
    learner.tell([7, 0], y[[7, 0]])
    return learner


def read(learner, batches, y=Y):
    for _ in range(batches):
        rows = learner.ask(10)
        learner.tell(rows, y[rows])
    return y[list(learner.labels)]


@pytest.mark.parametrize("kind", POOLS)
def test_it_finds_the_rare_rows_and_predicts_them(kind):
    X = POOLS[kind]
    learner = started(X)
    assert (read(learner, 5) == "rare").sum() >= 18
    assert ((learner.predict() == "rare") != IS_RARE).sum() <= 4
    chances = learner.predict_proba()
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    model = pickle.loads(pickle.dumps(learner.model))
    np.testing.assert_allclose(model.predict_proba(X), chances, atol=1e-6)
    np.testing.assert_allclose(learner.predict_proba(X[:9]), chances[:9], atol=1e-6)
    assert (clone(model).fit(X, Y).predict(X) == Y).mean() > 0.98


@pytest.mark.parametrize("estimator", [None, LogisticRegression(), LinearSVC(), "svm"])
def test_it_asks_for_the_likeliest_rows_of_the_whole_pool(estimator):
    X = np.random.default_rng(1).normal(size=(30_000, 3))
    y = np.select([X[:, 0] > 1, X[:, 1] > 0], ["b", "a"], "c")
    learner = ActiveLearner(X, strategy=Find("b"), estimator=estimator)
    learner.tell(range(40), y[:40])
    model = learner.model
    chances = (getattr(model, "predict_proba", None) or model.decision_function)(X)[:, 1]
    rows = [*learner.ask(3), *learner.ask(4)]
    np.testing.assert_allclose(chances[rows], np.sort(chances[40:])[::-1][:7])
    assert np.mean(learner.predict() == y) > 0.7


@pytest.mark.parametrize("kind", ["text", "array"])
def test_it_starts_from_no_labels_or_from_one_find(kind):
    assert (
        read(ActiveLearner(POOLS[kind], strategy=Find("rare"), random_state=0), 9) == "rare"
    ).sum() >= 18
    learner = ActiveLearner(POOLS[kind], strategy=Find("rare"))
    learner.tell(7, "rare")
    assert IS_RARE[learner.ask(10)].sum() >= 6


def test_embedded_text_starts_from_the_description(stand_in):
    lines, topics = topic_texts(120)
    classes = {"wanted": "animal", "other": None}
    learner = ActiveLearner(
        pd.DataFrame({"text": lines}), strategy=Find("wanted"), classes=classes, embed=True
    )
    assert set(topics[learner.ask(10)]) == {"animal"}


def test_images(stand_in, tmp_path):
    paths, y = pictures(tmp_path / "pictures", 60)
    learner = started(pd.DataFrame({"file": paths}), y, 1, embed=True)
    assert set(y[learner.ask(15)]) == {1}


@pytest.mark.parametrize("kind", ["text", "table"])
def test_a_loaded_learner_asks_and_advises_the_same(kind, tmp_path):
    learner = started(POOLS[kind])
    read(learner, 4)
    learner.save(tmp_path / "saved")
    twins = [
        ActiveLearner.load(tmp_path / "saved", POOLS[kind], backend="numpy"),
        copy.deepcopy(learner),
    ]
    advice, rows = learner.stopping_advice(), learner.ask(30).tolist()
    for twin in twins:
        assert twin.stopping_advice() == advice
        assert twin.ask(30).tolist() == rows
    with pytest.raises(ValueError, match=r"saved with the strategy find\('rare'\)"):
        ActiveLearner.load(tmp_path / "saved", POOLS[kind], strategy=Find("usual"))


def test_it_follows_a_renamed_class():
    learner, twin = started(POOLS["text"]), started(POOLS["text"])
    learner.rename({"rare": "zebra"})
    assert learner.ask(10).tolist() == twin.ask(10).tolist()
    assert "'zebra'" in learner.stopping_advice().reason


def test_a_wrong_label_is_suspected():
    learner = started(POOLS["text"])
    read(learner, 4)
    learner.tell([27, 100], ["usual", "rare"])
    assert set(learner.suspects(2)) == {27, 100}


@pytest.mark.parametrize(
    "X", [np.ones((9, 2)), pd.DataFrame({"t": [f"w{n} v{n} u{n}" for n in range(9)]})]
)
def test_rows_that_nothing_tells_apart(X):
    learner = started(X)
    read(learner, 1)
    assert learner.stopping_advice().stop
    assert np.isfinite(learner.predict_proba()).all()


def test_refusals():
    X = POOLS["array"]
    for recall in (0, 95, "0.9", np.nan, True):
        with pytest.raises(ValueError, match="recall must be"):
            Find("rare", recall=recall)
    with pytest.raises(TypeError, match="one class"):
        Find(["a", "b"])
    with pytest.raises(ValueError, match="not among"):
        ActiveLearner(X, strategy=Find("Rare"), classes=["rare", "usual"])
    with pytest.raises(ValueError, match="another type"):
        ActiveLearner(X, Y, strategy=Find(1))
    with pytest.raises(ValueError, match="works alone"):
        ALBL([Find("rare"), "random"])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_ridge_agrees_with_its_definition(form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 50)) * (rng.random(50) < 0.7)
    targets, weights = rng.normal(size=(30, 2)), rng.random((30, 2)).round(1)
    slopes, intercepts = ridge(form(X), targets, weights)
    A = np.column_stack([X, np.ones(30)])
    for k in range(2):
        exact = np.linalg.solve(
            A.T * weights[:, k] @ A + np.eye(51), A.T * weights[:, k] @ targets[:, k]
        )
        np.testing.assert_allclose([*slopes[:, k], intercepts[k]], exact, atol=2e-4)


def test_threads_change_no_row():
    X = sparse.csr_array(np.random.default_rng(0).random((9000, 500), np.float32))
    assert X.nnz > TILE_CELLS
    one, two = (started(X, n_jobs=count).ask(9000).tolist() for count in (1, 2))
    assert one == two
