"""Both backends' block kernels, against plain formulas and against each other."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from albl import backends
from albl.backends.interface import UNSURE, QuireTerms, SvmTerms
from support import BACKENDS

seeds = st.integers(0, 2**32)
each_backend = pytest.mark.parametrize("name", BACKENDS)


def stored(values, backend):
    if backend.cell == np.uint16:
        return np.rint(values * 65535).astype(np.uint16)
    return values.astype(np.float32)


@each_backend
@given(seeds, st.integers(1, 3000), st.integers(1, 40), st.integers(1, 40), st.integers(1, 3))
def test_kernel_columns_are_rbf_values(name, seed, rows, features, centres, threads):
    backend, rng = backends.load(name, threads), np.random.default_rng(seed)
    X, Z = (rng.normal(size=(size, features)) / features**0.5 for size in (rows, centres))
    expected = np.exp(-cdist(Z, X, "sqeuclidean"))
    for real, tolerance in (np.float32, 2e-5), (np.float64, 1e-5):
        cell = backend.cell
        wider = np.zeros((centres, rows + 2), cell)
        terms = X.astype(real), (2 * Z).astype(real), -(Z**2).sum(axis=1), (X**2).sum(axis=1)
        backend.kernels.kernel_columns(*terms, wider[:, 1:-1], threads)
        values = wider / (65535 if cell == np.uint16 else 1)
        np.testing.assert_allclose(values[:, 1:-1], expected, rtol=0, atol=tolerance)
        assert not values[:, [0, -1]].any()


@each_backend
@given(seeds, st.integers(1, 1500), st.integers(1, 300), st.integers(1, 7), st.booleans())
def test_kernel_columns_read_halves_and_clip(name, seed, rows, features, centres, clips):
    backend, rng = backends.load(name, 2), np.random.default_rng(seed)
    X, Z = (rng.normal(size=(size, features)) / features**0.5 for size in (rows, centres))
    X = X.astype(np.float16)
    limits = np.sort(rng.normal(size=(2, features)).astype(np.float32) / features**0.5, axis=0)
    seen = X.astype(np.float64).clip(*limits) if clips else X.astype(np.float64)
    terms = (2 * Z).astype(np.float32), -(Z**2).sum(axis=1), (seen**2).sum(axis=1)
    for tile in (X.view(np.uint16), X.astype(np.float32)):
        out = np.zeros((centres, rows), backend.cell)
        backend.kernels.kernel_columns(tile, *terms, out, 2, limits if clips else None)
        values = out / (65535 if backend.cell == np.uint16 else 1)
        np.testing.assert_allclose(values, np.exp(-cdist(Z, seen, "sqeuclidean")), atol=2e-5)


@each_backend
@given(seeds, st.sampled_from([1, 90, 20_000]), st.integers(2, 9), st.integers(1, 3))
def test_sweep_adds_a_mix_of_sums_to_its_totals(name, seed, rows, classes, sums):
    backend, rng = backends.load(name, 2), np.random.default_rng(seed)
    kernel = np.rint(rng.random((12, rows)) * 65535) / 65535
    first, change, mix, intercepts = (
        rng.standard_normal(shape, np.float32)
        for shape in [(12, classes), (12, sums), (classes, sums), classes]
    )
    outputs = np.empty(rows, np.float32), np.empty(rows, np.int32)
    totals = np.zeros((classes, rows + 1), np.float32)[:, 1:]
    full = SvmTerms(first, intercepts, np.empty(0, np.int32), 0.0, *outputs, totals=totals)
    for svm in (full, full._replace(weights=change, mix=mix)):
        backend.kernels.sweep([stored(kernel, backend)], rows, svm, QuireTerms.absent(12), 2)
    expected = (first + change @ mix.T).T @ kernel
    np.testing.assert_allclose(totals, expected, atol=1e-4)
    gaps = np.diff(np.sort(expected.T + intercepts))[:, -1]
    np.testing.assert_allclose(outputs[0], gaps, atol=2e-4)


@each_backend
@given(seeds, st.integers(1, 50), st.integers(1, 40))
def test_scaled_rows_are_numpys_to_the_bit(name, seed, rows, features):
    rng = np.random.default_rng(seed)
    X, limits = rng.normal(size=(rows, features)), np.sort(rng.normal(size=(2, features)), axis=0)
    limits[:, 0] = -np.inf, np.inf
    origin, factors = rng.normal(size=(2, features))
    scaled = backends.load(name, 1).kernels.scaled_rows(X, limits, origin, factors)
    np.testing.assert_array_equal(scaled, (X.clip(*limits) - origin) * factors)


def judged(values, classes, one_vs_one):
    """Return one row's class and margin, the slow way."""
    if len(values) == 1:
        return int(values[0] >= 0), abs(values[0])
    if not one_vs_one:
        return values.argmax(), np.diff(np.sort(values))[-1]
    between = dict(zip(itertools.combinations(range(classes), 2), values, strict=True))
    winners = [a if value > 0 else b for (a, b), value in between.items()]
    ranking = sorted(range(classes), key=lambda c: -winners.count(c))
    return ranking[0], abs(between[tuple(sorted(ranking[:2]))])


