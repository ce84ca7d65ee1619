"""The ridge regression and doubt's process, against their definitions."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from albl import backends
from albl.backends.interface import Choices
from support import BACKENDS

pytestmark = pytest.mark.parametrize("backend", BACKENDS)
RIDGES, CONSTANT = np.array([0.1, 0.5]), 0.3


def grams_of(size):
    points = np.random.default_rng(0).integers(4, size=(size, 3))  # With duplicates.
    return np.array([rbf_kernel(points, gamma=gamma) for gamma in (1.0, 0.2)])


def factors_of(grams, kernels, steps):
    factors = np.zeros((2, len(grams[0]) + 5, len(grams[0]) + 5))
    for first, end in zip([0, *steps], steps, strict=False):
        values = grams[:, first:end, :end].transpose(1, 0, 2)
        kernels.extend_factors(values, CONSTANT, RIDGES, factors[:, :end, :end], 2)
    return factors[:, : steps[-1], : steps[-1]]


@pytest.mark.parametrize("steps", [[1], [1, 2, 3, 9], [8], [70], [30, 31, 170, 173]])
def test_factors_invert_the_regularised_kernels_however_they_grow(backend, steps):
    grams = grams_of(steps[-1])
    factors = factors_of(grams, backends.load(backend, 1).kernels, steps)
    ridged = grams + CONSTANT + RIDGES[:, None, None] * np.eye(steps[-1])
    np.testing.assert_allclose(factors.mT @ factors, np.linalg.inv(ridged), 0, 1e-9)
    assert not np.triu(factors, 1).any()


@pytest.mark.parametrize("outputs", [1, 3, 6, 16, 37])
@pytest.mark.parametrize("steps", [[1], [8, 9], [140], [3, 6, 40]])
def test_errors_are_those_of_a_fit_without_each_row(backend, steps, outputs):
    size, kernels = steps[-1], backends.load(backend, 1).kernels
    grams, targets = grams_of(size), np.random.default_rng(1).normal(size=(size, outputs))
    factors = factors_of(grams, kernels, [size])
    coefficients, diagonals = np.zeros((2, size, outputs)), np.zeros((2, size))
    for first, end in zip([0, *steps], steps, strict=False):
        lines, innovations = factors[:, first:end, :end], np.empty((2, end - first, outputs))
        so_far = diagonals[:, :end].copy()
        errors = kernels.solve_ridges(
            lines, targets[:end], innovations, coefficients[:, :end], so_far, 2
        )
        diagonals[:, :end] = so_far
        np.testing.assert_allclose(innovations, lines @ targets[:end], atol=1e-12)

    for gram, ridge, own, error in zip(grams, RIDGES, coefficients, errors, strict=True):
        ridged = gram + CONSTANT + ridge * np.eye(size)
        np.testing.assert_allclose(own, np.linalg.solve(ridged, targets), atol=1e-9)
        held_out = [
            ridged[row, rest] @ np.linalg.solve(ridged[rest][:, rest], targets[rest])
            for row, rest in enumerate(~np.eye(size, dtype=bool))
        ]
        assert error == pytest.approx(np.square(targets - held_out).sum())


@pytest.mark.parametrize(("outputs", "new"), [(1, 1), (7, 1), (7, 3), (12, 5)])
@pytest.mark.parametrize("rows", [1, 1300])
def test_totals_follow_the_coefficients(backend, rows, outputs, new):
    rng, kernels = np.random.default_rng(0), backends.load(backend, 1).kernels
    values, trust = rng.random((30, 2, rows)), np.array([0.3, 0.7])
    shapes = (2, 30, outputs), (2, 30, new), (2, new, outputs)
    coefficients, lines, innovations = (rng.normal(size=shape) for shape in shapes)
    totals, out = np.empty((2, outputs, rows)), np.empty((outputs, rows))
    for step in ((coefficients, None), (lines, innovations)):
        kernels.update_totals(values, *step, trust, totals, out, 2)
        np.testing.assert_allclose(
            totals, np.einsum("lmr,mlc->mcr", values, coefficients), 0, 1e-10
        )
        np.testing.assert_allclose(out, np.tensordot(trust, totals, 1), 0, 1e-10)
        coefficients = coefficients + lines @ innovations


@pytest.mark.parametrize("shape", [(2, 0), (2, 1), (9, 700)])
def test_leaders_are_the_first_of_the_highest(backend, shape):
    values = np.random.default_rng(0).integers(-9, 9, shape).astype(float)
    lines, leads = backends.load(backend, 1).kernels.leaders(values)
    np.testing.assert_array_equal(lines, values.argmax(axis=0))
    np.testing.assert_array_equal(leads, np.diff(np.sort(values, axis=0), axis=0)[-1])


def posterior(rows, known):
    if not len(known):
        return rbf_kernel(rows) + CONSTANT
    across = rbf_kernel(known, rows) + CONSTANT
    noisy = rbf_kernel(known) + CONSTANT + 0.2 * np.eye(len(known))
    return rbf_kernel(rows) + CONSTANT - across.T @ np.linalg.solve(noisy, across)


@pytest.mark.parametrize("size", [5, 230])
def test_the_covariance_follows_known_and_replaced_rows(backend, size):
    rng, condition = np.random.default_rng(0), backends.load(backend, 1).kernels.condition
    rows, known = rng.normal(size=(size, 2)), rng.normal(size=(40, 2))
    noisy = rbf_kernel(known) + CONSTANT + 0.2 * np.eye(40)
    factor = np.tril(np.linalg.inv(np.linalg.cholesky(noisy)))
    covariance, heeded = np.full((size, size), np.nan), 0
    for count, replaced in (0, size), (0, 2), (9, size), (10, 0), (11, 4), (11, 1), (40, 3):
        fresh = np.sort(rng.choice(size, replaced, replace=False))
        rows[fresh] = rng.normal(size=(replaced, 2))
        values, prior = rbf_kernel(known, rows)[:count], rbf_kernel(rows)[fresh]
        own = np.ascontiguousarray(factor[:count, :count])
        condition(own, values, CONSTANT, heeded, fresh, prior, covariance, 2)
        np.testing.assert_allclose(covariance, posterior(rows, known[:count]), 0, 1e-11)
        heeded = count


@pytest.mark.parametrize("evenness", [0.0, 5.0])
def test_a_batch_is_what_conditioning_on_each_row_gives(backend, evenness):
    rng, size = np.random.default_rng(0), 25
    rows, doubt = rng.normal(size=(size, 2)), rng.random(size)
    rows[7], doubt[[3, 7]] = rows[3], 1  # A tie, which the order must settle.
    available, distinct = np.arange(size) != 1, np.arange(size) != 2
    alike, order = rbf_kernel(rows) > 0.9, np.arange(size, dtype=np.uint64)[::-1].copy()
    shares, counts = np.array([rows[:, 0] > 0, rows[:, 0] <= 0], float), np.array([1.0, 3.0])
    flags = available, distinct, alike, order
    choices = Choices(posterior(rows, []), 0.2, doubt, *flags, shares, counts, evenness)
    batch = backends.load(backend, 1).kernels.doubt_batch(choices, size, 2)

    expected = []
    while len(left := np.setdiff1d(np.flatnonzero(available), expected)):
        before = posterior(rows, rows[expected]).diagonal()
        apart = [x for x in left if distinct[x] and not alike[expected, x].any()]
        common = np.log(counts + shares[:, expected].sum(axis=1)) @ shares
        balance = np.sqrt(np.maximum(np.exp(-evenness * (common - common.min())), 1e-3))
        scores = {}
        for x in apart or left:
            less = before - posterior(rows, rows[[*expected, x]]).diagonal()
            removed = np.delete(doubt * less, expected).sum()
            scores[x] = round(doubt[x] * balance[x] * removed, 10), x
        expected.append(max(scores, key=scores.get))
    assert batch == expected
