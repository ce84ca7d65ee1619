import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from skactiveml import pool as theirs
from skactiveml.classifier import ParzenWindowClassifier, SklearnClassifier
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression

from albl import ALBL, ActiveLearner, FixedComb, Uncertain
from albl.adapters import SkactivemlExpert

TRUTH = np.arange(30) % 2
X = np.random.default_rng(0).normal(size=(30, 3)) + TRUTH[:, None]


def started(strategy, truth=TRUTH, pool=X):
    learner = ActiveLearner(pool, strategy=strategy, random_state=0)
    learner.tell([0, 1, 2, 3], truth[:4])
    return learner


def play(learner, truth=TRUTH, steps=4, batch=1):
    for _ in range(steps):
        rows = learner.ask(batch)
        learner.tell(rows, truth[rows])
    return list(learner.labels)[4:]


@pytest.mark.parametrize(
    ("classes", "missing"),
    [
        ([0, 1], np.nan),
        (["no", "yes"], np.nan),
        ([False, True], np.nan),
        (["no", "yes"], "?"),
        (["no", "yes"], None),
        ([2, 9], -1),
        ([2, 9], "none"),
    ],
)
def test_asks_what_it_asks_in_its_own_loop(classes, missing):
    y, expected = np.where(np.arange(30) < 4, TRUTH, np.nan), []
    for _ in range(4):
        (row,) = theirs.UncertaintySampling().query(X, y, clf=ParzenWindowClassifier())
        y[row] = TRUTH[row]
        expected.append(row)
    expert = SkactivemlExpert(
        theirs.UncertaintySampling(missing_label=missing),
        clf=ParzenWindowClassifier(missing_label=missing),
    )
    truth = np.array(classes)[TRUTH]
    assert play(started(expert, truth), truth) == expected


@pytest.mark.parametrize(
    "expert",
    [
        SkactivemlExpert(theirs.RandomSampling()),
        SkactivemlExpert(theirs.CoreSet()),
        SkactivemlExpert(theirs.TypiClust()),
        SkactivemlExpert(theirs.Quire(classes=[0, 1])),
        SkactivemlExpert(theirs.ProbabilisticAL(), clf=ParzenWindowClassifier()),
        SkactivemlExpert(theirs.Badge(), clf=ParzenWindowClassifier()),
        SkactivemlExpert(
            theirs.QueryByCommittee(),
            ensemble=[ParzenWindowClassifier(metric_dict={"gamma": g}) for g in (0.1, 1)],
        ),
    ],
    ids=lambda expert: type(expert.strategy).__name__,
)
def test_in_a_blend_in_batches_and_resumed(expert, tmp_path):
    blend = ALBL([Uncertain(), expert])
    learner = started(blend)
    learner.skip([4, 5])
    learner.save(tmp_path / "learner")
    asked = play(learner, steps=2, batch=3)
    assert len(set(asked) - {4, 5}) == 6
    assert "p_skactivemlexpert" in learner.history
    loaded = ActiveLearner.load(tmp_path / "learner", X, strategy=blend)
    assert play(loaded, steps=2, batch=3) == asked


def test_a_table_is_encoded_for_it():
    table = pd.DataFrame({"size": X[:, 0] / 1000, "kind": ["usual"] * 29 + ["odd"]})
    table.loc[4:, "size"] = table.loc[0, "size"]
    assert list(started(SkactivemlExpert(theirs.CoreSet()), pool=table).ask()) == [29]


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="must be an instance"):
        SkactivemlExpert(theirs.CoreSet)
    with pytest.raises(TypeError, match="batch_size cannot be given"):
        SkactivemlExpert(theirs.CoreSet(), batch_size=5)
    with pytest.raises(ValueError, match="both a label and"):
        started(SkactivemlExpert(theirs.CoreSet(missing_label=-1)), TRUTH * 2 - 1).ask()
    with pytest.raises(ValueError, match="need dense features"):
        started(SkactivemlExpert(theirs.CoreSet()), pool=sparse.csr_array(X)).ask()


