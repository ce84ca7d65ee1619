"""On a large pool "auto" reads a bounded share of the rows, and the exact strategies read all."""

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from albl import ActiveLearner, Auto
from albl._models.default.plan import Plan
from albl._scan import shortlist
from support import blobs, one_per_class, only, run

X, y = blobs(60_000, classes=6, features=5)


class Counting(GaussianNB):
    rows_scored = 0

    def predict_proba(self, X):
        Counting.rows_scored += len(X)
        return super().predict_proba(X)


def test_the_rows_scored_for_a_question_do_not_grow_with_the_pool():
    scored = []
    for copies in (1, 10):
        Counting.rows_scored, labels = 0, np.tile(y, copies)
        learner = ActiveLearner(np.tile(X, (copies, 1)), estimator=Counting(), random_state=0)
        learner.tell(range(30), y[:30])
        run(learner, labels, 3)
        scored.append(Counting.rows_scored / 3)
    assert scored[1] < 1.15 * scored[0] < len(X)


def test_the_shortlist_comes_to_hold_the_least_certain_row(monkeypatch):
    monkeypatch.setattr(Plan, "fresh_rows", lambda plan, labels: 32 * 256)
    learner = ActiveLearner(X, only(y, range(30)), strategy=Auto(["uncertain"]), random_state=0)
    asked = []
    for _ in range(9):
        asked += learner.ask().tolist()
        learner.forget(asked[-1:])
    assert asked[0] != asked[-1] == 30 + learner.margins()[30:].argmin()


@pytest.mark.parametrize("size", [1, 256, 257, 5000, 256 * 12, 100_003])
def test_the_tour_visits_every_row_before_it_repeats(size):
    runs = -(-size // 256)
    visits = [shortlist._tour(size, visited, 1, seed=4) for visited in range(7, 7 + runs)]
    assert sorted(np.concatenate(visits)[:size]) == list(range(size))


def test_a_run_is_spread_over_a_pool_that_is_sorted_by_class():
    assert len(np.unique(shortlist._tour(10_000, 3, 1, seed=4) // 130)) > 77 / 2


@pytest.mark.parametrize("strategy", ["auto", "uncertain"])
def test_backends_threads_memory_and_loading_ask_the_same_rows(strategy, tmp_path):
    def started(**options):
        learner = ActiveLearner(X, one_per_class(y), strategy=strategy, random_state=0, **options)
        return learner, run(learner, y, 5) + run(learner, y, 1, batch=4)

    learner, asked = started(n_jobs=1)
    for options in ({"backend": "numpy"}, {"n_jobs": 3, "memory_limit": 0}):
        assert started(**options)[1] == asked
    learner.save(tmp_path / "learner")
    assert run(ActiveLearner.load(tmp_path / "learner", X), y, 4) == run(learner, y, 4)


def test_candidates_are_kept_to():
    learner = ActiveLearner(X, only(y, range(30)), random_state=0)
    learner.ask()
    for candidates in (np.arange(1, 60_000, 2), np.arange(100, 140)):
        assert set(learner.ask(12, candidates=candidates)) <= set(candidates)
