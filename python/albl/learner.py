"""The active learner: ask, tell, predict."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd

from albl import _checks, _storage, backends
from albl._audit import Accuracy, Audits
from albl._engine import memory
from albl._engine.engine import Engine
from albl._engine.labeled import Label, Labeled
from albl._engine.ledger import Askable, Ledger
from albl._engine.pool import Pool
from albl._files import replacing
from albl._stopping import Stopping, StoppingAdvice
from albl.backends.interface import Array, Doubles, Indices
from albl.backends.threads import thread_count
from albl.blending import _names
from albl.strategies import PoolView

__all__ = ["ActiveLearner"]


class ActiveLearner:
    """Chooses which rows of a pool to label, and learns from the answers.

    A call that fails, or is interrupted, leaves the learner as it was.

    Parameters
    ----------
    X
        The pool: an array, memmap, SciPy sparse matrix or DataFrame. It is never modified, and
        must not change while the learner lives. Rows are positions in it, whatever its index.
    y
        Labels that are known already, one entry per row; None, NaN or ``pd.NA`` is "unlabelled".
    strategy
        "auto", "albl", "albl-train", "comb", "uncertain", "quire", "psds", "coverage" or
        "random"; or an object such as ``ALBL([Uncertain(), Quire(), Mine()])``.
    estimator
        None for the library's own SVM, or any scikit-learn classifier, which is cloned.
    budget
        The number of labels that the bandit plans for. Asking goes on past it.
    classes
        The only labels to accept. By default, classes appear as they are told.
    backend
        "native", or "numpy" for the pure-Python version.
    n_jobs
        Threads. None or -1 is all that this process may use.
    memory_limit
        Bytes for the learner's caches; by default half of the memory that is available.
    random_state
        A seed, or a NumPy generator from which to draw one.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        strategy: Any = "auto",
        estimator: Any = None,
        budget: int = 100,
        classes: Iterable[Label] | None = None,
        backend: str = "native",
        n_jobs: int | None = None,
        memory_limit: float | None = None,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        self._strategy = _names.resolve(strategy)
        self._budget = _checks.as_count(budget, "budget", least=1)
        declared = None if classes is None else _checks.as_classes(classes)
        self._resources = {"backend": backend, "n_jobs": n_jobs, "memory_limit": memory_limit}
        kernels, room = backends.load(backend, thread_count(n_jobs)), memory.limit(memory_limit)
        seed = _checks.as_seed(random_state)

        pool = Pool(X, room)
        self._engine = Engine(pool, estimator, declared, kernels, room, seed)
        self._rng = np.random.default_rng(seed)
        self._ledger = Ledger(pool.size)
        self._policy = _names.start(self._strategy, self._budget)
        self._audits = Audits(self._ledger)
        if y is not None:
            self._tell(_checks.known_labels(y, pool.size))

    def ask(self, n: int = 1, *, candidates: Any = None) -> Indices:
        """Return up to ``n`` distinct rows to label, which become pending.

        None is labelled, pending or skipped, and all are among ``candidates``, if given.
        """
        count = _checks.as_count(n, "n", least=0)
        among = None if candidates is None else self._rows(candidates, "candidates")
        rows = []
        with self._step():
            askable = Askable(self._ledger, among, (draw.row for draw in self._policy.draws))
            for _ in range(min(count, askable.count)):
                rows.append(self._policy.draw(PoolView(self._engine, askable, self._rng)))
                askable.take(rows[-1])
            self._audits.drop(rows)
        return np.array(rows, np.int64)

    def tell(self, rows: Any, labels: Any) -> None:
        """Give labels for any rows, asked for or not. Telling a row again corrects it."""
        self._tell(_checks.as_answers(rows, labels, self._engine.pool.size))

    def skip(self, rows: Any) -> None:
        """Answer "can't tell": the rows are not asked again, and use no budget."""
        positions = self._rows(rows).tolist()
        with self._step():
            self._ledger.skip(positions)
            self._withdraw(positions)

    def forget(self, rows: Any) -> None:
        """Withdraw the rows' labels, skips or pending questions."""
        positions = self._rows(rows).tolist()
        with self._step():
            self._audits.drop([row for row in positions if row in self._ledger.pending])
            self._ledger.forget(positions)
            self._withdraw(positions)

    @property
    def labels(self) -> Mapping[int, Label]:
        """The label of each labelled row, in the order of telling."""
        return MappingProxyType(dict(self._ledger.labels))

    @property
    def pending(self) -> Indices:
        """The rows that were asked for and have no answer yet."""
        return _checks.read_only(np.fromiter(self._ledger.pending, np.int64))

    @property
    def skipped(self) -> Indices:
        """The rows that were answered with "can't tell"."""
        return _checks.read_only(np.fromiter(self._ledger.skipped, np.int64))

    @property
    def history(self) -> pd.DataFrame:
        """One line per draw, redraws included, with each expert's probability at the time."""
        return self._policy.history(self._ledger.labels)

    @property
    def model(self) -> Any:
        """A fitted scikit-learn estimator that takes raw rows and needs no learner."""
        return self._engine.fitted.standalone

    def predict(self, X: Any = None) -> Array:
        """Return the model's labels for new rows, or for the whole pool."""
        model = self._engine.fitted
        with self._engine.working():
            codes = self._engine.predictions() if X is None else model.predict_new(X)
        return model.labeled.classes[codes]

    def margins(self, X: Any = None) -> Doubles:
        """Return the distances from the decision boundary of new rows, or of the whole pool."""
        model = self._engine.fitted
        with self._engine.working():
            return model.pool_margins.copy() if X is None else model.margins_new(X)

    def audit(self, n: int) -> Indices:
        """Return up to ``n`` rows drawn uniformly from the unlabelled ones, which become pending.

        Their predictions are frozen now. Answer them with ``tell``, then read ``accuracy()``.
        """
        count, model = _checks.as_count(n, "n", least=1), self._engine.fitted
        with self._step():
            among = np.flatnonzero(self._ledger.open)
            rows = self._rng.choice(among, min(count, len(among)), replace=False)
            predictions = model.labeled.classes[model.predict(rows)].tolist()
            self._audits.add(dict(zip(rows.tolist(), predictions, strict=True)))
            for row in rows.tolist():
                self._ledger.ask(row)
        return rows

    def accuracy(self) -> Accuracy | None:
        """Return the result of the latest audit that has all its answers, or None."""
        return self._audits.accuracy()

    def stopping_advice(self) -> StoppingAdvice:
        """Say whether predictions have stopped changing. It never keeps you from asking."""
        with self._engine.working():
            return self._stopping.advice(self._ledger.open_count + len(self._ledger.pending))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything but X, and any estimator or strategy of your own, atomically."""
        data = self._to_bytes()
        with replacing(Path(path)) as partial:
            partial.write_bytes(data)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        X: Any,
        *,
        estimator: Any = None,
        strategy: Any = None,
        backend: str = "native",
        n_jobs: int | None = None,
        memory_limit: float | None = None,
    ) -> Self:
        """Resume a saved learner on the same X. Pass an estimator or strategy of your own again."""
        resources = {"backend": backend, "n_jobs": n_jobs, "memory_limit": memory_limit}
        return cls._from_bytes(Path(path).read_bytes(), X, estimator, strategy, resources)

    def __getstate__(self) -> tuple[Any, ...]:
        given = self._engine.pool.given
        return self._to_bytes(), given, self._engine.estimator, self._strategy, self._resources

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.__dict__.update(self._from_bytes(*state).__dict__)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        data, X, *settings = self.__getstate__()  # X never changes, and may be a memmap.
        return self._from_bytes(data, X, *copy.deepcopy(settings, memo))

    def __repr__(self) -> str:
        ledger, strategy = self._ledger, _names.outline(_names.describe(self._strategy))
        return (
            f"<ActiveLearner {strategy}: {len(ledger.labels):,} of {len(ledger.open):,} rows "
            f"labelled, {len(ledger.pending)} pending, {len(ledger.skipped)} skipped>"
        )

    @cached_property
    def _stopping(self) -> Stopping:
        return Stopping(self._engine)

    def _rows(self, rows: Any, name: str = "rows") -> Indices:
        return _checks.as_rows(rows, name, self._engine.pool.size)

    def _tell(self, answers: Mapping[int, Label]) -> None:
        with self._step():
            before = self._engine.model
            self._ledger.tell(answers)
            _checks.check_classes(self._ledger.labels.values(), self._engine.classes)
            self._engine.learn(Labeled.of(self._ledger.labels))
            self._policy.learn(answers, self._engine, before)

    def _withdraw(self, rows: list[int]) -> None:
        self._policy.withdraw(rows)
        if len(self._ledger.labels) != len(self._engine.labeled):
            self._engine.learn(Labeled.of(self._ledger.labels))

    @contextmanager
    def _step(self) -> Iterator[None]:
        """Undo the block's changes if it raises."""
        engine = self._engine
        state, trained = self._state(), (engine.labeled, engine.model)
        try:
            with engine.working():
                yield
        except BaseException:
            self._restore(state)
            engine.labeled, engine.model = trained
            raise

    def _state(self) -> dict[str, Any]:
        return {
            "rng": self._rng.bit_generator.state,
            "ledger": self._ledger.state(),
            "policy": self._policy.state(),
            "audits": self._audits.state(),
        }

    def _restore(self, state: Mapping[str, Any]) -> None:
        self._rng.bit_generator.state = state["rng"]
        self._ledger.restore(state["ledger"])
        self._policy.restore(state["policy"])
        self._audits.restore(state["audits"])

    def _to_bytes(self) -> bytes:
        pool, estimator = self._engine.pool, self._engine.estimator
        return _storage.encode(
            {
                "pool": {"rows": pool.size, "fingerprint": pool.fingerprint},
                "strategy": _names.describe(self._strategy),
                "estimator": _name_of(estimator),
                "budget": self._budget,
                "classes": self._engine.classes,
                "seed": self._engine.seed,
                **self._state(),
            }
        )

    @classmethod
    def _from_bytes(
        cls,
        data: bytes,
        X: Any,
        estimator: Any = None,
        strategy: Any = None,
        resources: Mapping[str, Any] | None = None,
        *,
        check_pool: bool = True,
    ) -> Self:
        saved = _storage.decode(data)
        if saved["estimator"] != _name_of(estimator):
            raise ValueError(
                f"the learner was saved with the estimator {saved['estimator']}, and not with "
                f"{_name_of(estimator)}; pass it again, as estimator=..."
            )
        learner = cls(
            X,
            strategy=_names.rebuild(saved["strategy"], strategy),
            estimator=estimator,
            budget=saved["budget"],
            classes=saved["classes"],
            random_state=saved["seed"],
            **resources or {},
        )
        engine = learner._engine
        rows, fingerprint = saved["pool"]["rows"], saved["pool"]["fingerprint"]
        if engine.pool.size != rows or (check_pool and engine.pool.fingerprint != fingerprint):
            raise ValueError(
                f"X is not the pool that the learner was saved with, which had {rows:,} rows: "
                "its fingerprint differs, in the values, their order or the kinds of the columns"
            )
        learner._restore(saved)
        with engine.working():
            engine.learn(Labeled.of(learner._ledger.labels))
        return learner


def _name_of(estimator: Any) -> str | None:
    return None if estimator is None else type(estimator).__name__
