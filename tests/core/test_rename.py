import pickle

import numpy as np
import pytest

from albl import ActiveLearner
from support import blobs, run

X, CODES = blobs(200, classes=3)
Y = np.array(["a", "b", "c"])[CODES]


@pytest.fixture(params=[None, ["a", "b", "c", "d"]])
def learner(request):
    learner = ActiveLearner(X, classes=request.param, random_state=0)
    run(learner, Y, 3, batch=5)
    return learner


@pytest.mark.parametrize(
    "names", [{"a": "z"}, {"a": "b", "b": "a"}, {"a": 2, "b": 0, "c": 1, "d": 5}]
)
def test_names_change_everywhere_and_nothing_else_does(names):
    learner = ActiveLearner(X, classes=list("abcd"), random_state=0)
    run(learner, Y, 3, batch=5)
    rows = learner.audit(40)
    learner.tell(rows, Y[rows])
    pending, before = learner.ask(2), pickle.loads(pickle.dumps(learner))
    learner.rename(names)
    for one in (learner, pickle.loads(pickle.dumps(learner))):
        assert list(one.labels.items()) == [(r, names.get(n, n)) for r, n in before.labels.items()]
        assert one.predict().tolist() == [names.get(name, name) for name in before.predict()]
        assert one.history["label"].tolist() == [names.get(n, n) for n in before.history["label"]]
        assert one.accuracy() == before.accuracy()
        assert one.pending.tolist() == pending.tolist()
        one.tell(pending, [names.get(name, name) for name in "ad"])


def test_a_merge_counts_in_an_open_audit(learner):
    frozen, rows = learner.predict(), learner.audit(100)
    learner.rename({"a": "x", "b": "x"})
    learner.tell(rows, np.where(Y[rows] == "c", "c", "x"))
    assert learner.classes_.tolist() == ["c", "x"]
    assert learner.accuracy().estimate == np.mean((frozen[rows] == "c") == (Y[rows] == "c"))


@pytest.mark.parametrize(
    ("names", "error", "message"),
    [
        ({"e": "x"}, ValueError, "there is no class 'e'"),
        ({"a": 1}, ValueError, "mixed types"),
        ({"a": None}, ValueError, "missing label"),
        (["a", "x"], TypeError, "mapping"),
    ],
)
def test_a_bad_mapping_changes_nothing(learner, names, error, message):
    before = pickle.dumps(learner)
    with pytest.raises(error, match=message):
        learner.rename(names)
    assert pickle.dumps(learner) == before
