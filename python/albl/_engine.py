"""One pool, its trainer and its scanners, and the model of the current labels.

Only ``labeled`` and ``model`` are state. Everything else is a cache that compares its rows with
theirs when it is used, so an interrupted or undone step needs no repair.
"""

from collections.abc import Callable, Collection, Hashable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from sklearn.exceptions import NotFittedError

from albl._data.pool import Pool
from albl._labels.labeled import Label, Labeled
from albl._labels.status import Askable
from albl._models.base import Model, Trainer
from albl._scan.pool_scan import PoolScan
from albl._scan.scanner import Criterion
from albl._tasks import Task
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices
from albl.backends.threads import blas_threads

T = TypeVar("T")
CriterionOf = Callable[[Model], Criterion]


class Engine:
    def __init__(
        self,
        pool: Pool,
        trainer: Trainer,
        scan: PoolScan,
        backend: Backend,
        seed: int,
        task: type[Task],
        guessed: Collection[Label] | None = None,
    ) -> None:
        """If ``guessed`` is not None, the trainer needs no label, and predicts those names."""
        self._guessed = guessed
        self.pool, self.trainer, self.backend, self.seed = pool, trainer, backend, seed
        self.labeled = Labeled.of({}, task)
        self.model: Model | None = None
        self._scan = scan
        self._caches: dict[Hashable, Any] = {}
        self._scanned: Model | None = None
        self._wanted_before: list[CriterionOf] = []
        self._wanted_now: dict[CriterionOf, None] = {}
        self._criteria: dict[CriterionOf, Criterion] = {}
        self._margins: tuple[Model, Doubles] | None = None

    def working(self) -> AbstractContextManager[Any]:
        """Limit BLAS for one step. Its idle threads spin, and would starve the native ones."""
        is_native = self.backend.name == "native" and not self.trainer.needs_blas_threads
        return blas_threads(1 if is_native else self.backend.threads)

    def cache(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep something for as long as the pool stays the same."""
        if key not in self._caches:
            self._caches[key] = make()
        cached: T = self._caches[key]
        return cached

    def train(self, labeled: Labeled) -> Model | None:
        """Return a model of any labels, or None if they are too few. The state stays as it is."""
        labeled = labeled.including(self._guessed or ())
        can_guess = self._guessed is not None and len(labeled.classes) >= labeled.task.fewest_names
        is_enough = labeled.varies or can_guess or not self.trainer.needs_labels
        return self.trainer.train(labeled, self.model) if is_enough else None

    def learn(self, labeled: Labeled) -> None:
        self.labeled, self.model = labeled, self.train(labeled)

    @property
    def fitted(self) -> Model:
        if self.model is not None:
            return self.model
        needs, known = self.labeled.task.needs, min(len(self.labeled), 1)
        raise NotFittedError(
            "there is no model yet: the estimator needs more labels"
            if self.labeled.varies
            else f"there is no model yet: it needs {needs}, and has {known}"
        )

    def predictions(self) -> Array:
        """Return the code of every row of the pool."""
        return self._scan.predictions(self.fitted.margins)

    def margins(self) -> Doubles:
        """Return the margin of every row of the pool. The array is shared, so read-only."""
        model = self.fitted
        if self._margins is None or self._margins[0] is not model:
            self._margins = model, self._scan.scores(model.margins)
            self._margins[1].flags.writeable = False
        return self._margins[1]

    def lowest(
        self, criterion_of: CriterionOf, askable: Askable, count: int, batch: int
    ) -> Indices:
        """Return the available rows that score lowest by ``criterion_of(model)``, lowest first.

        What was wanted of the last model is taken to be wanted of this one, and may join the pass.
        """
        model = self.fitted
        if model is not self._scanned:
            self._wanted_before, self._wanted_now, self._criteria = list(self._wanted_now), {}, {}
            self._scanned = model
        self._wanted_now[criterion_of] = None
        for wanted in (criterion_of, *self._wanted_before):
            if wanted not in self._criteria:
                self._criteria[wanted] = wanted(model)
        criterion = self._criteria[criterion_of]
        expected = [
            self._criteria[one] for one in self._wanted_before if one not in self._wanted_now
        ]
        return self._scan.lowest(criterion, askable, count, expected, batch)

    def lowest_by(self, criterion: Criterion, askable: Askable, count: int) -> Indices:
        """Return the same for a criterion that needs no model."""
        return self._scan.lowest(criterion, askable, count)
