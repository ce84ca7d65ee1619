"""A model that is handed on spells no word, and holds no row that has no label."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

from albl import ActiveLearner, Find
from albl._words import hashed
from embedding_support import install_stand_in, topic_texts
from support import only

OPTIONS = [{}, {"estimator": "svm"}, {"estimator": LogisticRegression()}, {"strategy": Find(1)}]


def matrices_in(model):
    found = []

    class Recording(pickle.Pickler):
        def persistent_id(self, value):
            is_matrix = isinstance(value, np.ndarray) or sparse.issparse(value)
            if is_matrix and value.ndim == 2 and value.dtype.kind == "f" and value.shape[0] > 10:
                found.append(value.toarray() if sparse.issparse(value) else value)

    Recording(io.BytesIO()).dump(model)
    return found


@pytest.mark.parametrize("options", [*OPTIONS, {"embed": True}])
def test_no_word_is_in_clear_and_a_rows_own_words_are_gone(options, monkeypatch, tmp_path):
    install_stand_in(monkeypatch, tmp_path)
    (texts, topics), rng = topic_texts(200), np.random.default_rng(0)
    cards = list(map(str, rng.integers(10**15, 10**16, 200)))
    table = pd.DataFrame(
        {
            "text": [f"{text} card {card}" for text, card in zip(texts, cards, strict=True)],
            "holder": pd.Categorical([*cards[:150], *["nobody"] * 50]),
        }
    )
    pickled = pickle.dumps(
        ActiveLearner(table, only(1 * (topics == "food"), range(20)), **options).model
    )
    assert not [word for word in (*cards, "hammer", "cheese", "nobody") if word.encode() in pickled]
    assert not [key for key in hashed(cards) if key.tobytes() in pickled]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("size", [25, 300])
@pytest.mark.parametrize("is_column", [False, True])
def test_no_unlabelled_row_is_held(options, size, is_column):
    """The features have one spread, so a row keeps its direction when it is scaled."""
    signs, y = np.random.default_rng(0).choice([-1.0, 1.0], (size, 40)), np.arange(size) % 2
    X = pd.DataFrame({"vector": list(signs)}) if is_column else signs
    model = ActiveLearner(X, only(y, range(10)), **options).model
    centred = signs - signs.mean(axis=0)
    for matrix in matrices_in(model):
        if matrix.shape[1] == 40:
            assert min(cdist(matrix, rows[10:], "cosine").min() for rows in (signs, centred)) > 0.05


def test_two_central_rows_do_not_give_the_others_away():
    X = np.random.default_rng(0).normal(size=(400, 60))
    X[:2] /= 100
    learner = ActiveLearner(X)
    learner.tell([5, 6], [0, 1])
    space = learner.model[-1].mixture_.space
    rows, anchors = space.scaling.points(X).dense, space.forms.anchors
    recovered = 3 * anchors - rows[:2].sum(axis=0)
    assert (np.abs(recovered[:, None] - rows[2:]).max(axis=2) < 1e-4).sum() <= 4
