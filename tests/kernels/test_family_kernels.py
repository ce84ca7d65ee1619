"""Kernel values and forms, against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from albl import backends
from albl.backends.interface import ABSOLUTE, SPARSE, SQUARED, Forms, KernelSet, Points
from support import BACKENDS

pytestmark = pytest.mark.parametrize("name", BACKENDS)
seeds, threads = st.integers(0, 2**32 - 1), st.integers(1, 3)


def random_points(rng, size, width):
    words = rng.normal(size=(size, 30)) * (rng.random((size, 30)) < 0.2) / 3
    return Points(rng.normal(size=(size, width + 3)) / width**0.5, sparse.csr_array(words))


def random_kernels(rng, width):
    spans = np.array([[0, width, SQUARED], [1, 4, ABSOLUTE], [5, 25, SPARSE], [3, 4, SQUARED]])
    gammas, factors = (rng.random(shape) * (rng.random(shape) < 0.7) for shape in ((5, 4), (3, 5)))
    return KernelSet(spans, rng.random(width + 24), gammas, factors)


def by_definition(kernels, centres, rows):
    """Return centres x kernels x rows."""
    apart, weights = [], kernels.weights
    for first, end, metric in kernels.spans:
        a, b = (one.sparse.toarray() if metric == SPARSE else one.dense for one in (centres, rows))
        name = "cityblock" if metric == ABSOLUTE else "sqeuclidean"
        apart.append(cdist(a[:, first:end], b[:, first:end], name, w=weights[: end - first]))
        weights = weights[end - first :]
    terms = np.exp(-np.tensordot(kernels.gammas, apart, 1))
    return np.tensordot(kernels.factors, terms, 1).transpose(1, 0, 2)


@given(seeds, st.integers(0, 110), st.integers(0, 300), st.integers(1, 70), threads)
def test_kernel_values(name, seed, count, size, width, threads):
    rng = np.random.default_rng(seed)
    centres, rows = random_points(rng, count, width), random_points(rng, size, width)
    kernels, wider = random_kernels(rng, width), np.zeros((count, 3, size + 2))
    backends.load(name, 1).kernels.kernel_values(kernels, centres, rows, wider[..., 1:-1], threads)
    np.testing.assert_allclose(wider[..., 1:-1], by_definition(kernels, centres, rows), 0, 1e-13)
    assert not wider[..., [0, -1]].any()


def test_rows_far_from_the_origin_keep_their_digits(name):
    rng = np.random.default_rng(0)
    points, kernels, out = random_points(rng, 20, 5), random_kernels(rng, 5), np.empty((20, 3, 20))
    points.dense[::2, 0] += 1e9
    backends.load(name, 1).kernels.kernel_values(kernels, points, points, out, 1)
    np.testing.assert_allclose(out, by_definition(kernels, points, points), 0, 1e-13)


@given(seeds, st.integers(0, 110), st.integers(0, 300), st.integers(1, 400), st.integers(1, 9))
def test_mixture_values_are_exact_or_within_their_bound(name, seed, count, size, width, outputs):
    rng = np.random.default_rng(seed)
    centres, rows = random_points(rng, count, width), random_points(rng, size, width)
    kernels, trust = random_kernels(rng, width), rng.random(3)
    coefficients = rng.normal(size=(3, count, outputs))
    expected = np.einsum(
        "m,mlc,lmr->cr", trust, coefficients, by_definition(kernels, centres, rows)
    )
    terms, mixed = (kernels, centres, coefficients, trust, rows), backends.load(name, 1).kernels
    np.testing.assert_allclose(mixed.mixture_values(*terms, False, 2)[0], expected, 0, 1e-11)
    rough, errors = mixed.mixture_values(*terms, True, 2)
    lengths = trust * kernels.factors.sum(axis=1) @ np.linalg.norm(coefficients, axis=1)
    assert (abs(rough - expected) <= lengths[:, None] * errors).all()
    assert (errors < 1e-3).all()


@given(seeds, st.integers(0, 90), st.integers(1, 12), st.integers(1, 900), st.booleans(), threads)
def test_forms(name, seed, size, width, count, is_projected, threads):
    rng, kernels = np.random.default_rng(seed), backends.load(name, 1).kernels
    plain, pool = rng.normal(size=(size, width)), rng.normal(size=(count, width)).round(1)
    projection = rng.normal(size=(width, 3)) if is_projected else np.eye(width)
    knots = np.sort(rng.normal(size=(width, 9)).round(1))  # Some are equal.
    forms = Forms(
        knots,
        np.tanh(knots),
        rng.normal(size=(width, width)),
        np.array([1.5, 0.5]),
        projection if is_projected else np.empty((0, 0)),
        pool @ projection,
        rng.normal(size=(count, width)).astype(np.float32),
        min(8, count),
        0.5 * is_projected,
    )
    points = np.hstack([plain, np.full((size, 3 * width + 1), np.nan)])
    kernels.derive_forms(forms, kernels.rough_rows(forms.anchors), width, points, threads)

    apart = cdist(plain @ projection, forms.anchors, "sqeuclidean")
    edge = np.sort(apart)[:, [forms.neighbours - 1]]
    shares = np.clip(1 - (apart - edge) / (0.02 * edge + 2e-6), 0, 1)
    smoothed = 0.3 * plain + 0.7 * shares @ forms.means / shares.sum(axis=1, keepdims=True)
    expected = [
        plain,
        np.transpose(list(map(np.interp, plain.T, knots, forms.ranks))),
        plain @ forms.whitening,
        (np.linalg.norm(plain, axis=1, keepdims=True) - 1.5) / 0.5,
        smoothed / np.linalg.norm(smoothed, axis=1, keepdims=True) ** forms.flattening,
    ]
    np.testing.assert_allclose(points, np.hstack(expected), 0, 1e-7)
