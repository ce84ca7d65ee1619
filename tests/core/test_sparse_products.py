import numpy as np
import pytest
from scipy import sparse

from albl._rbf.kernel import _mixed_products, _products


@pytest.mark.parametrize("count", [1, 16, 17, 100])
def test_every_way_of_multiplying_sparse_rows_agrees(count):
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(300, 600)) * (rng.random((300, 600)) < np.linspace(0, 0.3, 600))
    rows = sparse.csr_array(dense)
    expected = dense[:count] @ dense.T
    np.testing.assert_allclose(_mixed_products(rows[:count], rows), expected, atol=1e-12)
    # A distance must not depend on which other rows were asked for.
    np.testing.assert_array_equal(_products(rows[:count], rows), _products(rows, rows)[:count])
