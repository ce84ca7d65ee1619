"""Whole steps, ``ask`` plus ``tell``, beside the peers."""

from typing import Any

import numpy as np
import pytest
from pools import chosen_rows, dense, started, step
from skactiveml.pool import Quire
from sklearn.svm import SVC

from albl import ActiveLearner

SIZES = [1000, 10_000, 100_000, 1_000_000]
QUIRE_SIZES = [250, 500, 1000]
QUIRE_LABELS = 20
ROUNDS = 30


def resumed(rows: int, labels: int, strategy: str, backend: str = "native") -> ActiveLearner:
    """Return a warm learner that will pass ``labels`` halfway through the timed steps."""
    learner, y = started(dense(rows), strategy, backend=backend, budget=labels), dense(rows)[1]
    known = chosen_rows(rows, labels)[: -ROUNDS // 2 - 1]
    learner.tell(known, y[known])
    step(learner, y)
    return learner


def time_steps(benchmark: Any, learner: ActiveLearner, rows: int) -> None:
    benchmark.pedantic(step, (learner, dense(rows)[1]), rounds=ROUNDS)


@pytest.mark.parametrize("backend", ["native", "numpy"])
@pytest.mark.parametrize("rows", SIZES)
def test_albl(benchmark: Any, rows: int, backend: str) -> None:
    time_steps(benchmark, resumed(rows, 200, "albl", backend), rows)


def test_auto(benchmark: Any) -> None:
    time_steps(benchmark, resumed(SIZES[-1], 200, "auto"), SIZES[-1])


def test_many_labels(benchmark: Any) -> None:
    time_steps(benchmark, resumed(100_000, 2000, "albl"), 100_000)


@pytest.mark.parametrize("labels", [200, 2000])
def test_training(benchmark: Any, labels: int) -> None:
    learner, known = started(dense(100_000)), chosen_rows(100_000, labels)
    learner.tell(known, dense(100_000)[1][known])
    engine = learner._state.engine
    benchmark.pedantic(engine.train, (engine.labeled,), rounds=ROUNDS)


def test_set_up(benchmark: Any) -> None:
    pool = dense(SIZES[-1])
    benchmark.pedantic(lambda: started(pool).ask(), rounds=3)


@pytest.mark.parametrize("rows", SIZES)
def test_plain_loop(benchmark: Any, rows: int) -> None:
    (X, y), known = dense(rows), list(chosen_rows(rows, 200))

    def margin_step() -> None:
        margins = np.abs(SVC().fit(X[known], y[known]).decision_function(X))
        margins[known] = np.inf
        known.append(int(margins.argmin()))

    benchmark.pedantic(margin_step, rounds=3)


def test_decision_function(benchmark: Any) -> None:
    (X, y), known = dense(SIZES[-1]), chosen_rows(SIZES[-1], 200)
    benchmark.pedantic(SVC().fit(X[known], y[known]).decision_function, (X,), rounds=3)


@pytest.mark.parametrize("rows", QUIRE_SIZES)
def test_quire(benchmark: Any, rows: int) -> None:
    time_steps(benchmark, resumed(rows, QUIRE_LABELS, "quire"), rows)


@pytest.mark.parametrize("rows", QUIRE_SIZES)
def test_peer_quire(benchmark: Any, rows: int) -> None:
    (X, y), known = dense(rows), chosen_rows(rows, QUIRE_LABELS)
    partial = np.where(np.isin(np.arange(rows), known), y, np.nan)
    benchmark.pedantic(Quire(classes=[0, 1], random_state=0).query, (X, partial))