LINE = np.array([0, 1, 100, 100.1, 100.2, -50, 50])[:, None]


@pytest.mark.parametrize("sizes", [[3], [1, 1, 1]])
@pytest.mark.parametrize("blended", [False, True])
def test_a_batch_spreads_out_as_in_their_own_loop(sizes, blended):
    expert = SkactivemlExpert(theirs.CoreSet())
    learner = ActiveLearner(LINE, strategy=FixedComb([expert]) if blended else expert)
    learner.tell([0, 1], ["a", "b"])
    assert [row for size in sizes for row in learner.ask(size)] == [4, 5, 6]


@pytest.mark.parametrize(
    ("strategy", "arguments"),
    [
        (theirs.TypiClust(random_state=1), {}),
        (theirs.CoreSet(random_state=1), {}),
        (theirs.Badge(random_state=1), {"clf": ParzenWindowClassifier(classes=[0, 1])}),
    ],
)
def test_it_is_asked_from_no_labels(strategy, arguments):
    y, expected = np.full(30, np.nan), []
    for _ in range(3):
        rows = strategy.query(X, y, batch_size=4, **arguments)
        y[rows] = TRUTH[rows]
        expected += list(rows)
    learner = ActiveLearner(X, strategy=SkactivemlExpert(strategy, **arguments))
    play(learner, steps=3, batch=4)
    assert list(learner.labels) == expected


@pytest.mark.parametrize("missing", [np.nan, "?", None, 0])
def test_pending_rows_count_before_any_label(missing):
    expert = SkactivemlExpert(theirs.CoreSet(missing_label=missing))
    learner = ActiveLearner(LINE, strategy=expert)
    learner.ask(candidates=[4])
    assert learner.ask().tolist() == [5]


def test_a_classifier_that_lacks_its_classes_waits_for_labels():
    expert = SkactivemlExpert(theirs.UncertaintySampling(), clf=ParzenWindowClassifier())
    learner = ActiveLearner(X, strategy=expert, random_state=0)
    play(learner, steps=2, batch=8)
    assert list(learner.history["expert"]) == ["random"] * 8 + ["skactivemlexpert"] * 8


def test_an_ensemble_waits_for_two_classes():
    bagged = SklearnClassifier(BaggingClassifier(LogisticRegression(), 2), classes=[0, 1])
    learner = ActiveLearner(
        X, strategy=SkactivemlExpert(theirs.QueryByCommittee(), ensemble=bagged)
    )
    learner.tell([0, 2], [0, 0])
    learner.ask()
    assert list(learner.history["expert"]) == ["random"]


def test_a_fitted_classifier_keeps_its_fit():
    arguments = {"clf": ParzenWindowClassifier().fit(X, TRUTH), "fit_clf": False}
    expected = theirs.UncertaintySampling().query(X, np.full(30, np.nan), batch_size=3, **arguments)
    learner = ActiveLearner(X, strategy=SkactivemlExpert(theirs.UncertaintySampling(), **arguments))
    assert [*learner.ask(2), *learner.ask(1)] == expected.tolist()


def test_a_row_that_is_named_twice_is_replaced():
    class Stammering(theirs.RandomSampling):
        def query(self, X, y, candidates, batch_size):
            return super().query(X, y, candidates).repeat(batch_size)

    learner = ActiveLearner(LINE, strategy=SkactivemlExpert(Stammering()))
    assert sorted(learner.ask(7)) == list(range(7))


def test_declared_classes_are_numbered_before_all_are_seen():
    told = []

    class Noting(theirs.RandomSampling):
        def query(self, X, y, **arguments):
            told.extend(y[:2])
            return super().query(X, y, **arguments)

    expert = SkactivemlExpert(Noting())
    ActiveLearner(np.eye(4), ["d", "b", None, None], classes=[*"dcba"], strategy=expert).ask()
    assert told == [3, 1]
