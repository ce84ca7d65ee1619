"""A learner for each kind of model. Run under a release, this writes that release's fixtures.

python tests/stored_models.py tests/fixtures/pickles-RELEASE [CASE ...]
"""

import gzip
import json
import pickle
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from albl import ActiveLearner, Find
from albl._embedding import networks
from albl._embedding.pretrained import Pretrained
from albl._embedding.setup import Embedding
from embedding_support import SYNONYMS, StandIn, topic_texts
from support import blobs, only

CHECKED_ROWS = 40


def _dirty():
    X, y = blobs(150, classes=3)
    X[::7, 0] += 1e4
    X[::9, 1] = -9999
    return X, y


def _sparse():
    X, y = blobs(80)
    return sparse.csr_array(X.clip(0)), y


def _table(*columns):
    (texts, y), rng = topic_texts(70), np.random.default_rng(0)
    codes = np.unique(y, return_inverse=True)[1]
    cells = {
        "text": texts,
        "size": rng.normal(size=70) + codes,
        "age": rng.normal(size=70) * 9 + 40,
        "kind": rng.choice(list("pqr"), 70),
        "vector": list(rng.normal(size=(70, 6)) + np.eye(6)[codes]),
    }
    return pd.DataFrame({name: cells[name] for name in columns}), y


def _described():
    names = dict.fromkeys(SYNONYMS)
    embedding = Embedding({"text": Pretrained("text", "stand-in", "1")}).describing(names)
    return {"embed": embedding, "classes": list(names)}


def _counting_words():
    return {"estimator": make_pipeline(CountVectorizer(), LogisticRegression())}


# The pool, the number of labels, and the learner's options.
CASES = {
    "two-classes": (blobs, 30, dict),
    "dirty": (_dirty, 40, dict),
    "one-unit": (lambda: blobs(40, features=20), 20, dict),
    "wide": (lambda: blobs(40, features=260), 12, dict),
    "few-members": (lambda: blobs(300, classes=3), 210, dict),
    "large-pool": (lambda: blobs(20_001, classes=3, features=2), 30, dict),
    "many-labels": (lambda: blobs(3100, features=1), 3050, dict),
    "sparse": (_sparse, 30, dict),
    "named": (lambda: _table("size", "age"), 30, dict),
    "mixed": (lambda: _table("size", "kind"), 30, dict),
    "text": (lambda: _table("text", "size"), 30, dict),
    "vectors": (lambda: _table("vector", "size", "kind", "text"), 30, dict),
    "described": (lambda: _table("text"), 6, _described),
    "described-only": (lambda: _table("text", "size"), 0, _described),
    "svm": (_dirty, 40, lambda: {"estimator": "svm"}),
    "svc": (blobs, 30, lambda: {"estimator": SVC(), "strategy": "albl"}),
    "own": (lambda: topic_texts(70), 30, _counting_words),
    "find": (blobs, 30, lambda: {"strategy": Find(1)}),
    "find-text": (lambda: _table("text", "size", "vector"), 30, lambda: {"strategy": Find("food")}),
}
PICKLED_LEARNERS = ("dirty", "text", "described", "svm", "svc", "own", "find-text")


def learner_of(name):
    pool, labels, options = CASES[name]
    X, y = pool()
    learner = ActiveLearner(X, only(y, range(labels)), random_state=0, **options())
    if name in PICKLED_LEARNERS:
        rows = learner.ask(4)
        learner.tell(rows[:2], y[rows[:2]])
        learner.skip(rows[2:3])
    return learner


def answers_of(model, name):
    """Return what a model says of its pool's last rows, in JSON's types."""
    rows = CASES[name][0]()[0][-CHECKED_ROWS:]
    methods = ("predict", "predict_proba", "decision_function")
    return {one: getattr(model, one)(rows).tolist() for one in methods if hasattr(model, one)}


def state_of(learner):
    return {
        "labels": [list(item) for item in learner.labels.items()],
        "pending": learner.pending.tolist(),
        "skipped": learner.skipped.tolist(),
        "history": learner.history.to_csv(float_format="%.9g").splitlines(),
    }


def write(folder, names):
    expected = {}
    for name in names:
        learner = learner_of(name)
        stored = {f"model-{name}": (learner.model, answers_of(learner.model, name))}
        if name in PICKLED_LEARNERS:
            stored[f"learner-{name}"] = learner, state_of(learner)
        for key, (value, expected[key]) in stored.items():
            (folder / f"{key}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(value), mtime=0))
    (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))


if __name__ == "__main__":
    with mock.patch.object(networks, "load", return_value=StandIn()):
        write(Path(sys.argv[1]), sys.argv[2:] or CASES)
