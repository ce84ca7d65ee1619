"""The twin of logistic.cpp, on SciPy's L-BFGS-B with scikit-learn's settings."""

import numpy as np
from scipy.optimize import minimize

from albl.backends.interface import Doubles, Indices
from albl.backends.threads import blas_threads

_OPTIONS = {"maxiter": 1000, "maxls": 50, "gtol": 1e-4, "ftol": 64 * np.finfo(float).eps}


def logistic_gaps(examples: Doubles, codes: Indices, points: Doubles) -> Doubles:
    classes, count = int(codes.max()) + 1, len(codes)
    weighted = 1 if classes == 2 else classes  # Of two classes, the first scores zero.
    own = codes, np.arange(count)

    def scores_of(rows: Doubles, weights: Doubles) -> Doubles:
        scores = np.zeros((classes, len(rows)))
        scores[-weighted:] = weights[:, :-1] @ rows.T + weights[:, -1:]
        return np.asarray(scores - scores.max(axis=0))

    def mean_loss(flat: Doubles) -> tuple[float, Doubles]:
        weights = flat.reshape(weighted, -1)
        scores, slopes = scores_of(examples, weights), np.empty_like(weights)
        errors = np.exp(scores)
        totals = errors.sum(axis=0)
        errors /= totals
        errors[own] -= 1
        slopes[:, :-1] = errors[-weighted:] @ examples + weights[:, :-1]
        slopes[:, -1] = errors[-weighted:].sum(axis=1)
        loss = np.log(totals).sum() - scores[own].sum() + np.square(weights[:, :-1]).sum() / 2
        return loss / count, slopes.ravel() / count

    start = np.zeros(weighted * (examples.shape[1] + 1))
    with blas_threads(1):  # Many small calls lose more to threads than they gain.
        fitted = minimize(mean_loss, start, method="L-BFGS-B", jac=True, options=_OPTIONS).x
    odds = np.sort(np.exp(scores_of(points, fitted.reshape(weighted, -1))), axis=0)
    return np.asarray((odds[-1] - odds[-2]) / odds.sum(axis=0))
