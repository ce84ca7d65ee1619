"""Each kernel by itself, in both backends, and the yardsticks beside them."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pytest
from pools import dense
from scipy.sparse.csgraph import floyd_warshall
from scipy.spatial.distance import cdist

from albl import backends
from albl.backends import Backend
from albl.backends.interface import Bandit, QuireTerms, SvmTerms
from albl.backends.threads import thread_count

ROWS, LABELS, POINTS, DRAWS = 1_000_000, 200, 2000, 10_000
Call = Callable[[], object]
rng = np.random.default_rng(0)


@cache
def edges() -> Any:
    points = dense(POINTS)[0]
    distances = cdist(points, points)
    return np.expm1(2 * distances / distances.mean())


def kernel_columns(backend: Backend) -> Call:
    X = dense(ROWS)[0]
    norms, out = np.ones(ROWS), np.ones((1, ROWS), backend.cell)
    return lambda: backend.kernels.kernel_columns(
        X, X[:1] / 16, -norms[:1], norms, out, backend.threads
    )


def sweep(backend: Backend) -> Call:
    panels = [np.ones((LABELS // 4, ROWS), backend.cell) for _ in range(4)]
    weights = rng.standard_normal((LABELS, 2), np.float32)
    margins, explained, scores = np.zeros((3, ROWS), np.float32)
    predicted = np.zeros(ROWS, np.int32)
    svm = SvmTerms(weights[:, :1].copy(), weights[0, :1], predicted[:0], 0.0, margins, predicted)
    quire = QuireTerms(weights, 1, 1.0, 0.0, 0.0, explained, scores)
    return lambda: backend.kernels.sweep(panels, ROWS, svm, quire, backend.threads)


def extend_factor(backend: Backend) -> Call:
    gram, factor = np.exp(-edges()[:LABELS, :LABELS]), np.zeros((LABELS, LABELS))

    def in_turn() -> None:
        for size in range(1, LABELS + 1):
            line, known = gram[None, size - 1 : size, :size], factor[None, :size, :size]
            backend.kernels.extend_factors(line, 0.0, np.ones(1), known, backend.threads)

    return in_turn


def shortlist(backend: Backend) -> Call:
    bounds, available = rng.random(ROWS, np.float32), np.ones(ROWS, bool)
    return lambda: backend.kernels.shortlist(bounds, available, np.inf, 24)


def path_lengths(backend: Backend) -> Call:
    return lambda: backend.kernels.path_lengths(edges(), backend.threads)


def paths_from(backend: Backend) -> Call:
    return lambda: backend.kernels.paths_from(edges()[0] + 1, edges())


def neighbours(backend: Backend) -> Call:
    return lambda: backend.kernels.neighbours(edges(), 15, backend.threads)


def logistic_gaps(backend: Backend) -> Call:
    X, y = dense(POINTS)
    points, codes = X.astype(np.float64), y[:LABELS].astype(np.int64)
    return lambda: backend.kernels.logistic_gaps(points[:LABELS], codes, points)


def best_pair(backend: Backend) -> Call:
    points, (a, b) = np.sort(rng.choice(POINTS, 600, replace=False)), rng.random((2, 600))
    return lambda: backend.kernels.best_pair(edges(), points, a, b, 1e-6)


def coverage_gains(backend: Backend) -> Call:
    nearness, (covered, weights) = rng.random((1000, 1000)), rng.random((2, 1000))
    return lambda: backend.kernels.coverage_gains(nearness, covered, weights, backend.threads)


def redraw(backend: Backend) -> Call:
    is_random, correct = np.arange(4) == 0, 1.0 * (rng.random(LABELS) < 0.8)
    # Each draw falls on RANDOM and on a labelled row, so the loop runs to the end.
    uniforms, log = rng.random((DRAWS, 2)) * [0.05, 1], np.empty((DRAWS, 8))
    bandit = Bandit(p_min=0.06, confidence=0.1, reward=0.0, gain=1 / DRAWS)

    def run() -> None:
        arguments = (is_random, correct, LABELS, uniforms, np.zeros(4), log)
        assert backend.kernels.redraw(bandit, *arguments) == DRAWS

    return run


KERNELS = [
    *(kernel_columns, sweep, extend_factor, shortlist),
    *(path_lengths, paths_from, neighbours, logistic_gaps, best_pair, coverage_gains, redraw),
]


@pytest.mark.parametrize("backend", ["native", "numpy"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_kernel(benchmark: Any, kernel: Callable[[Backend], Call], backend: str) -> None:
    call = kernel(backends.load(backend, thread_count(None)))
    benchmark.pedantic(call, rounds=3 if kernel is path_lengths else 15)


def test_floyd_warshall(benchmark: Any) -> None:
    benchmark.pedantic(floyd_warshall, (edges(),), {"directed": False})


def test_bandwidth(benchmark: Any) -> None:
    block, vector = np.ones((LABELS, ROWS), np.float32), np.ones(LABELS, np.float32)
    benchmark.pedantic(np.matmul, (vector, block), rounds=30, warmup_rounds=2)
