import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from albl import backends
from support import BACKENDS


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("size", "count"), [(1, 1), (9, 3), (70, 1), (70, 6)])
def test_leave_one_out_matches_a_fit_without_each_row(backend, size, count):
    rng, kernels = np.random.default_rng(0), backends.load(backend, 1).kernels
    gram, targets = rbf_kernel(rng.normal(size=(size, 3))), rng.normal(size=(size, count))
    factor = np.zeros((size + 5, size + 5))[:size, :size]
    kernels.extend_factor(gram, 0.1, 0, factor)
    weights, residuals = np.empty((2, size, count))
    kernels.leave_one_out(factor, 0.3, targets, weights, residuals)

    ridged = gram + 0.3 + 0.1 * np.eye(size)
    np.testing.assert_allclose(weights, np.linalg.solve(ridged, targets), atol=1e-10)
    for row, rest in enumerate(~np.eye(size, dtype=bool)):
        fit = ridged[row, rest] @ np.linalg.solve(ridged[rest][:, rest], targets[rest])
        np.testing.assert_allclose(residuals[row], targets[row] - fit, atol=1e-10)


@pytest.mark.parametrize("backend", BACKENDS)
def test_variance_removed_matches_conditioning_on_each_row(backend):
    rng = np.random.default_rng(0)
    covariance, weights = rbf_kernel(rng.normal(size=(13, 2))), rng.random(13)
    after = [covariance - np.outer(c, c) / (c[x] + 0.2) for x, c in enumerate(covariance)]
    expected = [weights @ (covariance - left).diagonal() for left in after]
    removed = backends.load(backend, 1).kernels.variance_removed(covariance, weights, 0.2)
    np.testing.assert_allclose(removed, expected, rtol=1e-12)
