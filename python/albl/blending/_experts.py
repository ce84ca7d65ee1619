"""The built-in strategies by name, and the checking of experts."""

from collections.abc import Callable, Iterable
from typing import Any

from albl.strategies import PSDS, Quire, Random, Strategy, Uncertain

STRATEGIES: dict[str, Callable[[], Strategy]] = {
    "uncertain": Uncertain,
    "quire": Quire,
    "psds": PSDS,
    "random": Random,
}


def as_expert(expert: Any) -> Strategy:
    if isinstance(expert, str):
        if expert not in STRATEGIES:
            raise ValueError(f"unknown expert {expert!r}; choose from {', '.join(STRATEGIES)}")
        return STRATEGIES[expert]()
    if isinstance(expert, type):
        raise TypeError(f"a strategy must be an instance: write {expert.__name__}()")
    if not callable(getattr(expert, "advise", None)):
        raise TypeError(
            f"a strategy needs a method advise(pool), and {type(expert).__name__} has none"
        )
    strategy: Strategy = expert
    return strategy


def as_experts(experts: Iterable[Strategy | str]) -> tuple[Strategy, ...]:
    if isinstance(experts, str) or not isinstance(experts, Iterable):
        raise TypeError(f"experts must be a list of strategies, not {experts!r}")
    checked = tuple(map(as_expert, experts))
    if not checked:
        raise ValueError("a blend needs at least one expert")
    return checked
