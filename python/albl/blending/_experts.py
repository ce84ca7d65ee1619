"""The built-in strategies by name, and the checking of experts."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from albl.strategies import PSDS, Coverage, Quire, Random, Strategy, Uncertain

STRATEGIES: dict[str, Callable[[], Strategy]] = {
    "uncertain": Uncertain,
    "quire": Quire,
    "psds": PSDS,
    "coverage": Coverage,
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


def as_weights(weights: ArrayLike | None, experts: int, name: str) -> tuple[float, ...]:
    """Return one weight per expert; equal ones by default."""
    shares = np.ones(experts) if weights is None else np.array(weights, float, ndmin=1)
    if shares.shape != (experts,):
        raise ValueError(f"there are {experts} experts but {shares.size} {name}")
    if not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
        raise ValueError(f"{name} must be finite, not negative and not all 0: {weights!r}")
    return tuple(shares.tolist())
