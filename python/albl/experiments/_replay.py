"""One run: a learner asks, the data set's labels answer, and the test set scores each step."""

import copy
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import StandardScaler

from albl import ActiveLearner
from albl._engine.svm import is_rbf_svc
from albl.experiments._dataset import Dataset
from albl.experiments._protocol import Protocol, Split, split
from albl.experiments._scores import ESTIMATES, METRICS, estimates, held_out_scores

Curve = dict[str, list[Any]]

_COPY_ROWS, _COPY_VALUES = 100_000, 10_000_000


@dataclass(frozen=True)
class Settings:
    """All that decides a run's result, apart from the data."""

    strategy: Any
    estimator: Any
    protocol: Protocol
    backend: str
    seed: int
    with_estimates: bool = False


def replay(data: Dataset, settings: Settings, n_jobs: int, memory_limit: int | None) -> Curve:
    """Return the learning curve, with a point for the first labels and one after each batch."""
    protocol = settings.protocol
    X, X_test, truth, rows = _pool_and_test(data, protocol, split(data, protocol, settings.seed))
    start = perf_counter()
    learner = ActiveLearner(
        X,
        strategy=copy.deepcopy(settings.strategy),
        estimator=settings.estimator,
        budget=rows.budget,
        backend=settings.backend,
        n_jobs=n_jobs,
        memory_limit=memory_limit,
        random_state=settings.seed,
    )
    if len(rows.test):
        learner.skip(rows.test)
    seconds = perf_counter() - start
    if settings.estimator is None or is_rbf_svc(settings.estimator):
        X_test = learner._engine.pool.encode(X_test)  # For a table, this costs several steps.

    points, last_rows, pool_predictions = [], [], {}
    batch, queries, start = rows.first, 0, perf_counter()
    while True:
        if len(batch):
            learner.tell(batch, data.classes[rows.answers[batch]])
        # Scoring comes after the next question, so that a fit that both need is timed.
        size = min(protocol.batch_size, rows.budget - queries)
        following = learner.ask(size) if size else batch[:0]
        seconds += perf_counter() - start
        if len(batch):
            predicted = np.searchsorted(data.classes, _predict(learner, X_test, len(truth)))
            scores = held_out_scores(truth, predicted, len(data.classes))
            points.append([queries, len(rows.first) + queries, *scores, seconds])
            last_rows.append(int(batch[-1]) if queries else -1)
            if settings.with_estimates:
                pool_predictions[queries] = np.searchsorted(data.classes, learner.predict())
        if not len(following):
            break
        batch, queries, start = following, queries + len(following), perf_counter()

    curve = pd.DataFrame(points, columns=["queries", "labels", *METRICS, "seconds"])
    history = learner.history
    if settings.with_estimates:
        curve[list(ESTIMATES)] = estimates(
            history, rows.first, rows.answers, pool_predictions, len(data.classes)
        )
    trust = history[history["new"]].set_index("row").filter(regex="^p_")
    if trust.shape[1] > 1:
        curve[trust.columns] = trust.reindex(last_rows).to_numpy()
    return dict(curve.to_dict("list"))


def _pool_and_test(
    data: Dataset, protocol: Protocol, rows: Split
) -> tuple[Any, Any, NDArray[np.int32], Split]:
    """Return the learner's X, the test set, and the split in positions of that X."""
    X_test, truth = _take(data.X, rows.test), data.codes[rows.test]
    large = len(rows.pool) > _COPY_ROWS or data.X.size > _COPY_VALUES
    whole = len(rows.pool) + len(rows.test) == len(data.codes)
    if large and whole and not protocol.standardize:
        # Workers share one X. The test rows stay in it, and the learner skips them.
        return data.X, X_test, truth, rows
    X = _take(data.X, rows.pool)
    if protocol.standardize:
        scaler = StandardScaler().fit(X)
        X, X_test = scaler.transform(X), scaler.transform(X_test)
    within_pool = replace(
        rows,
        test=rows.test[:0],
        pool=np.arange(len(rows.pool)),
        first=np.searchsorted(rows.pool, rows.first),
        answers=rows.answers[rows.pool],
    )
    return X, X_test, truth, within_pool


def _take(X: Any, rows: NDArray[np.intp]) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def _predict(learner: ActiveLearner, X: Any, rows: int) -> NDArray[Any]:
    try:
        return learner.predict(X)
    except NotFittedError:
        return np.full(rows, next(iter(learner.labels.values())))
