"""A pool strategy of scikit-activeml as an albl strategy."""

import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from skactiveml.base import SingleAnnotatorPoolQueryStrategy
from skactiveml.utils import is_unlabeled
from sklearn.base import BaseEstimator, clone

from albl.backends.interface import Indices
from albl.strategies import Advice, PoolView
from albl.strategies._inner_view import InnerView

# These look only at which rows have a label, so a pending row can be given any.
_BLIND_TO_LABELS = {"CoreSet", "GreedySamplingX", "MaxHerding", "ProbCover", "TypiClust"}
_MOST_PENDING = 100


class SkactivemlExpert:
    """Advises the rows that a scikit-activeml strategy would query next.

    Parameters
    ----------
    strategy
        Any ``SingleAnnotatorPoolQueryStrategy`` for classification. It is cloned for each batch.
    **query_arguments
        What its ``query`` takes besides the pool, such as ``clf=ParzenWindowClassifier()``.
    """

    needs_labels = True  # It fits a classifier of its own, so a frozen model is of no use to it.

    def __init__(self, strategy: Any, **query_arguments: Any) -> None:
        if not isinstance(strategy, SingleAnnotatorPoolQueryStrategy):
            raise TypeError(
                "strategy must be an instance of scikit-activeml's "
                f"SingleAnnotatorPoolQueryStrategy, not {strategy!r}"
            )
        for name in ("X", "y", "candidates", "batch_size", "return_utilities"):
            if name in query_arguments:
                raise TypeError(f"{name} cannot be given: the learner sets it for each question")
        self.strategy = strategy
        self.query_arguments = query_arguments

    @property
    def needs_model(self) -> bool:
        """An ensemble cannot be fitted on one class, nor a classifier that is not told them all."""
        given = self.query_arguments
        return any(
            name == "ensemble" or getattr(given[name], "classes", None) is None
            for name in ("clf", "estimator", "reg", "ensemble")
            if name in given and given.get(f"fit_{name}", True)
        )

    def advise(self, pool: PoolView) -> Advice:
        return Advice(self.advise_batch(pool, 1))

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        X, batch = _features(pool), np.empty(0, np.int64)
        while len(batch) < n:  # On equal rows, some of their strategies name a row twice.
            batch = np.concatenate([batch, self._query(pool, X, batch, n - len(batch))])
        return batch

    def _query(self, pool: PoolView, X: NDArray[Any], chosen: Indices, n: int) -> Indices:
        """Return up to ``n`` rows. scikit-activeml knows no pending rows, so they are disguised."""
        y, missing = _labels(pool, self.strategy.missing_label), self.strategy.missing_label
        waiting = np.concatenate([pool.pending, chosen])
        if type(self.strategy).__name__ in _BLIND_TO_LABELS:
            y[waiting] = y[pool.labeled[0]] if len(pool.labeled) else _other_than(missing)
            again = waiting[:0]
        else:  # They may be chosen again, in a longer batch that then spreads out around them.
            again = pool.pending[-_MOST_PENDING:]
        is_open = pool.available.copy()
        is_open[chosen] = False
        candidates = np.union1d(np.flatnonzero(is_open), again)
        everything = len(candidates) == is_unlabeled(y, missing).sum()
        arguments = {name: _own_copy(one, pool.rng) for name, one in self.query_arguments.items()}
        rows = _seeded(clone(self.strategy), pool.rng).query(
            X,
            y,
            candidates=None if everything else candidates,
            batch_size=n + len(again),
            **arguments,
        )
        rows = np.asarray(rows, np.int64)
        if not len(new := pd.unique(rows[is_open[rows]])[:n]):
            raise ValueError(f"{type(self.strategy).__name__} chose no row that is available")
        return np.asarray(new)

    def __repr__(self) -> str:
        arguments = "".join(f", {name}={value!r}" for name, value in self.query_arguments.items())
        return f"SkactivemlExpert({self.strategy!r}{arguments})"


def _own_copy(value: Any, rng: np.random.Generator) -> Any:
    """Copy estimators. A clone would lose the fit of one that is passed with ``fit_clf=False``."""
    if isinstance(value, list | tuple):
        return type(value)(_own_copy(member, rng) for member in value)
    return _seeded(copy.deepcopy(value), rng) if isinstance(value, BaseEstimator) else value


def _seeded(own: Any, rng: np.random.Generator) -> Any:
    """Draw the seeds that an estimator lacks, so that a run can be repeated."""
    for name, setting in own.get_params().items():
        if name.rpartition("__")[2] == "random_state" and setting is None:
            own.set_params(**{name: int(rng.integers(2**31))})
    return own


def _features(pool: PoolView) -> NDArray[Any]:
    """scikit-activeml takes dense numbers only, so a table goes as the learner encoded it."""
    features = pool.features(np.arange(len(pool.available)))
    if sparse.issparse(features):
        raise ValueError(
            "scikit-activeml's strategies need dense features, and this pool's are sparse; "
            "pass a dense array, such as embeddings"
        )
    return np.asarray(features)


def _labels(pool: PoolView, missing: Any) -> NDArray[Any]:
    """Return scikit-activeml's y, in which ``missing`` marks the unlabelled rows."""
    labels = pool.labels
    if missing is not None and isinstance(missing, str) != (labels.dtype.kind == "U"):
        # One array cannot hold both kinds.
        labels = labels.astype(str) if isinstance(missing, str) else _codes(pool)
    if missing in labels.tolist():
        raise ValueError(
            f"{missing!r} is both a label and the strategy's missing_label; choose another one"
        )
    dtype = object if missing is None else np.result_type(labels, np.array(missing))
    y = np.full(len(pool.available), missing, dtype)
    y[pool.labeled] = labels
    return y


def _codes(pool: PoolView) -> NDArray[np.intp]:
    """Number the labels. Declared classes keep their numbers while others are still unseen."""
    classes = np.unique(InnerView.of(pool).declared_classes or pool.labels)
    return np.asarray(classes.searchsorted(pool.labels))


def _other_than(missing: Any) -> Any:
    if isinstance(missing, str):
        return "0" if missing != "0" else "1"
    return int(missing == 0)
