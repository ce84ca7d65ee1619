"""The model for ``estimator="svm"``: an RBF SVM, one-vs-rest, with a weight per feature."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.extmath import safe_sparse_dot

from albl._data.examples import Examples
from albl._data.features import Features, spread_out
from albl._data.pool import Pool
from albl._labels.labeled import Labeled
from albl._models import libsvm
from albl._models.fitting import fit_quietly
from albl._models.relevance import last_checkpoint, reweighted
from albl._models.scaling import default_weights
from albl._models.svm import SvmTrainer
from albl._rbf.decision import DecisionFunction
from albl._recent import Recent
from albl.backends import Backend
from albl.backends.interface import Doubles

_C = 5.0
_MOST_FEATURES_TO_WEIGH = 256
_MOST_LABELS_TO_WEIGH_BY = 500
_SLOPE_ROWS = 300
_WEIGHTS_KEPT = 4  # The advice on stopping goes back to earlier labels.
_SLOW_PRODUCTS = 10**9


class DefaultSvm(SvmTrainer):
    def __init__(self, pool: Pool, backend: Backend) -> None:
        super().__init__(pool, default_weights(pool), backend)
        # Not seeded: the same labels should give the same model.
        self._slope_rows = spread_out(pool.size, _SLOPE_ROWS)
        self._weights = Recent[Doubles](_WEIGHTS_KEPT)

    def kernel_weights(self, labeled: Labeled) -> Doubles:
        count = last_checkpoint(len(labeled))
        if not count or self._pool.width > _MOST_FEATURES_TO_WEIGH:
            return self.metric.weights
        early = labeled.first(count)
        chosen = early.by_row[spread_out(count, _MOST_LABELS_TO_WEIGH_BY)]
        some = Labeled(early.rows[chosen], *early.task.within(early.codes[chosen]))
        pool, weights, at = self._pool, self.metric.weights, self._slope_rows
        return self._weights.get(
            some.rows.tobytes() + some.codes.tobytes(),
            lambda: reweighted(pool, weights, some, at, self._backend),
        )

    def _fit(self, labeled: Labeled, gram: Doubles) -> DecisionFunction:
        order, count = labeled.by_row, len(labeled.classes)
        gram, codes = gram.take(order, axis=0).take(order, axis=1), labeled.codes[order]
        classes, svc = [1] if count == 2 else range(count), SVC(C=_C)
        fits = [libsvm.solve(svc, gram, 1 * (codes == code), np.ones(2)) for code in classes]
        weights = np.hstack([fit.weights for fit in fits])[order.argsort()]
        return replace(fits[0], weights=weights, intercepts=np.hstack([f.intercepts for f in fits]))

    def _estimator_maker(self, labeled: Labeled, examples: Examples) -> Callable[[], Any]:
        return partial(_fitted_pipeline, self.kernel_weights(labeled), labeled, examples)


def _step(function: Callable[..., Any], **keywords: Any) -> Any:
    """Return a step that gives arrays, whatever output scikit-learn is set to."""
    return FunctionTransformer(function, kw_args=keywords).set_output(transform="default")


def _fitted_pipeline(weights: Doubles, labeled: Labeled, examples: Examples) -> Any:
    features, count = Features(examples.numbers), len(labeled.classes)
    roots = sparse.diags_array(np.sqrt(weights), format="csr")
    steps = [
        # LIBSVM expands the squared distance, which is exact only near the origin.
        StandardScaler(with_mean=not features.is_sparse, with_std=False).set_output(
            transform="default"
        ),
        _step(safe_sparse_dot, b=roots),
    ]
    X, svc = examples.inputs(labeled.by_row), SVC(C=_C, gamma=1.0)
    if count > 2 and count * len(labeled) ** 2 * features.cells_per_row > _SLOW_PRODUCTS:
        # Every class's SVC would compute the same kernel again.
        centres = make_pipeline(*steps).fit_transform(X)
        steps.append(_step(rbf_kernel, Y=centres, gamma=1.0))
        svc = SVC(C=_C, kernel="precomputed")
    model = make_pipeline(*steps, svc if count == 2 else OneVsRestClassifier(svc))
    return examples.for_raw_rows(fit_quietly(model, X, labeled.labels[labeled.by_row]))