def swept_svm(backend, seed, rows, columns, classes, one_vs_one, error):
    rng = np.random.default_rng(seed)
    kernel = np.rint(rng.random((columns, rows)) * 65535) / 65535
    one_vs_one = one_vs_one and classes > 2
    width = classes - 1 if one_vs_one or classes == 2 else classes
    weights = rng.normal(size=(columns, width)) * (rng.random((columns, 1)) < 0.8)
    own = rng.integers(classes, size=columns if one_vs_one else 0).astype(np.int32)
    if one_vs_one:
        values = [
            weights[own == a, b - 1] @ kernel[own == a] + weights[own == b, a] @ kernel[own == b]
            for a, b in itertools.combinations(range(classes), 2)
        ]
    else:
        values = weights.T @ kernel
    intercepts = rng.normal(size=len(values)).astype(np.float32)
    outputs = np.empty(rows, np.float32), np.empty(rows, np.int32)
    svm = SvmTerms(weights.astype(np.float32), intercepts, own, error, *outputs)
    panels = np.array_split(stored(kernel, backend), min(3, columns))
    backend.kernels.sweep(panels, rows, svm, QuireTerms.absent(columns), 2)
    return svm, np.transpose(values) + intercepts, one_vs_one


shapes = (st.integers(1, 150), st.integers(1, 30), st.integers(2, 6), st.booleans())


@each_backend
@given(seeds, *shapes, st.sampled_from([1e-4, 0.3]))
def test_sweep_bounds_margins_under_any_error_within_its_limit(
    name, seed, rows, columns, classes, one_vs_one, error
):
    backend = backends.load(name, 2)
    svm, values, one_vs_one = swept_svm(backend, seed, rows, columns, classes, one_vs_one, error)
    values += np.random.default_rng(seed).choice([-0.8, 0.8], values.shape) * error
    predicted, margins = np.transpose([judged(line, classes, one_vs_one) for line in values])
    assert (svm.bounds <= margins).all()
    assert ((svm.predicted == predicted) | (svm.predicted == UNSURE)).all()
    if error < 0.01:
        is_clear = np.abs(values).min(axis=1) > 10 * error
        np.testing.assert_allclose(svm.bounds[is_clear], margins[is_clear], atol=4 * error)
        assert (svm.predicted != UNSURE)[is_clear & (margins > 10 * error)].all()


@given(seeds, *shapes)
def test_sweeps_agree(seed, rows, columns, classes, one_vs_one):
    native, twin = (
        swept_svm(backends.load(name, 2), seed, rows, columns, classes, one_vs_one, 0.1)[0]
        for name in BACKENDS
    )
    np.testing.assert_allclose(native.bounds, twin.bounds, atol=1e-4)
    np.testing.assert_array_equal(native.predicted, twin.predicted)


@each_backend
@given(seeds, st.sampled_from([1, 77, 40_000]), st.sampled_from([1, 3, 7]), st.integers(0, 5))
def test_sweep_scores_quire(name, seed, rows, targets, updates):
    backend, rng = backends.load(name, 2), np.random.default_rng(seed)
    kernel = rng.random((20, rows))
    weights = rng.normal(scale=0.05, size=(20, targets + updates)).astype(np.float32)
    before = rng.random(rows, np.float32) / 2
    quire = QuireTerms(weights, targets, 0.5, 0.0, 0.0, before.copy(), np.empty(rows, np.float32))
    backend.kernels.sweep([stored(kernel, backend)], rows, SvmTerms.absent(20), quire, 2)

    means, lines = np.split(weights.T @ kernel, [targets])
    explained = before + (lines**2).sum(axis=0)
    goals = 2 * np.eye(targets) - 1 if targets > 1 else [[1], [-1]]
    worst = np.max([((means.T - goal) ** 2).sum(axis=1) for goal in goals], axis=0)
    np.testing.assert_allclose(quire.explained, explained, atol=1e-4)
    np.testing.assert_allclose(quire.bounds, worst / (np.maximum(1 - explained, 0) + 0.5), 1e-4)


@each_backend
@given(seeds, st.integers(0, 5000), st.integers(0, 50), st.sampled_from([-1, 3, np.inf]))
def test_shortlist_keeps_the_lowest_available_rows(name, seed, rows, count, limit):
    rng = np.random.default_rng(seed)
    bounds, available = rng.integers(200, size=rows).astype(np.float32), rng.random(rows) < 0.7
    ranked = sorted((bounds[i], i) for i in np.flatnonzero(available) if bounds[i] <= limit)
    chosen = backends.load(name, 1).kernels.shortlist(bounds, available, limit, count)
    assert chosen.tolist() == sorted(row for _, row in ranked[:count])
