"""The model for ``estimator=None``."""

from typing import Any

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from albl._engine.labeled import Labeled
from albl._engine.machine import Machine
from albl._engine.pool import Pool
from albl._engine.svm import fit_on_features, train_svc
from albl.backends.interface import Doubles

_C = 5.0


class DefaultSvm:
    """An RBF SVM on the standardised pool."""

    def __init__(self, pool: Pool, seed: int) -> None:
        self._pool = pool
        self.metric = pool.standard_weights

    def kernel_weights(self, labeled: Labeled) -> Doubles:
        return self.metric

    def train(self, labeled: Labeled, gram: Doubles) -> Machine:
        return train_svc(SVC(C=_C, kernel="precomputed"), labeled, gram)

    def standalone(self, labeled: Labeled) -> Any:
        from scipy import sparse
        from sklearn.utils.extmath import safe_sparse_dot

        roots = sparse.diags_array(self.metric**0.5, format="csr")
        scale = FunctionTransformer(
            safe_sparse_dot, kw_args={"b": roots}, validate=True, accept_sparse=True
        )
        return fit_on_features(make_pipeline(scale, SVC(C=_C, gamma=1.0)), self._pool, labeled)
