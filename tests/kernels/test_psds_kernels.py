import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

from albl import backends
from support import BACKENDS

seeds = st.integers(0, 2**32)
pytestmark = pytest.mark.parametrize("name", BACKENDS)


def squared_distances(seed, size):
    points = np.random.default_rng(seed).integers(12, size=(size, 2))  # Ties and duplicates.
    return cdist(points, points, "sqeuclidean")


def by_scipy(edges):
    return shortest_path(csgraph_from_dense(edges, null_value=np.inf), method="D")


@given(seeds, st.integers(1, 150), st.integers(1, 3))
def test_path_lengths_are_scipys(name, seed, size, threads):
    edges = np.expm1(np.sqrt(squared_distances(seed, size)))
    lengths = backends.load(name, threads).kernels.path_lengths(edges, threads)
    np.testing.assert_allclose(lengths, by_scipy(edges), rtol=1e-12)


def test_path_lengths_are_scipys_when_threads_share_the_work(name):
    points = np.random.default_rng(0).normal(size=(403, 3))
    edges = np.expm1(3 * cdist(points, points))
    lengths = backends.load(name, 3).kernels.path_lengths(edges, 3)
    np.testing.assert_allclose(lengths, by_scipy(edges), rtol=1e-12)


@given(seeds, st.integers(2, 60))
def test_paths_from_an_outsider_are_those_of_the_whole_graph(name, seed, size):
    edges = squared_distances(seed, size)
    lengths = backends.load(name, 1).kernels.paths_from(edges[0, 1:], by_scipy(edges[1:, 1:]))
    np.testing.assert_allclose(lengths, by_scipy(edges)[0, 1:])


@pytest.mark.parametrize("count", [0, 1, 2, 17, 40])
def test_several_outsiders_get_the_paths_that_each_would(name, count):
    rng, kernels = np.random.default_rng(0), backends.load(name, 1).kernels
    lengths, edges = by_scipy(squared_distances(0, 45)), 5 * rng.random((count, 45))
    expected = (edges[:, :, None] + lengths).min(axis=1)
    np.testing.assert_allclose(kernels.paths_from(edges, lengths), expected, rtol=1e-12)


@given(seeds, st.integers(2, 90), st.integers(1, 15))
def test_neighbours_are_the_nearest_others(name, seed, size, count):
    distances, count = squared_distances(seed, size), min(count, size - 1)
    expected = [
        [j for j in np.argsort(line, kind="stable") if j != i][:count]
        for i, line in enumerate(distances)
    ]
    assert backends.load(name, 2).kernels.neighbours(distances, count, 2).tolist() == expected


@given(seeds, st.integers(2, 40))
def test_best_pair_is_the_first_of_the_best(name, seed, count):
    rng, distances = np.random.default_rng(seed), squared_distances(seed, 50)
    points, (a, b) = rng.choice(50, count, replace=False), rng.integers(3, size=(2, count)) * 1.0

    def score(pair):
        i, j = pair
        return distances[points[i], points[j]] * (a[i] + a[j]) * (b[i] + b[j])

    expected = max(itertools.combinations(range(count), 2), key=score)
    assert backends.load(name, 1).kernels.best_pair(distances, points, a, b, 1e-9) == expected


@given(seeds, st.integers(2, 6), st.integers(0, 60), st.integers(1, 30), st.floats(0.01, 3))
def test_logistic_gaps_are_scikit_learns(name, seed, classes, extra, width, scale):
    rng = np.random.default_rng(seed)
    codes = np.r_[np.arange(classes), np.arange(classes), rng.integers(classes, size=extra)]
    points = scale * rng.normal(size=(100, width))
    points[: len(codes)] += scale * rng.normal(size=(classes, width))[codes]
    examples = points[: len(codes)]
    expected = np.sort(LogisticRegression(max_iter=1000).fit(examples, codes).predict_proba(points))
    gaps = backends.load(name, 1).kernels.logistic_gaps(examples, codes, points)
    np.testing.assert_allclose(gaps, expected[:, -1] - expected[:, -2], atol=1e-7)
