"""The runs that an experiment consists of, named and checked before any of them starts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import scipy
import sklearn
from sklearn.base import BaseEstimator

import albl
from albl.experiments._conditions import DEFAULT
from albl.experiments._dataset import Dataset
from albl.experiments._keys import fingerprint
from albl.experiments._metrics import scorers
from albl.experiments._protocol import Protocol, as_record, for_each_seed, require_count, split
from albl.experiments._replay import Settings, for_learner
from albl.experiments._suggestions import WITH, choices


@dataclass(frozen=True)
class Run:
    """One strategy on one data set with one estimator, protocol and seed."""

    data: Dataset
    strategy_name: str
    estimator_name: str
    settings: Settings

    def key(self) -> str:
        return fingerprint((self.data.digest, self.settings, np, scipy, sklearn))

    def description(self) -> dict[str, Any]:
        """Return what the run's file says of it."""
        settings = self.settings
        return {
            "dataset": self.data.name,
            "task": f"best {settings.best}" if settings.best else self.data.task,
            "strategy": self.strategy_name,
            "backend": settings.backend,
            "seed": settings.seed,
            "albl": albl.__version__,
            "data": self.data.digest,
            "protocol": as_record(settings.protocol),
            "batch_size": settings.protocol.batch_size,
            "estimator": repr(settings.estimator),
            "estimator_name": self.estimator_name,
            "scoring_estimator": repr(settings.scoring_estimator),
            "sources": {name: fingerprint(one) for name, one in settings.sources.items()},
        }


def named_strategies(strategies: Any) -> dict[str, Any]:
    """Give each strategy its name, or its class's name in lower case."""
    return _named(strategies, "strategies", lambda strategy: type(strategy).__name__.lower())


def named_estimators(estimators: Any) -> dict[str, Any]:
    """Give each estimator its name, or its ``repr`` on one line."""
    return _named(
        estimators,
        "estimators",
        lambda one: DEFAULT if one is None else " ".join(repr(one).split()),
    )


def are_several(things: Any) -> bool:
    return isinstance(things, Iterable) and not isinstance(things, str | BaseEstimator)


def _named(things: Any, kind: str, name_of: Callable[[Any], str]) -> dict[str, Any]:
    if isinstance(things, Mapping):
        return {str(name): thing for name, thing in things.items()}
    names: dict[str, Any] = {}
    for thing in things if are_several(things) else [things]:
        name = thing if isinstance(thing, str) else name_of(thing)
        if name in names:
            raise ValueError(f"two {kind} are called {name!r}; name them in a dictionary")
        names[name] = thing
    return names


def plan(
    datasets: Sequence[Dataset],
    strategies: Mapping[str, Any],
    seeds: int | Iterable[int],
    protocols: Sequence[Protocol],
    estimators: Mapping[str, Any],
    backends: Sequence[str] = ("native",),
    *,
    scoring_estimator: Any = None,
    metrics: Any = (),
    with_estimates: bool = False,
    best: str | None = None,
) -> list[Run]:
    """List the runs, and refuse now what would make all of them fail."""
    seeds, backends = _seeds(seeds), list(dict.fromkeys(backends))
    if not (datasets and strategies and seeds and protocols and estimators and backends):
        raise ValueError(
            "an experiment needs at least one data set, strategy, seed, protocol, estimator and "
            "backend"
        )
    if not all(isinstance(protocol, Protocol) for protocol in protocols):
        raise ValueError("protocol takes a Protocol, or a list of them")
    by_seed = [for_each_seed(protocol, seeds) for protocol in protocols]
    task, best = datasets[0].task, _sought(strategies.values(), best)
    for data, of_seeds in product(datasets, by_seed):
        _check_data(data, of_seeds, has_test=not best)
    for strategy, backend in product(strategies.values(), backends):
        albl.ActiveLearner(np.eye(2), task=task, strategy=strategy, backend=backend)
    for estimator in (*estimators.values(), scoring_estimator):
        albl.ActiveLearner(np.eye(2), task=task, estimator=for_learner(estimator))
    if any(data.sources for data in datasets):
        for estimator in estimators.values():
            _check_takes_suggestions(estimator, task)
    if best and scoring_estimator is not None:
        raise ValueError("Best is judged by the rows that it finds, so no estimator is scored")
    extra = scorers(metrics, "best" if best else task)
    if "log_loss" in extra:
        for one in estimators.values() if scoring_estimator is None else [scoring_estimator]:
            if isinstance(one, BaseEstimator) and not hasattr(one, "predict_proba"):
                raise ValueError(f"log loss needs probabilities, and {one!r} has no predict_proba")
    settings = partial(
        Settings,
        scoring_estimator=scoring_estimator,
        scorers=extra,
        with_estimates=with_estimates,
        best=best,
    )
    return [
        Run(
            data,
            WITH.join([name, *sources]),
            model,
            settings(strategy, for_learner(estimator), rules, backend, seed, sources=sources),
        )
        for of_seeds, data, (model, estimator), (name, strategy), backend in product(
            by_seed, datasets, estimators.items(), strategies.items(), backends
        )
        for sources in choices(data.sources)
        for seed, rules in of_seeds.items()
    ]


def _check_takes_suggestions(estimator: Any, task: str) -> None:
    label = {"classes": "a", "tags": {"a"}, "number": 1.0}[task]
    learner = albl.ActiveLearner(np.eye(2), task=task, estimator=for_learner(estimator))
    learner.suggest([0], [label])


def _sought(strategies: Iterable[Any], best: str | None) -> str | None:
    """Return "high" or "low" if any strategy seeks the best rows. All are then judged by that."""
    experts = [one for strategy in strategies for one in getattr(strategy, "experts", [strategy])]
    ends = {"low" if one.lowest else "high" for one in experts if isinstance(one, albl.Best)}
    if len(ends := ends.union([best] if best else [])) > 1:
        raise ValueError("one experiment cannot seek both the highest and the lowest numbers")
    return ends.pop() if ends else None


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        require_count("the number of runs", seeds)
        return list(range(seeds))
    distinct = list(dict.fromkeys(seeds))
    for seed in distinct:
        require_count("a seed", seed, least=0)
    return [int(seed) for seed in distinct]


def _check_data(data: Dataset, protocols: Mapping[int, Protocol], has_test: bool) -> None:
    for seed, protocol in protocols.items():
        split(data, protocol, seed, has_test)
        if protocol.standardize and not isinstance(data.X, np.ndarray):
            raise ValueError(f"data set {data.name!r}: standardize needs a dense array")
        if protocol.split is None and protocol.costs is None:
            break  # Drawn splits are all of one size.
