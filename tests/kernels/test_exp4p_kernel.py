import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from albl import backends
from albl.backends.interface import Bandit
from support import BACKENDS


@pytest.mark.parametrize("name", BACKENDS)
def test_one_redraw_worked_by_hand(name):
    # Weights 3 : 1 and p_min = 0.1 give p = (0.7, 0.3). Three of ten rows are labelled.
    log_weights, log = np.log([3.0, 1.0]), np.zeros((2, 6))
    uniforms = np.array([[0.8, 0.25], [0.8, 0.35]])  # RANDOM on row 2; then on a new row.
    redraws = backends.load(name, 1).kernels.redraw(
        Bandit(p_min=0.1, confidence=0.2, reward=0.4, gain=1 / 20),
        np.array([False, True]),
        np.array([False, False, True]),
        10,
        uniforms,
        log_weights,
        log,
    )
    q = 0.3 / 10
    reward = 0.4 + (1 / q) / (10 * 20)
    assert redraws == 1
    assert log[0] == pytest.approx([1, 2, q, reward, 0.7, 0.3])
    assert np.exp(log_weights) == pytest.approx(
        [3 * math.exp(0.05 * 0.2 / 0.7), math.exp(0.05 * (reward * 0.1 / q + 0.2 / 0.3))]
    )


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(0, 3))
def test_backends_agree(seed, experts, unlabeled):
    rng = np.random.default_rng(seed)
    is_random, correct = np.arange(experts) < max(1, experts - 1), rng.random(50) < 0.7
    uniforms, results = rng.random((200, 2)) * [0.6, 1], []
    for name in BACKENDS:
        log_weights, log = np.linspace(1, 0, experts) + 800, np.zeros((200, 4 + experts))
        redraws = backends.load(name, 1).kernels.redraw(
            Bandit(0.05, 0.1, 0.3, 0.01),
            is_random,
            correct.astype(float),
            50 + unlabeled,
            uniforms,
            log_weights,
            log,
        )
        results.append([redraws, *log_weights, *log.ravel()])
    np.testing.assert_allclose(*results, rtol=1e-9)
