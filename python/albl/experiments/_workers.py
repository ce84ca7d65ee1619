"""Where runs execute: joblib's processes on this machine, or its Dask backend."""

import traceback
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass

import joblib
from threadpoolctl import threadpool_limits

from albl._engine import memory
from albl.backends.threads import thread_count
from albl.experiments._dataset import Dataset
from albl.experiments._replay import Curve, Settings, replay


@dataclass(frozen=True)
class Failure:
    """Why a run has no curve. Text, because an exception may not survive pickling."""

    error: str
    traceback: str = ""


Task = tuple[Dataset, Settings]
Outcome = tuple[int, Curve | Failure]


def outcomes(
    tasks: Sequence[Task], n_jobs: int | None, scheduler: str | None
) -> Generator[Outcome, None, None]:
    """Yield each task's position and result as it ends, whatever happens to the workers."""
    left = dict(enumerate(tasks))
    with _cluster(scheduler) if scheduler else _this_machine(n_jobs, len(tasks)) as execute:
        suspect = False
        while left:
            # After a crash one task runs alone: either it ends, or it is shown to be the cause.
            batch = dict([next(iter(left.items()))]) if suspect else dict(left)
            try:
                for position, result in execute(batch):
                    del left[position]
                    yield position, result
            except BrokenExecutor as error:
                if suspect:
                    (position,) = batch
                    del left[position]
                    yield position, Failure(_first_line(error), str(error))
            suspect = not suspect


def _attempt(
    position: int, data: Dataset, settings: Settings, threads: int, memory_limit: int | None
) -> Outcome:
    try:
        # An estimator's own n_jobs must not start more workers on cores that are taken.
        nested = joblib.parallel_config("sequential") if threads == 1 else nullcontext()
        with threadpool_limits(threads), nested:
            return position, replay(data, settings, threads, memory_limit)
    except Exception as error:
        return position, Failure(f"{type(error).__name__}: {error}", traceback.format_exc())


def _first_line(error: Exception) -> str:
    return "the worker was lost: " + str(error).strip().partition("\n")[0]


def _dispatch(
    tasks: dict[int, Task], workers: int, *limits: int | None, ahead: str = "2*n_jobs"
) -> Iterator[Outcome]:
    parallel = joblib.Parallel(
        workers, return_as="generator_unordered", batch_size=1, pre_dispatch=ahead
    )
    calls = (joblib.delayed(_attempt)(position, *task, *limits) for position, task in tasks.items())
    results = parallel(calls)
    try:
        for outcome in results:  # noqa: UP028 (`yield from` would close it outside the filter)
            yield outcome
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib remarks on unfinished tasks
            results.close()


@contextmanager
def _this_machine(n_jobs: int | None, n_tasks: int) -> Iterator[Callable[..., Iterator[Outcome]]]:
    cores = thread_count(n_jobs)
    workers = min(cores, n_tasks)
    threads = cores // workers
    # Learners that each took a share of the free memory would together take too much.
    memory_limit = memory.available() // (2 * workers) if workers > 1 else None
    with joblib.parallel_config("loky", inner_max_num_threads=threads):
        yield lambda tasks: _dispatch(tasks, workers, threads, memory_limit)


@contextmanager
def _cluster(address: str) -> Iterator[Callable[..., Iterator[Outcome]]]:
    try:
        from albl.experiments import _dask
    except ModuleNotFoundError as error:
        raise ImportError("a scheduler needs Dask: pip install 'dask[distributed]'") from error

    def execute(tasks: dict[int, Task]) -> Iterator[Outcome]:
        with cluster.active():
            shared = {key: (cluster.share(data), rest) for key, (data, rest) in tasks.items()}
            # Dask drops a worker's copy of the data unless it can see tasks that will need it.
            yield from _dispatch(shared, -1, 1, None, ahead="all")

    with closing(_dask.Cluster(address)) as cluster:
        yield execute
