"""Data sets x strategies x seeds in, learning curves out."""

import logging
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

import albl
from albl.datasets import load
from albl.experiments import _store
from albl.experiments._dataset import Dataset, prepare
from albl.experiments._keys import fingerprint
from albl.experiments._protocol import Protocol, require_count, split
from albl.experiments._replay import Curve, Settings
from albl.experiments._workers import Failure, outcomes

_FAILURES_SHOWN = 20


class RunsFailed(RuntimeError):
    """Some runs raised. All the others have finished, and are stored if there is a store.

    Attributes
    ----------
    curves : DataFrame
        The runs that finished, as :func:`run` returns them.
    failures : DataFrame
        ``dataset``, ``strategy``, ``backend``, ``seed``, ``error`` and ``traceback``.
    """

    def __init__(self, curves: pd.DataFrame, failures: pd.DataFrame) -> None:
        super().__init__(curves, failures)
        self.curves, self.failures = curves, failures

    def __str__(self) -> str:
        count = len(self.failures)
        lines = [
            f"  {run.strategy} on {run.dataset}, seed {run.seed}: {run.error}"
            for run in self.failures.head(_FAILURES_SHOWN).itertuples()
        ]
        more = [f"  and {count - len(lines)} more"] if count > len(lines) else []
        return "\n".join([f"{count} run{'s' * (count > 1)} failed:", *lines, *more])


@dataclass(frozen=True)
class Run:
    """One strategy on one data set with one seed."""

    data: Dataset
    name: str
    settings: Settings

    def identity(self) -> dict[str, Any]:
        values = (self.data.name, self.name, self.settings.backend, self.settings.seed)
        return dict(zip(_store.IDENTITY, values, strict=True))

    def description(self) -> dict[str, Any]:
        return self.identity() | {
            "albl": albl.__version__,
            "data": self.data.digest,
            "protocol": asdict(self.settings.protocol),
            "estimator": repr(self.settings.estimator),
        }


