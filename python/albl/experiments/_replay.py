"""One run: a learner asks, the data set's labels answer, and the test set scores each step."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter, process_time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from albl import Random
from albl._data.frames import rows_of
from albl._data.tiled import flat
from albl._inner_learner import InnerLearner
from albl.backends.interface import Indices
from albl.experiments._budget import Budget
from albl.experiments._conditions import DEFAULT
from albl.experiments._dataset import Dataset
from albl.experiments._examiner import EXAMINERS, Finds
from albl.experiments._metrics import Scorer
from albl.experiments._oracle import answers_of
from albl.experiments._protocol import Protocol, Setup, split
from albl.experiments._scores import ESTIMATES, estimates
from albl.experiments._suggestions import Source

Columns = dict[str, list[Any]]

_COPY_ROWS, _COPY_VALUES = 100_000, 10_000_000


@dataclass(frozen=True)
class Settings:
    """All that decides a run's result, apart from the data."""

    strategy: Any
    estimator: Any
    protocol: Protocol
    backend: str
    seed: int
    scoring_estimator: Any = None
    scorers: Mapping[str, Scorer] = field(default_factory=dict)
    with_estimates: bool = False
    best: str | None = None  # With "high" or "low", the run is judged by the rows that it finds.
    sources: Mapping[str, Source] = field(default_factory=dict)

    def setup(self, data: Dataset) -> Setup:
        return split(data, self.protocol, self.seed, has_test=not self.best)

    def replay(self, data: Dataset, n_jobs: int, memory_limit: int | None) -> "Result":
        return replay(data, self, n_jobs, memory_limit)


class Result(NamedTuple):
    curve: Columns  # A point for the first labels, and one after each batch.
    asked: Columns  # A line for each row asked for.


def for_learner(estimator: Any) -> Any:
    """The default model has a name here, because None also means "no scoring estimator"."""
    return None if isinstance(estimator, str) and estimator == DEFAULT else estimator


class _Clock:
    """The learner's time so far: on the wall, and on all of the process's threads together."""

    def __init__(self) -> None:
        self.times = {"seconds": 0.0, "cpu_seconds": 0.0}

    @contextmanager
    def running(self) -> Iterator[None]:
        wall, cpu = perf_counter(), process_time()
        yield
        self.times["cpu_seconds"] += process_time() - cpu
        self.times["seconds"] += perf_counter() - wall


def replay(data: Dataset, settings: Settings, n_jobs: int, memory_limit: int | None) -> Result:
    protocol, setup = settings.protocol, settings.setup(data)
    X, X_test, origin = _pool_and_test(data, protocol, setup)
    is_first, is_test = np.isin(origin, setup.first), np.isin(origin, setup.test)
    costs = None if protocol.costs is None else np.asarray(protocol.costs)[origin]
    budget = Budget(setup.budget, protocol.batch_size, ~(is_first | is_test), costs)
    embedding: Any = data.embedding  # The learner takes it, though its signature does not say so.
    new_learner = partial(
        InnerLearner,
        X,
        task=data.task,
        budget=budget.expected_labels(),
        embed=embedding,
        backend=settings.backend,
        n_jobs=n_jobs,
        memory_limit=memory_limit,
        random_state=settings.seed,
    )
    strategy, clock = _own_copy(settings.strategy, "strategy"), _Clock()
    with clock.running():
        learner = scored = new_learner(strategy=strategy, estimator=settings.estimator)
        if is_test.any():
            learner.skip(np.flatnonzero(is_test))
        for name, source in settings.sources.items():  # Test rows are new rows, and have none.
            learner.suggest(np.flatnonzero(~is_test), source.labels(origin[~is_test]), source=name)
    if settings.scoring_estimator is not None:
        scored = new_learner(strategy="random", estimator=for_learner(settings.scoring_estimator))
    examiner = (
        Finds(learner, data.labels(origin) * (1 if settings.best == "high" else -1))
        if settings.best
        else EXAMINERS[data.task](scored, data, X_test, setup.test, settings.scorers)
    )
    answer = _answering(data, settings, setup)

    points, lines, pool_predictions = [], [], {}
    batch, labels, known = np.flatnonzero(is_first), data.labels(origin[is_first]).tolist(), 0
    while True:
        spent, (size, candidates) = budget.spent(), budget.next_batch()
        # Scoring comes after the next question, so that a fit that both need is timed.
        with clock.running():
            known += _tell(learner, batch, labels)
            wanted = learner.ask(size, candidates=candidates) if size else batch[:0]
        if len(batch):
            if scored is not learner:
                _tell(scored, batch, labels)
            points.append(spent | {"labels": known} | examiner.scores() | clock.times)
            if settings.with_estimates:
                pool_predictions[budget.queries] = np.searchsorted(data.distinct, learner.predict())
        if not len(batch := budget.pay(wanted)):
            break
        if len(batch) < len(wanted):
            learner.forget(wanted[len(batch) :])
        labels = answer(origin[batch])
        lines += [(budget.queries, *told) for told in zip(batch.tolist(), labels, strict=True)]

    curve, asked = (
        pd.DataFrame(points),
        pd.DataFrame(lines, None, ["queries", "row", "label"], object),
    )
    _add_draws(curve, asked, learner.history, settings.strategy)
    if settings.with_estimates:
        first, answers = np.flatnonzero(is_first), setup.answers[origin]
        curve[list(ESTIMATES)] = estimates(
            learner.history, first, answers, pool_predictions, len(data.distinct)
        )
    asked["row"] = origin[asked["row"].to_numpy(int)]
    return Result(dict(curve.to_dict("list")), dict(asked.to_dict("list")))


