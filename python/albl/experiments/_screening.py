"""``albl compare --find``: replay the search for one class, and say how much had to be read."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from albl import ActiveLearner, Find, _checks
from albl._files import replacing
from albl._messages import listing, printable, quoted
from albl.backends.interface import Mask
from albl.experiments._conditions import DEFAULT
from albl.experiments._dataset import Dataset
from albl.experiments._figures import grid
from albl.experiments._output import execute_into, write_csv
from albl.experiments._plan import Run
from albl.experiments._protocol import Protocol
from albl.experiments._replay import Result, Settings
from albl.experiments._runner import RunsFailed
from albl.tables.spelling import fold

_MOST_STEPS = 300  # Unless a batch size is given, a large table is read in larger batches.
_LEAST_BATCH = 10


class Replay(NamedTuple):
    is_find: Mask  # Of each row that was read, in order.
    stopped: int  # How many had been read when stopping was first advised.


@dataclass(frozen=True)
class Screening:
    """How a table is replayed. ``first_labels`` are drawn of the sought rows, and of the others."""

    label: str
    recall: float
    batch_size: int | None
    first_labels: int


def compare_find(
    datasets: Sequence[Dataset],
    how: Screening,
    seeds: range,
    out: Path,
    n_jobs: int | None,
    scheduler: str | None,
) -> tuple[str, RunsFailed | None]:
    """Write find.csv and find.png into ``out``. Return what to print, and any failure."""
    _checks.as_count(len(seeds), "--runs", least=1)
    _checks.as_count(seeds.start, "--seed", least=0)
    _checks.as_count(how.first_labels, "--first-labels", least=0)
    _checks.as_count(1 if how.batch_size is None else how.batch_size, "--batch-size", least=1)
    finds = {data.name: Find(_sought(data, how), recall=how.recall) for data in datasets}
    experiment = []
    for data in datasets:
        rules = Protocol(batch_size=_batch_size(data, how), first_labels=how.first_labels)
        searches = (Search(finds[data.name], None, rules, "native", seed) for seed in seeds)
        experiment += [Run(data, "find", DEFAULT, search) for search in searches]
    curves, failed = execute_into(out, experiment, n_jobs, scheduler)
    lines, tables, panels = list[str](), [], []
    for data in (data for data in datasets if data.name in set(curves["dataset"])):
        find, runs = finds[data.name], curves[curves["dataset"] == data.name].groupby("seed")
        replays = [_replay_of(run) for _, run in runs]
        total = int(np.count_nonzero(data.labels() == find.label))
        results = pd.DataFrame(_result(one, len(data.codes), total, how) for one in replays)
        tables.append(pd.DataFrame({"dataset": data.name, "seed": list(runs.groups)}).join(results))
        lines += _summary(data, find, total, results, _batch_size(data, how))
        panels.append(partial(_curves, data=data, total=total, replays=replays, aim=how.recall))
    if tables:
        write_csv(pd.concat(tables), out / "find.csv")
        with replacing(out / "find.png") as unfinished:
            unfinished.write_bytes(grid(panels))
        lines.append(f"Wrote find.csv and find.png to {out}.")
    return "\n".join(map(printable, lines)), failed


class Search(Settings):
    """A run whose strategy is ``Find``. It has no test set, and its curve counts the finds."""

    def replay(self, data: Dataset, n_jobs: int, memory_limit: int | None) -> Result:
        """Read on until stopping was advised, and the recall was really reached."""
        labels, protocol = data.labels(), self.protocol
        is_sought, rng = labels == self.strategy.label, np.random.default_rng(self.seed)
        embed: Any = data.embedding
        learner = ActiveLearner(
            data.X,
            strategy=self.strategy,
            embed=embed,
            n_jobs=n_jobs,
            memory_limit=memory_limit,
            random_state=self.seed,
        )
        sides = (np.flatnonzero(side) for side in (is_sought, ~is_sought))
        rows = np.concatenate([rng.choice(s, protocol.first_labels, replace=False) for s in sides])
        read, first, stopped = list[int](), len(rows), 0
        needed = _needed(int(is_sought.sum()), self.strategy.recall)
        while True:
            learner.tell(rows, labels[rows])
            read += rows.tolist()
            if not stopped and learner.stopping_advice().stop:
                stopped = len(read)
            if stopped and is_sought[read].sum() >= needed:
                break
            rows = learner.ask(cast(int, protocol.batch_size))
        count = np.arange(1, len(read) + 1)
        curve = {"queries": (count - first).clip(0), "labels": count}
        curve |= {"found": is_sought[read].cumsum(), "may_stop": count >= stopped}
        asked = pd.DataFrame({"queries": curve["queries"], "row": read, "label": labels[read]})
        asked = asked[first:].assign(expert="find", stand_in=False)
        return Result({name: x.tolist() for name, x in curve.items()}, dict(asked.to_dict("list")))


def _replay_of(curve: pd.DataFrame) -> Replay:
    stopped = curve["labels"][curve["may_stop"]].min()
    return Replay(np.diff(curve["found"], prepend=0) > 0, int(stopped))


def _sought(data: Dataset, how: Screening) -> Any:
    names = [str(label) for label in data.distinct.tolist()]
    folded = [at for at, name in enumerate(names) if fold(name) == fold(how.label)]
    if not folded:
        raise ValueError(f"{data.name} has no class {quoted(how.label)}; it has {listing(names)}")
    code = names.index(how.label) if how.label in names else folded[0]
    if how.first_labels > (fewest := min((data.codes == code).sum(), (data.codes != code).sum())):
        raise ValueError(f"--first-labels can be at most {fewest} for {data.name}")
    return data.distinct[code].item()


def _batch_size(data: Dataset, how: Screening) -> int:
    return how.batch_size or max(_LEAST_BATCH, len(data.codes) // _MOST_STEPS)


def _needed(total: int, recall: float) -> int:
    return math.ceil(round(recall * total, 9))


def _result(run: Replay, size: int, total: int, how: Screening) -> dict[str, float]:
    return {
        "read_at_recall": (np.flatnonzero(run.is_find)[_needed(total, how.recall) - 1] + 1) / size,
        "read_at_stop": run.stopped / size,
        "recall_at_stop": run.is_find[: run.stopped].sum() / total,
    }


def _summary(
    data: Dataset, find: Find, total: int, runs: pd.DataFrame, batch: int
) -> Iterator[str]:
    early = (runs["recall_at_stop"] < find.recall - 1e-12).sum()
    yield (
        f"{data.name}: {total:,} of {len(data.codes):,} rows are {quoted(str(find.label))}. "
        f"Batches of {batch:,}; mean, least and most of {len(runs):,} run{'s' * (len(runs) > 1)}."
    )
    titles = {
        "read_at_recall": f"Share read at {100 * find.recall:g}% recall",
        "read_at_stop": "Share read when stopping was advised",
        "recall_at_stop": "Recall then",
    }
    for name, title in titles.items():
        shares = runs[name]
        yield f"  {title:37}{shares.mean():7.1%}  ({shares.min():.1%} to {shares.max():.1%})"
    yield f"  {'Runs that were advised to stop early':37}{early:7,}"


def _curves(axes: Axes, data: Dataset, total: int, replays: list[Replay], aim: float) -> None:
    size = len(data.codes)
    for number, run in enumerate(replays):
        recall, named = np.append(0, run.is_find.cumsum()) / total, "_" * bool(number)
        shares = np.arange(len(recall)) / size
        axes.plot(shares, recall, color="#0072B2", alpha=0.6, lw=1, label=f"{named}Find")
        stop = shares[run.stopped], recall[run.stopped]
        axes.plot(*stop, "o", color="#D55E00", label=f"{named}advised to stop", clip_on=False)
    axes.plot([0, 1], [0, 1], color="#8C8C8C", lw=1, label="random order")
    axes.axhline(aim, color="black", lw=0.8, linestyle=":", label=f"{100 * aim:g}% recall")
    axes.set(title=data.name, xlabel="share read", ylabel="recall", ylim=(0, 1.03))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
