"""Which trainer serves a task and an ``estimator`` argument."""

from collections.abc import Sequence
from typing import Any

from sklearn.frozen import FrozenEstimator

from albl._data.pool import Pool
from albl._labels.labeled import Label
from albl._labels.sources import Source
from albl._memory import Room
from albl._models.base import Trainer
from albl._models.default.trainer import FamilyTrainer
from albl._models.default_svm import DefaultSvm
from albl._models.estimators import checked_clone
from albl._models.frozen import GivenFrozen
from albl._models.given_estimator import GivenEstimator, GivenTagger
from albl._models.neural import NetworkClassifier, NetworkRegressor, is_network
from albl._models.number.given import GivenRegressor
from albl._models.number.model import NumberTrainer
from albl._models.svm import GivenSvc, is_rbf_svc
from albl.backends import Backend
from albl.backends.interface import Array


def checked_estimator(estimator: Any, pool: Pool, seed: int, task: str) -> Any:
    """Return None or "svm" as they are, and a seeded clone of a user's own."""
    kind = "regressor" if task == "number" else "classifier"
    if not isinstance(estimator, str):
        return None if estimator is None else checked_clone(estimator, pool, seed, task)
    if estimator != "svm":
        raise ValueError(
            f"unknown estimator {estimator!r}; pass None, 'svm' or a scikit-learn {kind}"
        )
    if task != "classes":
        raise ValueError(
            f"estimator='svm' is for classes; for task={task!r}, pass None or a scikit-learn {kind}"
        )
    return estimator


def default_trainer(
    pool: Pool,
    backend: Backend,
    room: Room,
    task: str,
    scans_pool: bool = False,
    descriptions: Sequence[tuple[Label, Array]] = (),
    sources: Sequence[Source] = (),
) -> FamilyTrainer:
    kind = NumberTrainer if task == "number" else FamilyTrainer
    return kind(pool, backend, room, task, scans_pool, descriptions, sources)


def given_trainer(
    estimator: Any,
    pool: Pool,
    classes: list[Label] | None,
    backend: Backend,
    task: str,
    scans_pool: bool,
    seed: int,
) -> Trainer:
    if is_network(estimator) and task == "number":
        estimator = NetworkRegressor(estimator, seed % 2**32)
    elif is_network(estimator):
        estimator = NetworkClassifier(
            estimator, classes if task == "classes" else None, seed % 2**32
        )
    if task == "number":
        return GivenRegressor(estimator, pool, backend, scans_pool)
    if task == "tags":
        return GivenTagger(estimator, pool, backend)
    if isinstance(estimator, str):
        return DefaultSvm(pool, backend)
    if isinstance(estimator, FrozenEstimator):
        return GivenFrozen(estimator, pool, classes, backend)
    if is_rbf_svc(estimator):
        return GivenSvc(estimator, pool, backend)
    return GivenEstimator(estimator, pool, classes, backend)
