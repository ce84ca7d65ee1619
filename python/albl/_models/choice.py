"""Which trainer serves an ``estimator`` argument."""

from typing import Any

from albl._data.pool import Pool
from albl._labels.labeled import Label
from albl._models.base import Trainer
from albl._models.default_svm import DefaultSvm
from albl._models.estimators import checked_clone
from albl._models.given_estimator import GivenEstimator
from albl._models.svm import GivenSvc, is_rbf_svc
from albl.backends import Backend


def checked_estimator(estimator: Any, pool: Pool, seed: int) -> Any:
    """Return None or "svm" as they are, and a seeded clone of a classifier."""
    if isinstance(estimator, str) and estimator != "svm":
        raise ValueError(
            f"unknown estimator {estimator!r}; pass None, 'svm' or a scikit-learn classifier"
        )
    is_own = not (estimator is None or isinstance(estimator, str))
    return checked_clone(estimator, pool, seed) if is_own else estimator


def trainer_for(
    estimator: Any, pool: Pool, classes: list[Label] | None, backend: Backend
) -> Trainer:
    """Return the trainer of any but the default model."""
    if isinstance(estimator, str):
        return DefaultSvm(pool, backend)
    if is_rbf_svc(estimator):
        return GivenSvc(estimator, pool, backend)
    return GivenEstimator(estimator, pool, classes, backend)
