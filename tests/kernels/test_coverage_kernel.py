import numpy as np
import pytest

from albl import backends
from support import BACKENDS


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (7, 13), (1500, 1500)])
def test_kernel_matches_its_definition(backend, shape):
    rng = np.random.default_rng(0)
    h, covered, weights = rng.random(shape), rng.random(shape[1]), rng.random(shape[1])
    expected = [np.dot((line - covered)[line > covered], weights[line > covered]) for line in h]
    gains = backends.load(backend, 2).kernels.coverage_gains(h, covered, weights, 2)
    np.testing.assert_allclose(gains, expected, rtol=1e-12)


def test_native_kernel_checks_shapes():
    kernels = backends.load("native", 1).kernels
    with pytest.raises(ValueError, match="each reference row"):
        kernels.coverage_gains(np.ones((2, 3)), np.ones(2), np.ones(3), 1)
