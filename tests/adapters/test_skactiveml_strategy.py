import pickle
import subprocess
import sys

import numpy as np
import pytest
from skactiveml.base import SingleAnnotatorPoolQueryStrategy
from skactiveml.exceptions import MappingError
from skactiveml.pool import SubSamplingWrapper
from sklearn.base import clone

from albl import ActiveLearner, Advice, FixedComb, Random, adapters
from albl.adapters import SkactivemlStrategy

TRUTH = np.arange(40) % 2
X = np.random.default_rng(0).normal(size=(40, 3)) + TRUTH[:, None]


def first_labels(count=4):
    return np.where(np.arange(40) < count, TRUTH, np.nan)


def loop(strategy, y, truth=TRUTH, steps=5, **options):
    asked = []
    for _ in range(steps):
        rows = strategy.query(X, y, **options)
        y[rows] = truth[rows]
        asked += rows.tolist()
    return asked


@pytest.mark.parametrize("name", ["uncertain", "quire"])
def test_asks_what_the_learner_asks(name):
    learner, expected = ActiveLearner(X, first_labels(), strategy=name), []
    for _ in range(5):
        rows = learner.ask(2)
        learner.tell(rows, TRUTH[rows])
        expected += rows.tolist()
    assert loop(SkactivemlStrategy(name), first_labels(), batch_size=2) == expected


def test_the_bandit_lives_on_between_calls():
    strategy = SkactivemlStrategy(strategy="albl", budget=10, random_state=0)
    assert isinstance(strategy, SingleAnnotatorPoolQueryStrategy)
    asked = loop(strategy, first_labels())
    new = strategy.learner_.history.query("new")
    assert list(new["row"]) == asked
    assert new["reward"].count() == 4
    assert new["p_quire"].nunique() > 1


@pytest.mark.parametrize(
    ("missing", "classes"),
    [(np.nan, [0.0, 1.0]), (-1, [2, 9]), ("unknown", ["a", "b"]), (None, ["a", "b"])],
)
def test_missing_labels_from_a_cold_start(missing, classes):
    y, truth = np.full(40, missing), np.array(classes)[TRUTH]
    asked = loop(SkactivemlStrategy(missing_label=missing, random_state=1), y, truth, steps=8)
    assert asked == loop(SkactivemlStrategy(random_state=1), first_labels(0), steps=8)
    assert len(set(asked)) == 8


def test_labels_follow_y():
    strategy, y = SkactivemlStrategy("albl", random_state=0), first_labels()
    answered, unanswered = strategy.query(X, y, batch_size=2)
    y[[0, 1, answered]] = np.nan, 0, 1
    assert list(strategy.query(X, y, candidates=[unanswered])) == [unanswered]
    assert strategy.learner_.labels == {1: 0, 2: 0, 3: 1, answered: 1}


def test_utilities_are_the_chances_of_the_draw():
    class Two:
        def advise(self, pool):
            return Advice(np.flatnonzero(pool.available)[:2], [0.75, 0.25])

    strategy = SkactivemlStrategy(FixedComb([Two(), Random()], weights=[0.8, 0.2]), random_state=0)
    rows, utilities = strategy.query(X, first_labels(), [5, 7, 9, 11], 2, return_utilities=True)
    assert utilities.shape == (2, 40)
    assert utilities[0, [5, 7, 9, 11]] == pytest.approx([0.65, 0.25, 0.05, 0.05])
    assert set(np.flatnonzero(~np.isnan(utilities[1]))) == {5, 7, 9, 11} - {rows[0]}


@pytest.mark.parametrize("name", ["auto", "albl", "psds", "coverage", "random"])
def test_utilities_allow_the_rows_drawn(name):
    strategy, y = SkactivemlStrategy(name, random_state=0), first_labels(0)
    for _ in range(3):
        rows, utilities = strategy.query(X, y, batch_size=3, return_utilities=True)
        assert (utilities[range(3), rows] > 0).all()
        assert np.nansum(utilities, axis=1) == pytest.approx(1)
        y[rows] = TRUTH[rows]


def test_albls_utilities_leave_out_its_redraws():
    strategy = SkactivemlStrategy("albl", random_state=0)
    (row,), (utilities,) = strategy.query(X, first_labels(20), return_utilities=True)
    draw = strategy.learner_.history.iloc[-1]
    assert np.isnan(utilities[:20]).all()
    assert utilities[row] == pytest.approx(draw["probability"] / (1 - draw["p_random"] / 2))


def test_the_same_question_gets_the_same_answer_and_copies_go_on_alike():
    strategy, y = SkactivemlStrategy("albl", random_state=0), first_labels()
    rows = strategy.query(X, y, batch_size=5)
    assert list(strategy.query(X, y, batch_size=5)) == list(rows)
    assert list(clone(strategy).query(X, y, batch_size=5)) == list(rows)
    y[rows] = TRUTH[rows]
    assert loop(pickle.loads(pickle.dumps(strategy)), y.copy()) == loop(strategy, y)


def test_another_pool_or_setting_starts_again():
    strategy, pool, y = SkactivemlStrategy("uncertain"), X.copy(), first_labels()
    (row,) = strategy.query(pool, y)
    pool[4:] = pool[4:][::-1]
    assert strategy.query(pool, y) == [43 - row]
    strategy.set_params(strategy="quire").query(pool, y)
    assert list(strategy.learner_.history["expert"]) == ["quire"]


def test_the_end_of_the_pool():
    with pytest.warns(UserWarning, match="larger than number of candidates"):
        assert set(SkactivemlStrategy().query(X, first_labels(38), batch_size=5)) == {38, 39}


def test_inside_their_wrapper():
    inner = SkactivemlStrategy("albl", random_state=0)
    wrapper = SubSamplingWrapper(inner, max_candidates=10, random_state=0)
    assert len(set(loop(wrapper, first_labels())) - {0, 1, 2, 3}) == 5


def test_bad_candidates():
    with pytest.raises(MappingError, match="index array"):
        SkactivemlStrategy().query(X, first_labels(), candidates=X[10:])
    with pytest.raises(ValueError, match="labeled"):
        SkactivemlStrategy().query(X, first_labels(), candidates=[0, 10])


def test_the_peer_is_imported_only_when_needed(monkeypatch):
    code = "import sys, albl.adapters; sys.exit('skactiveml' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    monkeypatch.setitem(sys.modules, "skactiveml", None)
    with pytest.raises(ImportError, match="pip install scikit-activeml"):
        _ = adapters.SkactivemlExpert


def test_a_batch_is_chosen_as_a_whole():
    class Spread:
        needs_model = False

        def advise_batch(self, pool, n):
            return np.linspace(0, 8, n).astype(int)

    query = SkactivemlStrategy(Spread()).query
    rows, utilities = query(np.eye(9), np.full(9, np.nan), batch_size=3, return_utilities=True)
    assert rows.tolist() == np.nanargmax(utilities, axis=1).tolist() == [0, 4, 8]
