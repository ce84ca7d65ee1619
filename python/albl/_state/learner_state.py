"""Everything that one learner knows, and the steps that change it. Each is whole or undone."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from albl import _answers, _cluster, _memory, backends
from albl._data.growth import joined
from albl._data.pool import Pool
from albl._engine import Engine
from albl._labels.labeled import TASKS, Answer, Label, Labeled, names_in, renamed
from albl._labels.sources import Sources, suggested_names
from albl._labels.status import Askable, RowStatus
from albl._models.choice import checked_estimator
from albl._scan.pool_scan import LocalScanners, PoolScan
from albl._scan.sweeper import BYTES_PER_ROW
from albl._state import agreement
from albl._state.audits import Audits
from albl._state.frozen import Frozen
from albl._state.goals import Modelling, goal_of
from albl._state.setup import Resources, Setup
from albl._state.shares import MOST_PREDICTED
from albl._state.stopping import StoppingAdvice
from albl._state.suspects import suspects
from albl.backends.interface import Indices
from albl.backends.threads import thread_count
from albl.blending import _named
from albl.blending._experts import as_expert
from albl.strategies._inner_view import InnerView


class LearnerState:
    def __init__(self, X: Any, setup: Setup, resources: Resources) -> None:
        self.resources = resources
        self.policy = _named.start(setup.strategy, setup.budget, setup.task)
        self._backend = backends.load(resources.backend, thread_count(resources.n_jobs))
        self._memory_limit = _memory.limit(resources.memory_limit)
        pool = X if isinstance(X, Pool) else self._pool_of(X, setup)
        estimator = checked_estimator(setup.estimator, pool, setup.seed, setup.task)
        self.setup = replace(setup, estimator=estimator)
        self.engine = self._engine_for(pool)
        self.status = RowStatus(pool.size)
        self.audits = Audits(self.status, setup.task)
        self._rng = np.random.default_rng(setup.seed)
        self._notes: dict[str, Any] = {}
        self.declared: list[Label] = []  # A project's classes. Unlike the setup's, they bar none.
        with self.engine.working():
            self.engine.learn(self.engine.labeled)  # Descriptions give a model already.

    @property
    def engine(self) -> Engine:
        """New suggestions are taken in when a model is next needed, so many calls cost as one."""
        if self._is_stale:
            engine = self._engine_for(self.pool)
            with engine.working():
                engine.learn(self._engine.labeled)
            self.engine = engine
        return self._engine

    @engine.setter
    def engine(self, engine: Engine) -> None:
        self._engine, self._is_stale = engine, False

    @property
    def pool(self) -> Pool:
        return self._engine.pool

    def suggest(self, source: str, suggestions: Mapping[int, Answer | None]) -> None:
        setup = self.setup.suggesting(source, suggestions)
        self._check_names(setup)
        self._goal.check_labels(suggested_names(setup.sources))
        self._is_stale, self.setup = True, setup

    def sources(self) -> pd.DataFrame:
        sources, engine = self.setup.sources, self.engine
        trust = [0.0] * len(sources)
        if self._goal.sources:
            with engine.working():
                trust = engine.trainer.trust_in_sources(engine.labeled, engine.model).tolist()
        return agreement.table(
            sources, self.setup.task, self.status.labels, self.audits.rows, trust
        )

    def ask(self, count: int, candidates: Indices | None) -> list[int]:
        with self._step():
            askable = Askable(self.status, candidates, (draw.row for draw in self.policy.draws))
            is_from_all = askable.count == self.status.open_count
            rows = self.policy.ask(self._view(askable), min(count, askable.count))
            if rows and is_from_all:
                self._goal.asked_from_all(rows, self.status, self._notes)
            self.audits.drop(rows)
        return rows

    def search(self, text: str, count: int) -> Indices:
        pool, unlabelled = self.engine.pool, self.status.open.copy()
        unlabelled[list(self.status.pending)] = True
        make = self.setup.encoding.search
        search = self.engine.cache("search", lambda: make(pool.given, pool.encoder))
        return search(text, unlabelled, count)

    def tell(self, answers: Mapping[int, Answer]) -> None:
        with self._step():
            before = self.engine.model
            self._record(answers)
            self.policy.learn(answers, self._view(Askable(self.status, None, ())), before)

    def skip(self, rows: list[int]) -> None:
        with self._step():
            self.status.skip(rows)
            self._withdraw(rows)

    def forget(self, rows: list[int]) -> None:
        with self._step():
            self.audits.drop([row for row in rows if row in self.status.pending])
            self._goal.forgetting(rows, self.status, self._notes)
            self.status.forget(rows)
            self._withdraw(rows)

    def add(self, X: Any, y: Any) -> None:
        first = self.engine.pool.size
        pool = self._pool_of(joined(self.engine.pool, X), self.setup)
        known = self.known_labels(y, pool.size - first)
        with self._step():
            self.engine = self._engine_for(pool)
            self.status.resize(pool.size)
            self._record({first + row: label for row, label in known.items()})

    def known_labels(self, y: Any, size: int) -> dict[int, Answer]:
        setup = self.setup
        return {} if y is None else _answers.known_labels(y, size, setup.task, setup.classes)

    def audit(self, count: int) -> Indices:
        model, asked = self.engine.fitted, [draw.row for draw in self.policy.draws]
        with self._step():
            rows, unlabelled = self.audits.draw(count, self._rng, asked)
            others, _ = self.audits.draw(MOST_PREDICTED, np.random.default_rng(0), asked)
            self.audits.add(
                rows.tolist(), unlabelled, Frozen.of(model, self.engine.pool, rows, others)
            )
        return rows

    def cancel_audit(self) -> None:
        with self._step():
            self.audits.cancel()

    def end_audit_without(self, rows: list[int]) -> None:
        with self._step():
            self.audits.put_back(rows)

    @property
    def known_classes(self) -> set[Label]:
        named = self._goal.named_classes | suggested_names(self.setup.sources)
        return names_in(self.status.labels.values()) | named | self.audits.classes

    def rename(self, names: Mapping[Label, Label]) -> None:
        _answers.check_classes([names.get(old, old) for old in self.known_classes], None)
        with self._step():
            before, self.setup = self.setup, self.setup.renamed(names)
            if self.setup.strategy is not before.strategy:  # It names a class.
                self.policy.experts = [as_expert(self.setup.strategy)]
            if self._goal.named_classes or self.setup.sources:  # The trainer knows them.
                self.engine = self._engine_for(self.engine.pool)
            self.audits.rename(names)
            labels = self.status.labels
            labels.update({row: renamed(old, names) for row, old in labels.items()})
            self._learn()

    def drop_description(self, label: Label) -> None:
        """Stop predicting a class on the strength of what was said of it."""
        if label in self.setup.encoding.described:
            with self._step():
                self.setup = replace(self.setup, encoding=self.setup.encoding.without(label))
                self.engine = self._engine_for(self.engine.pool)
                self._learn()

    def suspects(self, count: int) -> Indices:
        with self.engine.working():
            return suspects(self.engine, self.status.confirmed, count)

    def stopping_advice(self) -> StoppingAdvice:
        return self._goal.advice(self.engine, self.status, self._notes, self.declared)

    def snapshot(self) -> dict[str, Any]:
        """Return the state as JSON's types. Undoing a step and saving use the same one."""
        return {
            "rng": self._rng.bit_generator.state,
            "ledger": self.status.state(),
            "policy": self.policy.state(),
            "audits": self.audits.state(),
            "notes": dict(self._notes),
        }

    def resume(self, snapshot: Mapping[str, Any], sources: Sources) -> None:
        self._restore(snapshot)
        if sources:
            self.setup = replace(self.setup, sources=sources)
            self.engine = self._engine_for(self.pool)
        with self.engine.working():
            self._learn()

    @property
    def _goal(self) -> Modelling:
        return goal_of(self.setup)

    def _pool_of(self, X: Any, setup: Setup) -> Pool:
        return Pool(_cluster.spread(X), self._memory_limit, goal_of(setup).encoder)

    def _engine_for(self, pool: Pool) -> Engine:
        work = f"a pool of {pool.size:,} rows"
        per_row = 1 if pool.features.is_remote else BYTES_PER_ROW
        _memory.require(per_row * pool.size, work, "pass a sample of it")
        setup, backend = self.setup, self._backend
        room = self._memory_limit - pool.copied_bytes
        trainer, guessed = self._goal.trainer(pool, backend, room)
        if pool.features.is_remote:
            scanners = _cluster.scanners(pool.raw, backend.name, self.resources.memory_limit)
        else:
            scanners = LocalScanners(pool.segments(), backend, room)
        scan = PoolScan(scanners, setup.seed)
        return Engine(pool, trainer, scan, backend, setup.seed, TASKS[setup.task], guessed)

    def _view(self, askable: Askable) -> InnerView:
        declared = self.setup.classes or self.declared
        return InnerView(self.engine, askable, self._rng, self._notes, declared)

    def _record(self, answers: Mapping[int, Answer]) -> None:
        self.status.tell(answers)
        self._check_names(self.setup)
        self._goal.check_labels(answers.values())
        self._learn()

    def _check_names(self, setup: Setup) -> None:
        labels = self.status.labels.values()
        _answers.check_classes(labels, setup.classes)
        if suggested := [name for source in setup.sources.values() for name in source.names]:
            _answers.check_classes([*suggested, *names_in(labels)], setup.classes)

    def _learn(self) -> None:
        chosen = [draw.row for draw in self.policy.draws if draw.expert != "random"]
        self.engine.learn(Labeled.of(self.status.labels, TASKS[self.setup.task], chosen))

    def _withdraw(self, rows: list[int]) -> None:
        self.policy.withdraw(rows)
        if len(self.status.labels) != len(self.engine.labeled):
            self._learn()

    @contextmanager
    def _step(self) -> Iterator[None]:
        """Undo the block's changes if it raises."""
        setup, engine, experts = self.setup, self.engine, self.policy.experts
        snapshot, trained = self.snapshot(), (engine.labeled, engine.model)
        try:
            with engine.working():
                yield
        except BaseException:
            self.setup, self.engine, self.policy.experts = setup, engine, experts
            engine.labeled, engine.model = trained
            self._restore(snapshot)
            raise

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        self._rng.bit_generator.state = snapshot["rng"]
        self.status.restore(snapshot["ledger"], self.engine.pool.size)
        self.policy.restore(snapshot["policy"])
        self.audits.restore(snapshot["audits"])
        self._notes = dict(snapshot["notes"])