def _own_copy(thing: Any, name: str) -> Any:
    try:
        return copy.deepcopy(thing)
    except TypeError as error:
        raise TypeError(f"each run copies the {name} as if to pickle it: {error}") from error


def _answering(data: Dataset, settings: Settings, setup: Setup) -> Callable[[Indices], list[Any]]:
    """Return what answers for rows of the data set."""
    if settings.protocol.oracle is None:
        return lambda rows: list(data.distinct[setup.answers[rows]].tolist())
    rng = np.random.default_rng(settings.seed).spawn(2)[1]  # The first stream draws the split.
    return partial(answers_of, _own_copy(settings.protocol.oracle, "oracle"), data, rng=rng)


def _tell(learner: InnerLearner, rows: Indices, answers: list[Any]) -> int:
    """Pass the answers on, and return how many of them are labels."""
    is_label = np.array([answer is not None for answer in answers], bool)
    if is_label.any():
        learner.tell(rows[is_label], [answer for answer in answers if answer is not None])
    if not is_label.all():
        learner.skip(rows[~is_label])
    return int(is_label.sum())


def _add_draws(
    curve: pd.DataFrame, asked: pd.DataFrame, history: pd.DataFrame, strategy: Any
) -> None:
    """Add who chose each row, and what each expert's probability was at each step."""
    # A row for which the budget did not suffice is in the history, and may have been drawn again.
    draws = history[history["new"]].drop_duplicates("row", keep="last").set_index("row")
    draws = draws.loc[asked["row"]].set_index(asked["queries"])
    # Chance stands in for a strategy that cannot be asked yet.
    is_chance = strategy == "random" if isinstance(strategy, str) else type(strategy) is Random
    stand_in = (draws["expert"] == "random") & draws["probability"].isna() & (not is_chance)
    asked["expert"], asked["stand_in"] = draws["expert"].to_numpy(), stand_in.to_numpy()
    so_far = stand_in.groupby("queries").sum().cumsum()
    curve["stand_ins"] = so_far.reindex(curve["queries"], fill_value=0).to_numpy()
    if (trust := draws.filter(regex="^p_")).shape[1] > 1:
        curve[trust.columns] = trust.groupby("queries").last().reindex(curve["queries"]).to_numpy()


def _pool_and_test(data: Dataset, protocol: Protocol, rows: Setup) -> tuple[Any, Any, Indices]:
    """Return the learner's X, the test set, and where each row of that X is in the data set."""
    X_test = rows_of(data.X, rows.test)
    large = len(rows.pool) > _COPY_ROWS or data.X.size > _COPY_VALUES
    whole = len(rows.pool) + len(rows.test) == len(data.codes)
    if large and whole and not (protocol.standardize or protocol.split):
        # Workers share one X. The test rows stay in it, and the learner skips them.
        return data.X, X_test, np.arange(len(data.codes))
    X = rows_of(data.X, rows.pool)
    if protocol.standardize:
        scaler = StandardScaler().fit(flat(X))
        X = scaler.transform(flat(X)).reshape(X.shape)
        X_test = scaler.transform(flat(X_test)).reshape(X_test.shape) if len(X_test) else X_test
    return X, X_test, rows.pool
