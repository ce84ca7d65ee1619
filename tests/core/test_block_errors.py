"""Exact selection rests on this: a sweep's sums are off by no more than the block says."""

import numpy as np
import pytest
from scipy import sparse

from albl import backends
from albl._data.pool import Pool
from albl._rbf.centres import Centres
from albl._rbf.decision import DecisionFunction
from albl._rbf.kernel import Rbf
from albl._scan.block import Block
from albl.backends.interface import QuireTerms, SvmTerms
from support import BACKENDS

POOLS = {
    "doubles": lambda X: X,
    "singles": lambda X: X.astype(np.float32),
    "far from zero": lambda X: (X + 30).astype(np.float32),
    "sparse": lambda X: sparse.csr_array(X.clip(0)),
}


def swept(X, backend, count, decision):
    """Return the sweep's margins, the exact ones, and the error that the block allows a sum."""
    pool = Pool(X, 10**9, None)
    kernel = Rbf.for_pool(pool, pool.standard_weights, backends.load(backend, 1))
    centres = Centres(kernel, np.arange(count), pool.features.take(np.arange(count)))
    block = Block(pool.features, kernel, 10**9)
    block.set_centres(centres)
    terms = SvmTerms(
        decision.weights.astype(np.float32),
        decision.intercepts.astype(np.float32),
        decision.own_class,
        0.0,
        np.empty(pool.size, np.float32),
        np.empty(pool.size, np.int32),
    )
    block.sweep(terms, QuireTerms.absent(count))
    groups = decision.own_class if decision.one_vs_one else None
    exact = decision.classify(centres.values_on(pool.whole), kernel.backend)[1]
    return terms.bounds, exact, block.error_of_sums(decision.weights, groups)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("form", POOLS)
@pytest.mark.parametrize("count", [2, 30, 400])
@pytest.mark.parametrize("one_vs_one", [False, True])
def test_the_error_covers_every_row_and_is_not_idle(backend, form, count, one_vs_one):
    rng = np.random.default_rng(count)
    weights = rng.normal(size=(count, 1)) * rng.choice([1, 50], (count, 1))
    own_class = np.arange(count if one_vs_one else 0, dtype=np.int32) % 2
    decision = DecisionFunction(weights, np.zeros(1), own_class)
    margins, exact, error = swept(POOLS[form](rng.normal(size=(3000, 6))), backend, count, decision)
    worst = np.abs(margins - exact).max()
    assert worst <= error < 1e-3 * np.abs(weights).sum()
    if backend == "native" and form == "doubles":
        assert error < 10 * worst
