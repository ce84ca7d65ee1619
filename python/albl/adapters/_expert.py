"""A pool strategy of scikit-activeml as an albl strategy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from skactiveml.base import SingleAnnotatorPoolQueryStrategy
from sklearn.base import BaseEstimator, clone

from albl.strategies import Advice, PoolView


class SkactivemlExpert:
    """Advises the row that a scikit-activeml strategy would query next.

    Parameters
    ----------
    strategy
        Any ``SingleAnnotatorPoolQueryStrategy`` for classification. It is cloned for each question.
    **query_arguments
        What its ``query`` takes besides the pool, such as ``clf=ParzenWindowClassifier()``.
    """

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

    def advise(self, pool: PoolView) -> Advice:
        available = np.flatnonzero(pool.available)
        everything = len(available) + len(pool.labeled) == len(pool.available)
        arguments = {name: _seeded(one, pool.rng) for name, one in self.query_arguments.items()}
        rows = _seeded(self.strategy, pool.rng).query(
            _features(pool),
            _labels(pool, self.strategy.missing_label),
            candidates=None if everything else available,
            **arguments,
        )
        return Advice(rows)

    def __repr__(self) -> str:
        arguments = "".join(f", {name}={value!r}" for name, value in self.query_arguments.items())
        return f"SkactivemlExpert({self.strategy!r}{arguments})"


def _seeded(value: Any, rng: np.random.Generator) -> Any:
    """Clone estimators, and draw the seeds that they lack, so that a run can be repeated."""
    if isinstance(value, list):
        return [_seeded(member, rng) for member in value]
    if not isinstance(value, BaseEstimator):
        return value
    own = clone(value)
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
        labels = labels.astype(str) if isinstance(missing, str) else _codes(labels)
    if missing in labels.tolist():
        raise ValueError(
            f"{missing!r} is both a label and the strategy's missing_label; choose another one"
        )
    dtype = object if missing is None else np.result_type(labels, np.array(missing))
    y = np.full(len(pool.available), missing, dtype)
    y[pool.labeled] = labels
    return y


def _codes(labels: NDArray[Any]) -> NDArray[np.intp]:
    return np.unique(labels, return_inverse=True)[1]
