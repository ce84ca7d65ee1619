"""What a comparison of the two backends shows: their times, and whether they agree."""

from collections.abc import Sequence
from pathlib import Path

from albl.experiments import _store
from albl.experiments._conditions import identity_of
from albl.experiments._plan import Run
from albl.experiments._replay import Result

Pair = tuple[Run, Result, Result]  # A run, with native's result and numpy's.


def backends_compared(experiment: Sequence[Run], store: Path) -> str:
    """Return two sentences on the runs that both backends finished, or nothing."""
    if len({run.settings.backend for run in experiment}) < 2:
        return ""
    ended = {
        (_apart_from_backend(run), run.settings.backend): (run, result)
        for run in experiment
        if (result := _store.find(store, run.key()))
    }
    pairs = [
        (run, native, ended[same, "numpy"][1])
        for (same, backend), (run, native) in ended.items()
        if backend == "native" and (same, "numpy") in ended
    ]
    return f"{_speed(pairs)} {_agreement(pairs)}" if pairs else ""


def _apart_from_backend(run: Run) -> tuple[object, ...]:
    return tuple(
        value for name, value in identity_of(run.description()).items() if name != "backend"
    )


def _speed(pairs: list[Pair]) -> str:
    by_strategy: dict[str, list[Pair]] = {}
    for pair in pairs:
        by_strategy.setdefault(pair[0].strategy_name, []).append(pair)
    native, numpy = _seconds(pairs)
    times = {name: _seconds(own) for name, own in by_strategy.items()}
    each = [f"{name} {slow / fast:.1f}" for name, (fast, slow) in times.items()]
    factors = f" (by strategy: {', '.join(each)})" if len(each) > 1 else ""
    return (
        f"The native backend was {numpy / native:.1f} times as fast as numpy{factors}: "
        f"it took {native:.3g} s, against {numpy:.3g} s."
    )


def _seconds(pairs: list[Pair]) -> tuple[float, float]:
    return (
        sum(native.curve["seconds"][-1] for _, native, _ in pairs),
        sum(numpy.curve["seconds"][-1] for _, _, numpy in pairs),
    )


def _agreement(pairs: list[Pair]) -> str:
    differing = [run for run, native, numpy in pairs if native.asked["row"] != numpy.asked["row"]]
    if not differing:
        return (
            "Both asked for the same rows" + f", in all {len(pairs):,} runs" * bool(pairs[1:]) + "."
        )
    first = differing[0]
    return (
        f"They asked for different rows in {len(differing):,} of {len(pairs):,} runs, such as "
        f"{first.strategy_name} on {first.data.name} with seed {first.settings.seed}."
    )
