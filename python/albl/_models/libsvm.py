"""LIBSVM on a Gram matrix that the library made.

On a few hundred labels, an ``SVC``'s checks take several times as long as LIBSVM. So this calls the
function that ``SVC.fit`` ends in.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, _libsvm

from albl._rbf.decision import DecisionFunction
from albl.backends.interface import Doubles, Indices


def solve(svc: SVC, gram: Doubles, codes: Indices, class_weights: Doubles) -> DecisionFunction:
    """Train with the settings of ``svc``. Each class has a weight, and some label."""
    _libsvm.set_verbosity_wrap(svc.verbose)
    settings = {name: getattr(svc, name) for name in ("C", "tol", "cache_size", "max_iter")}
    support, _, _, coefficients, intercepts, _, _, status, _ = _libsvm.fit(
        gram,
        codes.astype(np.float64),
        kernel="precomputed",
        class_weight=class_weights,
        shrinking=svc.shrinking,
        **settings,
    )
    if status:
        warnings.warn(f"the SVM stopped early (max_iter={svc.max_iter})", ConvergenceWarning, 1)
    weights = np.zeros((len(codes), len(coefficients)))
    weights[support] = coefficients.T
    if len(class_weights) == 2:  # LIBSVM's value is positive for the first class.
        return DecisionFunction(-weights, -intercepts, np.empty(0, np.int32))
    return DecisionFunction(weights, intercepts, codes.astype(np.int32))