def run(
    datasets: str | Iterable[str] | Mapping[str, tuple[Any, Any]],
    strategies: str | Iterable[Any] | Mapping[str, Any],
    *,
    seeds: int | Iterable[int] = 10,
    protocol: Protocol | None = None,
    estimator: Any = None,
    backend: str = "native",
    store: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Replay every strategy on every data set with every seed.

    For one seed, all strategies get the same pool, test set, first labels and wrong answers.

    Parameters
    ----------
    datasets : names of bundled sets, or a mapping from a name to ``(X, y)``
    strategies : what ``ActiveLearner`` takes, in a list or in a mapping from a name
    seeds : int or iterable of int
        The seeds, or how many, counted from 0.
    protocol : Protocol, optional
    estimator, backend
        As for ``ActiveLearner``.
    store : path, optional
        A folder that keeps each finished run. Runs found there are not repeated.
    n_jobs : int, optional
        Cores of this machine to use; all by default.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the runs.
    progress : bool
        Show a progress bar with the time remaining.

    Returns
    -------
    DataFrame
        A line for each step of each run: ``dataset``, ``strategy``, ``backend``, ``seed``,
        ``queries``, ``labels``, ``accuracy``, ``balanced_accuracy``, ``macro_f1``, ``seconds``
        and, for blends, ``p_<expert>``.

    Raises
    ------
    RunsFailed
        After all the other runs have finished, if any run raised.
    """
    runs = plan(
        _prepared(datasets), named(strategies), seeds, protocol or Protocol(), estimator, [backend]
    )
    return execute(runs, store=store, n_jobs=n_jobs, scheduler=scheduler, progress=progress)


def named(strategies: str | Iterable[Any] | Mapping[str, Any]) -> dict[str, Any]:
    """Give each strategy its name, or its class's name in lower case."""
    if isinstance(strategies, Mapping):
        return {str(name): strategy for name, strategy in strategies.items()}
    names: dict[str, Any] = {}
    several = isinstance(strategies, Iterable) and not isinstance(strategies, str)
    for strategy in strategies if several else [strategies]:
        name = strategy if isinstance(strategy, str) else type(strategy).__name__.lower()
        if name in names:
            raise ValueError(f"two strategies are called {name!r}; name them in a dictionary")
        names[name] = strategy
    return names


def plan(
    datasets: Sequence[Dataset],
    strategies: Mapping[str, Any],
    seeds: int | Iterable[int],
    protocol: Protocol,
    estimator: Any,
    backends: Sequence[str],
    with_estimates: bool = False,
) -> list[Run]:
    """List the runs, and refuse now what would make all of them fail."""
    if not isinstance(seeds, Iterable):
        require_count("the number of runs", seeds)
        seeds = range(seeds)
    seeds = list(dict.fromkeys(seeds))
    if not (datasets and strategies and seeds and backends):
        raise ValueError("an experiment needs at least one data set, strategy, seed and backend")
    for seed in seeds:
        require_count("a seed", seed, least=0)
    for data in datasets:
        split(data, protocol, seeds[0])
        if protocol.standardize and not isinstance(data.X, np.ndarray):
            raise ValueError(f"data set {data.name!r}: standardize needs a dense array")
    for strategy, backend in product(strategies.values(), backends):
        albl.ActiveLearner(np.eye(2), strategy=strategy, estimator=estimator, backend=backend)
    return [
        Run(data, name, Settings(strategy, estimator, protocol, backend, int(seed), with_estimates))
        for data, (name, strategy), backend, seed in product(
            datasets, strategies.items(), backends, seeds
        )
    ]


def execute(
    runs: Sequence[Run],
    *,
    store: str | os.PathLike[str] | None,
    n_jobs: int | None,
    scheduler: str | None,
    progress: bool,
) -> pd.DataFrame:
    """Do the runs that the store lacks, and return all curves in the order of ``runs``."""
    if n_jobs is not None:
        require_count("the number of jobs", n_jobs)
    results: dict[int, Curve | Failure] = {}
    if store is not None:
        Path(store).mkdir(parents=True, exist_ok=True)
        keys = [fingerprint((one.data.digest, one.settings)) for one in runs]
        stored = (_store.find(Path(store), key) for key in keys)
        results = {index: curve for index, curve in enumerate(stored) if curve}
    # Seed by seed, so that cheap and dear runs are mixed and the time remaining means something.
    left = sorted(set(range(len(runs))) - set(results), key=lambda i: (runs[i].settings.seed, i))
    if progress and results:
        logging.getLogger("albl").info("%d of %d runs found in %s", len(results), len(runs), store)
    tasks = [(runs[index].data, runs[index].settings) for index in left]
    if tasks:
        with _bar(len(tasks), progress) as bar, closing(outcomes(tasks, n_jobs, scheduler)) as ends:
            for position, result in ends:
                index = left[position]
                results[index] = result
                if store is not None and not isinstance(result, Failure):
                    _store.save(Path(store), keys[index], runs[index].description(), result)
                bar.update()

    ended = [(one.identity(), results[index]) for index, one in enumerate(runs)]
    curves = _store.tidy([(who, curve) for who, curve in ended if not isinstance(curve, Failure)])
    failures = [who | asdict(result) for who, result in ended if isinstance(result, Failure)]
    if failures:
        raise RunsFailed(curves, pd.DataFrame(failures))
    return curves


def _bar(total: int, shown: bool) -> Any:
    layout = "{percentage:3.0f}% |{bar:30}| {n}/{total} runs, {elapsed} gone, {remaining} left"
    pause = 0.2 if sys.stderr.isatty() else 5
    return tqdm(total=total, disable=not shown, bar_format=layout, smoothing=0, mininterval=pause)


def _prepared(datasets: str | Iterable[str] | Mapping[str, tuple[Any, Any]]) -> list[Dataset]:
    if isinstance(datasets, Mapping):
        return [prepare(str(name), X, y) for name, (X, y) in datasets.items()]
    names = [datasets] if isinstance(datasets, str) else list(datasets)
    if not all(isinstance(name, str) for name in names):
        raise ValueError("datasets takes bundled sets' names, or a dictionary {name: (X, y)}")
    return [prepare(name, *load(name)) for name in dict.fromkeys(names)]
