"""One run: a learner asks, the data set's labels answer, and the test set scores each step."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from albl import Random
from albl._data.frames import rows_of
from albl._inner_learner import InnerLearner
from albl.experiments._dataset import Dataset
from albl.experiments._examiner import Examiner
from albl.experiments._metrics import Scorer
from albl.experiments._protocol import Protocol, Setup, split
from albl.experiments._scores import ESTIMATES, estimates

Columns = dict[str, list[Any]]

DEFAULT = "default"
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

    def replay(self, data: Dataset, n_jobs: int, memory_limit: int | None) -> "Result":
        return replay(data, self, n_jobs, memory_limit)


class Result(NamedTuple):
    curve: Columns  # A point for the first labels, and one after each batch.
    asked: Columns  # A line for each row asked for.


def for_learner(estimator: Any) -> Any:
    """The default model has a name here, because None also means "no scoring estimator"."""
    return None if isinstance(estimator, str) and estimator == DEFAULT else estimator


def replay(data: Dataset, settings: Settings, n_jobs: int, memory_limit: int | None) -> Result:
    protocol = settings.protocol
    setup = split(data, protocol, settings.seed)
    X, X_test, rows = _pool_and_test(data, protocol, setup)
    embedding: Any = data.embedding  # The learner takes it, though its signature does not say so.
    new_learner = partial(
        InnerLearner,
        X,
        budget=rows.budget,
        embed=embedding,
        backend=settings.backend,
        n_jobs=n_jobs,
        memory_limit=memory_limit,
        random_state=settings.seed,
    )
    strategy, start = _own_copy(settings.strategy), perf_counter()
    learner = scored = new_learner(strategy=strategy, estimator=settings.estimator)
    if len(rows.test):
        learner.skip(rows.test)
    seconds = perf_counter() - start
    if settings.scoring_estimator is not None:
        scored = new_learner(strategy="random", estimator=for_learner(settings.scoring_estimator))
    examiner = Examiner(scored, X_test, data.codes[setup.test], data.classes, settings.scorers)

    points, pool_predictions = [], {}
    step_of: dict[int, int] = {}  # Of each row asked for.
    batch, queries, start = rows.first, 0, perf_counter()
    while True:
        labels = data.classes[rows.answers[batch]]
        if len(batch):
            learner.tell(batch, labels)
        # Scoring comes after the next question, so that a fit that both need is timed.
        size = min(protocol.batch_size, rows.budget - queries)
        following = learner.ask(size) if size else batch[:0]
        seconds += perf_counter() - start
        if len(batch):
            if scored is not learner:
                scored.tell(batch, labels)
            counts = {"queries": queries, "labels": len(rows.first) + queries}
            points.append(counts | examiner.scores() | {"seconds": seconds})
            if settings.with_estimates:
                pool_predictions[queries] = np.searchsorted(data.classes, learner.predict())
        if not len(following):
            break
        batch, queries, start = following, queries + len(following), perf_counter()
        step_of |= dict.fromkeys(batch.tolist(), queries)

    curve, history = pd.DataFrame(points), learner.history
    draws = history[history["new"]].set_index("row").loc[list(step_of)]
    asked = _asked(draws, settings.strategy).assign(queries=list(step_of.values()))
    steps = asked.groupby("queries")
    so_far = steps["stand_in"].sum().cumsum()
    curve["stand_ins"] = so_far.reindex(curve["queries"], fill_value=0).to_numpy()
    if settings.with_estimates:
        curve[list(ESTIMATES)] = estimates(
            history, rows.first, rows.answers, pool_predictions, len(data.classes)
        )
    if (trust := draws.filter(regex="^p_")).shape[1] > 1:
        curve[trust.columns] = trust.reindex(curve["queries"].map(steps["row"].last())).to_numpy()
    if X is not data.X:
        asked["row"] = setup.pool[asked["row"]]
    asked = asked[["queries", "row", "label", "expert", "stand_in"]]
    return Result(dict(curve.to_dict("list")), dict(asked.to_dict("list")))


def _own_copy(strategy: Any) -> Any:
    try:
        return copy.deepcopy(strategy)
    except TypeError as error:
        raise TypeError(f"each run copies the strategy as if to pickle it: {error}") from error


def _asked(draws: pd.DataFrame, strategy: Any) -> pd.DataFrame:
    """Mark the rows that chance drew because the strategy could not be asked yet."""
    is_chance = strategy == "random" if isinstance(strategy, str) else type(strategy) is Random
    outside_mix = (draws["expert"] == "random") & draws["probability"].isna()
    return draws[["label", "expert"]].assign(stand_in=outside_mix & (not is_chance)).reset_index()


def _pool_and_test(data: Dataset, protocol: Protocol, rows: Setup) -> tuple[Any, Any, Setup]:
    """Return the learner's X, the test set, and the setup in positions of that X."""
    X_test = rows_of(data.X, rows.test)
    large = len(rows.pool) > _COPY_ROWS or data.X.size > _COPY_VALUES
    whole = len(rows.pool) + len(rows.test) == len(data.codes)
    if large and whole and not (protocol.standardize or protocol.split):
        # Workers share one X. The test rows stay in it, and the learner skips them.
        return data.X, X_test, rows
    X = rows_of(data.X, rows.pool)
    if protocol.standardize:
        scaler = StandardScaler().fit(X)
        X, X_test = scaler.transform(X), scaler.transform(X_test)
    within_pool = replace(
        rows,
        test=rows.test[:0],
        pool=np.arange(len(rows.pool)),
        first=np.flatnonzero(np.isin(rows.pool, rows.first)),
        answers=rows.answers[rows.pool],
    )
    return X, X_test, within_pool
