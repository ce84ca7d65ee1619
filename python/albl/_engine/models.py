"""A classifier trained on one set of labels. It never changes: new labels make a new one."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from albl._engine.estimators import margins_of
from albl._engine.gram import Gram
from albl._engine.labeled import Labeled
from albl._engine.pool import Pool
from albl._engine.rows import TILE_CELLS, Matrix, Rows
from albl._engine.svm import Trainer
from albl.backends.interface import Array, Doubles, Indices, Mask

_ROWS_PER_CALL = 2**14


class Model(ABC):
    """Classes are given as positions in ``labeled.classes``."""

    def __init__(self, pool: Pool, labeled: Labeled) -> None:
        self.pool, self.labeled = pool, labeled

    @abstractmethod
    def predict(self, rows: Indices) -> Indices:
        """Return the classes of rows of the pool."""

    @abstractmethod
    def margins(self, rows: Indices) -> Doubles:
        """Return the margins of rows of the pool."""

    @abstractmethod
    def predict_new(self, X: Any) -> Indices: ...

    @abstractmethod
    def margins_new(self, X: Any) -> Doubles: ...

    @abstractmethod
    def _as_estimator(self) -> Any: ...

    @cached_property
    def standalone(self) -> Any:
        """A fitted scikit-learn estimator that takes raw rows. Refitting it harms nothing here."""
        return copy.deepcopy(self._as_estimator())

    @cached_property
    def correct(self) -> Mask:
        """Whether the model has each of its labelled rows right."""
        return np.equal(self.predict(self.labeled.rows), self.labeled.codes)

    @cached_property
    def pool_margins(self) -> Doubles:
        margins = self.margins(np.arange(self.pool.size))
        margins.flags.writeable = False
        return margins


class KernelModel(Model):
    """An SVM, evaluated in float64 from the features."""

    def __init__(self, trainer: Trainer, gram: Gram, labeled: Labeled) -> None:
        super().__init__(gram.kernel.pool, labeled)
        self.gram, self._trainer = gram, trainer
        self.machine = trainer.train(labeled, gram.matrix(labeled.rows))
        self._step = max(1, TILE_CELLS // 4 // (len(labeled) + 3 * len(self.machine.intercepts)))

    def predict(self, rows: Indices) -> Indices:
        return self._judge(self._tiles_of_pool(rows))[0]

    def margins(self, rows: Indices) -> Doubles:
        return self._judge(self._tiles_of_pool(rows))[1]

    def predict_new(self, X: Any) -> Indices:
        return self._judge(self._tiles_of(self.pool.encode(X)))[0]

    def margins_new(self, X: Any) -> Doubles:
        return self._judge(self._tiles_of(self.pool.encode(X)))[1]

    def _as_estimator(self) -> Any:
        return self._trainer.standalone(self.labeled)

    @cached_property
    def correct(self) -> Mask:
        gram = self.gram.matrix(self.labeled.rows)
        judged = [self.machine.judge(gram[:, part])[0] for part in _parts(len(gram), self._step)]
        return np.equal(np.concatenate(judged), self.labeled.codes)

    @cached_property
    def _centres(self) -> Matrix:
        return self.pool.features.take(self.labeled.rows)

    def _tiles_of_pool(self, rows: Indices) -> Iterator[Matrix]:
        step = min(self._step, TILE_CELLS // self.pool.features.cells_per_row + 1)
        return (self.pool.features.take(rows[part]) for part in _parts(len(rows), step))

    def _tiles_of(self, rows: Rows) -> Iterator[Matrix]:
        return map(rows.tile, rows.parts(self._step))

    def _judge(self, tiles: Iterator[Matrix]) -> tuple[Indices, Doubles]:
        judged = [(np.empty(0, np.int64), np.empty(0))]
        judged += (self.machine.judge(self.gram.kernel.values(self._centres, t)) for t in tiles)
        classes, margins = zip(*judged, strict=True)
        return np.concatenate(classes), np.concatenate(margins)


class OtherModel(Model):
    """Any other classifier, called on the rows as they were given."""

    def __init__(self, fitted: Any, pool: Pool, labeled: Labeled) -> None:
        super().__init__(pool, labeled)
        self._fitted = fitted

    def predict(self, rows: Indices) -> Indices:
        return self._on_pool(self._classes, rows).astype(np.int64)

    def margins(self, rows: Indices) -> Doubles:
        return self._on_pool(self._margins, rows)

    def predict_new(self, X: Any) -> Indices:
        return self._on_new(self._classes, X).astype(np.int64)

    def margins_new(self, X: Any) -> Doubles:
        return self._on_new(self._margins, X)

    def _as_estimator(self) -> Any:
        return self._fitted

    def _on_pool(self, method: Callable[[Any], Array], rows: Indices) -> Doubles:
        step = min(_ROWS_PER_CALL, TILE_CELLS // self.pool.features.cells_per_row + 1)
        results = [method(self.pool.as_given(rows[part])) for part in _parts(len(rows), step)]
        return np.concatenate([np.empty(0), *results])

    def _on_new(self, method: Callable[[Any], Array], X: Any) -> Doubles:
        X = self.pool.new_as_given(X)
        results = [method(X[part]) for part in _parts(X.shape[0], _ROWS_PER_CALL)]
        return np.concatenate([np.empty(0), *results])

    def _classes(self, X: Any) -> Array:
        return np.asarray(np.searchsorted(self.labeled.classes, self._fitted.predict(X)))

    def _margins(self, X: Any) -> Array:
        return margins_of(self._fitted, X)


def _parts(size: int, step: int) -> Iterator[slice]:
    return (slice(begin, begin + step) for begin in range(0, size, step))
