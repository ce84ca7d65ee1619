import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from albl import backends
from support import BACKENDS

FORMS = {
    "float16": lambda rows: rows.astype(np.float16).view(np.uint16),
    "float32": lambda rows: rows.astype(np.float32),
    "float64": lambda rows: rows,
    "sparse": sparse.csr_array,
}


def measured(backend, form, centres, rows, threads=2):
    centres = sparse.csr_array(centres) if form == "sparse" else centres
    return backends.load(backend, 1).kernels.squared_distances(centres, FORMS[form](rows), threads)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("count", "size", "width"),
    [(0, 3, 2), (3, 0, 2), (1, 1, 1), (2, 37, 19), (4, 300, 3), (7, 33, 1), (61, 2100, 300)],
)
def test_distances_match_their_definition(backend, form, count, size, width):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(size, width)).clip(0).astype(np.float16).astype(float)
    centres = rng.normal(size=(count, width)).clip(0)
    expected = cdist(centres, rows, "sqeuclidean")
    np.testing.assert_allclose(measured(backend, form, centres, rows), expected, rtol=1e-11)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("form", ["float64", "sparse"])
@pytest.mark.parametrize("count", [1, 9])
def test_far_from_the_origin_no_digits_are_lost_and_equal_rows_get_zero(backend, form, count):
    rows = np.random.default_rng(0).normal(size=(50, 6)).clip(0)
    rows[:, 0] += 1e9 * (np.arange(50) % 3)
    expected = cdist(rows[1 : 1 + count], rows, "sqeuclidean")
    found = measured(backend, form, rows[1 : 1 + count], rows)
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=0)


@pytest.mark.parametrize("form", FORMS)
def test_threads_change_no_bit(form):
    rows = np.random.default_rng(0).normal(size=(3000, 100)).clip(0)
    one, three = (measured("native", form, rows[:70], rows, threads) for threads in (1, 3))
    assert np.array_equal(one, three)


def test_the_native_kernel_checks_its_input():
    for form in FORMS:
        with pytest.raises(ValueError, match="differ in width"):
            measured("native", form, np.ones((2, 3)), np.ones((2, 4)))
    with pytest.raises(ValueError, match="both be CSR"):
        backends.load("native", 1).kernels.squared_distances(
            np.ones((2, 3)), sparse.csr_array(np.ones((2, 3))), 1
        )
