"""Wrappers that give a skorch network the targets that it needs. Pickled models name them."""

import copy
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.pipeline import Pipeline

from albl._models.fitting import cloned, fit_quietly
from albl._models.numbered import NumberedLabels
from albl._models.outputs import chances_of, numbers_of
from albl._models.wrapper import Wrapper
from albl.backends.interface import Array, Doubles


class _Network(Wrapper):
    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """skorch would copy by pickling, which fails for a module that a function defines."""
        if (network := _last_step(vars(self).get("estimator_"))) is not None:
            _copy_of(network, memo)
        own: Self = _copy_of(self, memo)
        return own


class NetworkClassifier(NumberedLabels, _Network):
    """The network's first outputs stand for ``classes_``, and any others are left out.

    It never sees the labels themselves: on a GPU, one that is out of range ends the process's work.
    """

    def __init__(self, estimator: Any, classes: Any = None, random_state: int = 0) -> None:
        super().__init__(estimator, classes)
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        has_one_output = "BCE" in str(_last_step(self.estimator).criterion)
        targets = self._numbered(y).astype(np.float32 if has_one_output else np.int64)
        try:
            self.estimator_ = _trained(self.estimator, X, targets, self.random_state)
        except IndexError as error:
            if "Target" not in str(error):
                raise
            count = len(self.classes_)
            raise ValueError(f"it needs an output for each of {count} classes ({error})") from error
        return self

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Doubles:
        chances = chances_of(self.estimator_, X, self.classes_, has_spare_columns=True)
        own = chances[:, : len(self.classes_)].astype(np.float64) + 1e-300
        return np.asarray(own / own.sum(axis=1, keepdims=True))


class NetworkRegressor(RegressorMixin, _Network):  # type: ignore[misc]
    """The targets get the shape of the network's output, or the loss would pair all with all."""

    def __init__(self, estimator: Any, random_state: int = 0) -> None:
        self.estimator, self.random_state = estimator, random_state

    def fit(self, X: Any, y: Any) -> Self:
        targets = np.array(y, np.float32).ravel()
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "Using a target size")
                self.estimator_ = _trained(self.estimator, X, targets[:, None], self.random_state)
        except UserWarning:
            self.estimator_ = _trained(self.estimator, X, targets, self.random_state)
        return self

    def predict(self, X: Any) -> Doubles:
        return numbers_of(self.estimator_, X)


def is_network(estimator: Any) -> bool:
    settings = getattr(_last_step(estimator), "__dict__", {})
    return "module" in settings and "criterion" in settings


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def _copy_of(thing: Any, memo: dict[int, Any]) -> Any:
    memo[id(thing)] = own = object.__new__(type(thing))
    vars(own).update(copy.deepcopy(vars(thing), memo))
    return own


def _trained(network: Any, X: Any, targets: Array, seed: int) -> Any:
    try:
        with _seeded(seed):
            return fit_quietly(cloned(network), X, targets)
    except RuntimeError as error:
        if "dtype" in str(error) or "type (" in str(error):
            error.add_note("A network gets X as it was given, and most need X.astype(np.float32).")
        raise


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """skorch has no random_state. It draws from PyTorch's generator, which is put back after."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
