"""Where runs execute: in this process, in joblib's processes, or on a Dask cluster."""

import pickle
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass

import cloudpickle
import joblib
from threadpoolctl import threadpool_limits

from albl import _memory
from albl.backends.threads import thread_count
from albl.experiments._dataset import Dataset
from albl.experiments._replay import Result, Settings


@dataclass(frozen=True)
class Failure:
    """Why a run has no curve. Text, because an exception may not survive pickling."""

    error: str
    traceback: str = ""


Task = tuple[Dataset, Settings]
Outcome = tuple[int, Result | Failure]
# Settings travel as bytes, so that a strategy that a worker cannot load fails only its own runs.
Call = tuple[int, Dataset, bytes]
Execute = Callable[[Sequence[Call]], Iterator[Outcome]]


def outcomes(
    tasks: Sequence[Task], n_jobs: int | None, scheduler: str | None
) -> Generator[Outcome, None, None]:
    """Yield each task's position and result as it ends, whatever happens to the workers."""
    cores = thread_count(n_jobs)
    if not scheduler and min(cores, len(tasks)) == 1:
        yield from (_attempt(position, *task, cores, None) for position, task in enumerate(tasks))
        return
    calls: dict[int, Call] = {}
    for position, (data, settings) in enumerate(tasks):
        try:
            calls[position] = position, data, cloudpickle.dumps(settings)
        except Exception as error:  # The user's __getstate__ may raise anything.
            cause = "the strategy, an estimator, a metric or the oracle cannot be pickled: "
            yield position, _failure(error, cause)
    if calls:
        with _cluster(scheduler) if scheduler else _processes(cores, len(calls)) as execute:
            yield from _despite_crashes(execute, calls)


def _despite_crashes(execute: Execute, left: dict[int, Call]) -> Iterator[Outcome]:
    suspect = False
    while left:
        # After a crash one task runs alone: either it ends, or it is shown to be the cause.
        batch = list(left.values())[: 1 if suspect else None]
        try:
            for position, result in execute(batch):
                del left[position]
                yield position, result
        except BrokenExecutor as error:
            if suspect:
                position, *_ = left.pop(batch[0][0])
                first_line = str(error).strip().partition("\n")[0]
                yield position, Failure(f"the worker was lost: {first_line}", str(error))
        suspect = not suspect


def _attempt(
    position: int, data: Dataset, settings: Settings | bytes, threads: int, memory_limit: int | None
) -> Outcome:
    try:
        loaded = pickle.loads(settings) if isinstance(settings, bytes) else settings
    except Exception as error:
        return position, _failure(error, "the worker cannot load what the run was given: ")
    try:
        # An estimator's own n_jobs must not start more workers on cores that are taken.
        nested = joblib.parallel_config("sequential") if threads == 1 else nullcontext()
        with threadpool_limits(threads), nested:
            return position, loaded.replay(data, threads, memory_limit)
    except Exception as error:
        return position, _failure(error)


def _failure(error: Exception, cause: str = "") -> Failure:
    return Failure(f"{cause}{type(error).__name__}: {error}", traceback.format_exc())


@contextmanager
def _processes(cores: int, n_tasks: int) -> Iterator[Execute]:
    workers = min(cores, n_tasks)
    threads = cores // workers
    # Learners that each took a share of the free memory would together take too much.
    memory_limit = _memory.available() // (2 * workers)

    def execute(calls: Sequence[Call]) -> Iterator[Outcome]:
        parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
        results = parallel(joblib.delayed(_attempt)(*call, threads, memory_limit) for call in calls)
        try:
            for outcome in results:  # noqa: UP028 (`yield from` would close it outside the filter)
                yield outcome
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib remarks on unfinished tasks
                results.close()

    with joblib.parallel_config("loky", inner_max_num_threads=threads):
        yield execute


@contextmanager
def _cluster(address: str) -> Iterator[Execute]:
    try:
        from albl.experiments import _dask
    except ModuleNotFoundError as error:
        raise ImportError("a scheduler needs Dask: pip install 'dask[distributed]'") from error
    with closing(_dask.Cluster(address)) as cluster:
        yield lambda calls: cluster.results(_attempt_on_dask, calls)


def _attempt_on_dask(position: int, data: Dataset, settings: bytes) -> Outcome:
    from albl.experiments import _dask

    return _attempt(position, data, settings, 1, _dask.memory_for_caches())
