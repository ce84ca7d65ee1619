import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from albl._rbf.points import distances
from albl.backends.interface import Points


@pytest.mark.parametrize("count", [1, 16, 17, 100])
def test_every_way_of_multiplying_sparse_rows_agrees(count):
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(300, 600)) * (rng.random((300, 600)) < np.linspace(0, 0.3, 600))
    rows = Points(np.empty((300, 0)), sparse.csr_array(dense))
    some = distances(rows.take(slice(count)), rows)
    np.testing.assert_allclose(some, cdist(dense[:count], dense, "sqeuclidean"), atol=1e-12)
    # A distance must not depend on which other rows were asked for.
    np.testing.assert_array_equal(some, distances(rows, rows)[:count])
