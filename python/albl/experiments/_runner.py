"""Data sets x strategies x seeds in, learning curves out."""

import logging
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from albl.datasets import load
from albl.experiments import _store
from albl.experiments._conditions import CONDITIONS, Identity, identity_columns, identity_of
from albl.experiments._dataset import Dataset, prepare
from albl.experiments._plan import Run, are_several, named_estimators, named_strategies, plan
from albl.experiments._protocol import Protocol, require_count
from albl.experiments._replay import Result
from albl.experiments._scores import USUAL_SCORES
from albl.experiments._workers import Failure, outcomes

_FAILURES_SHOWN = 20


class RunsFailed(RuntimeError):
    """Some runs raised. All the others have finished, and are stored if there is a store.

    Attributes
    ----------
    curves : DataFrame
        The runs that finished, as :func:`run` returns them.
    failures : DataFrame
        The columns that name a run, ``error`` and ``traceback``.
    """

    def __init__(self, curves: pd.DataFrame, failures: pd.DataFrame) -> None:
        super().__init__(curves, failures)
        self.curves, self.failures = curves, failures

    def __str__(self) -> str:
        count = len(self.failures)
        lines = [
            f"  {run['strategy']} on {run['dataset']}, "
            + "".join(f"{name} {run[name]}, " for name in CONDITIONS if name in run)
            + f"seed {run['seed']}: {run['error']}"
            for run in self.failures.head(_FAILURES_SHOWN).to_dict("records")
        ]
        more = [f"  and {count - len(lines)} more"] if count > len(lines) else []
        return "\n".join([f"{count} run{'s' * (count > 1)} failed:", *lines, *more])


def run(
    datasets: str | Iterable[str] | Mapping[str, tuple[Any, ...]],
    strategies: str | Iterable[Any] | Mapping[str, Any],
    *,
    task: str = "classes",
    seeds: int | Iterable[int] = 10,
    protocol: Protocol | Sequence[Protocol] | None = None,
    estimator: Any = None,
    scoring_estimator: Any = None,
    metrics: str | Iterable[Any] | Mapping[str, Any] = (),
    backend: str | Sequence[str] = "native",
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
        With ``(X, y, {source: suggestions})``, each strategy also runs with each source, under a
        name such as ``"auto + rules"``.
    strategies : what ``ActiveLearner`` takes, in a list or in a mapping from a name
    task : str
        "classes", "tags" or "number". If a strategy is ``Best``, nothing is held out, and all runs
        are judged by ``best_found``: the share of the pool's best 5% that they have measured.
    seeds : int or iterable of int
        The seeds, or how many, counted from 0.
    protocol : Protocol or list of Protocol, optional
        The curves have a column for each keyword in which several protocols differ.
    estimator
        As for ``ActiveLearner``; or several, in a list or in a mapping from a name. The curves
        then have the column ``estimator``.
    scoring_estimator : optional
        Another model, which is trained on the same labels and is scored in place of the one that
        asks. ``"default"`` is the library's own.
    metrics : names, or a mapping from a name to a function of ``(model, X, y)``
        More columns: ``"roc_auc"``, ``"log_loss"``, or scorers as scikit-learn has them.
    backend
        As for ``ActiveLearner``; or several in a list, to compare their times.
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
        ``queries``, ``labels``, the task's usual scores such as ``accuracy``, the ``metrics``,
        ``seconds``, ``cpu_seconds``, ``stand_ins`` and, for blends, ``p_<expert>``. With costs
        there is also ``cost``.

    Raises
    ------
    RunsFailed
        After all the other runs have finished, if any run raised.
    """
    runs = plan(
        _prepared(datasets, task),
        named_strategies(strategies),
        seeds,
        _as_list(Protocol() if protocol is None else protocol),
        named_estimators(estimator),
        _as_list(backend),
        scoring_estimator=scoring_estimator,
        metrics=metrics,
    )
    columns = ["estimator"] * are_several(estimator)
    return execute(
        runs, store=store, n_jobs=n_jobs, scheduler=scheduler, progress=progress, columns=columns
    )


def execute(
    runs: Sequence[Run],
    *,
    store: str | os.PathLike[str] | None,
    n_jobs: int | None,
    scheduler: str | None,
    progress: bool,
    columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Do the runs that the store lacks, and return all curves in the order of ``runs``.

    ``columns`` names conditions that get a column even if all runs agree in them.
    """
    if n_jobs is not None:
        require_count("the number of jobs", n_jobs)
    records = [one.description() for one in runs]  # Now, since an oracle may change as it runs.
    identities = list(map(identity_of, records))
    _check_distinct(identities)
    results: dict[int, Result | Failure] = {}
    if store is not None:
        Path(store).mkdir(parents=True, exist_ok=True)
        keys = [one.key() for one in runs]
        stored = (_store.find(Path(store), key) for key in keys)
        results = {index: result for index, result in enumerate(stored) if result}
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
                    _store.save(Path(store), keys[index], records[index], result)
                bar.update()

    ended = [(who, results[index]) for index, who in enumerate(identities)]
    names = identity_columns(identities, always=columns)
    scores = USUAL_SCORES["best" if runs[0].settings.best else runs[0].data.task]
    finished = [(who, end.curve) for who, end in ended if isinstance(end, Result)]
    curves = _store.tidy(finished, names, ["queries", "labels", *scores, "seconds", "stand_ins"])
    failures = [who | asdict(result) for who, result in ended if isinstance(result, Failure)]
    if failures:
        raise RunsFailed(curves, pd.DataFrame(failures)[[*names, "error", "traceback"]])
    return curves


def _check_distinct(identities: Sequence[Identity]) -> None:
    if len({tuple(who.values()) for who in identities}) < len(identities):
        raise ValueError(
            "two protocols are the same, or differ only in their given splits; run them apart"
        )


def _as_list(things: Any) -> list[Any]:
    return list(things) if are_several(things) else [things]


def _bar(total: int, shown: bool) -> Any:
    layout = "{percentage:3.0f}% |{bar:30}| {n}/{total} runs, {elapsed} gone, {remaining} left"
    pause = 0.2 if sys.stderr.isatty() else 5
    return tqdm(total=total, disable=not shown, bar_format=layout, smoothing=0, mininterval=pause)


def _prepared(
    datasets: str | Iterable[str] | Mapping[str, tuple[Any, ...]], task: str
) -> list[Dataset]:
    if isinstance(datasets, Mapping):
        return [
            prepare(str(name), X, y, None, task, *more) for name, (X, y, *more) in datasets.items()
        ]
    names = [datasets] if isinstance(datasets, str) else list(datasets)
    if not all(isinstance(name, str) for name in names):
        raise ValueError("datasets takes bundled sets' names, or a dictionary {name: (X, y)}")
    return [prepare(name, *load(name), task=task) for name in dict.fromkeys(names)]
