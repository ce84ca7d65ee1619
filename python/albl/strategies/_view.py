"""What a strategy sees."""

from collections.abc import Hashable
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from albl._checks import as_count, as_rows, read_only
from albl._data.given import form_of
from albl._engine import CriterionOf, Engine
from albl._labels.status import Askable
from albl._models.base import Model
from albl._scan.scanner import Criterion
from albl.backends.interface import Array, Doubles, Indices, Mask
from albl.strategies._advice import Advice


class PoolView:
    """A read-only view of the learner, which holds for one call of a strategy."""

    def __init__(
        self, engine: Engine, askable: Askable, rng: np.random.Generator, owner: Hashable = None
    ) -> None:
        self._engine, self._askable, self._rng, self._owner = engine, askable, rng, owner
        self._available = read_only(askable.mask)

    @property
    def X(self) -> Any:
        """The pool: the DataFrame, or else an array in the given shape, of texts too, or CSR."""
        pool = self._engine.pool
        if form_of(pool.raw) in ("list", "array", "series"):
            return read_only(pool.raw.iloc[:, 0].to_numpy())
        if isinstance(pool.raw, pd.DataFrame):
            return pool.raw.copy(deep=False)
        if not pool.features.is_sparse:
            return read_only(pool.whole.given)
        view = pool.features.tile(slice(0, pool.size))
        view.data, view.indices = read_only(view.data), read_only(view.indices)
        return view

    @property
    def labeled(self) -> Indices:
        """The labelled rows, in the order in which they were told."""
        return self._engine.labeled.rows

    @property
    def labels(self) -> Array:
        """The labels of ``labeled``."""
        return read_only(self._engine.labeled.labels)

    @property
    def pending(self) -> Indices:
        """The rows that were asked for and have no answer, this batch's earlier ones included."""
        return np.fromiter(self._askable.status.pending, np.int64)

    @property
    def available(self) -> Mask:
        """Whether each row may be advised. At least one may."""
        return self._available

    @property
    def model(self) -> Any:
        """The current model, as a fitted scikit-learn estimator."""
        return self._engine.fitted.standalone

    @property
    def margins(self) -> Doubles:
        """Each row's distance from the decision boundary; computed when first read."""
        return self._engine.margins()

    @property
    def rng(self) -> np.random.Generator:
        """The learner's generator. Draw from it, and runs can be repeated and resumed."""
        return self._rng

    @property
    def cache(self) -> dict[Any, Any]:
        """This strategy's own dictionary. It is empty again after ``add`` and ``load``."""
        return self._engine.cache((PoolView, self._owner), dict)

    def features(self, rows: ArrayLike) -> Any:
        """Return a copy of the rows' encoded numbers, as an array or a CSR array of float64."""
        return self._engine.pool.features.take(self._rows(rows))

    def probabilities(self, rows: ArrayLike) -> Doubles:
        """Return the model's probabilities, with a column for each class, in sorted order."""
        return self._engine.fitted.probabilities(self._engine.pool.take(self._rows(rows)))

    def least_certain(self, n: int) -> Indices:
        """Return the ``n`` available rows of least margin, least first; or all, if fewer."""
        count = min(as_count(n, "n", least=0), self._askable.count)
        return self._lowest(_margins, count) if count else np.empty(0, np.int64)

    def _lowest(self, criterion_of: CriterionOf, count: int) -> Indices:
        raise NotImplementedError  # The learner's own view knows the batch and the shortlist.

    def _rows(self, rows: ArrayLike) -> Indices:
        return as_rows(rows, "rows", self._engine.pool.size)


def _margins(model: Model) -> Criterion:
    return model.margins


class Strategy(Protocol):
    def advise(self, pool: PoolView) -> Advice:
        """Say which row to ask for. Called at most once per new question.

        It is called only when there is a model, unless the strategy has ``needs_model = False``.
        """


class BatchStrategy(Protocol):
    def advise_batch(self, pool: PoolView, n: int) -> ArrayLike:
        """Return ``n`` distinct available rows, best first. Called at most once per ``ask``."""
