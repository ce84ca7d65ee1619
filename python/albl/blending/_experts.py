"""The built-in strategies by name, and the checking of experts."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from albl.strategies import (
    PSDS,
    Badge,
    BatchStrategy,
    Committee,
    CoreSet,
    Coverage,
    Doubt,
    Entropy,
    LeastConfident,
    ProbCover,
    Quire,
    Random,
    Strategy,
    TypiClust,
    Uncertain,
)
from albl.strategies._inner_view import InnerView

Expert: TypeAlias = Strategy | BatchStrategy

STRATEGIES: dict[str, Callable[[], Expert]] = {
    "uncertain": Uncertain,
    "quire": Quire,
    "psds": PSDS,
    "coverage": Coverage,
    "doubt": Doubt,
    "random": Random,
    "entropy": Entropy,
    "least-confident": LeastConfident,
    "coreset": CoreSet,
    "badge": Badge,
    "typiclust": TypiClust,
    "probcover": ProbCover,
    "committee": Committee,
}
_NAMES = {kind: name for name, kind in STRATEGIES.items()}


def as_expert(expert: Any) -> Expert:
    if isinstance(expert, str):
        if expert not in STRATEGIES:
            raise ValueError(f"unknown expert {expert!r}; choose from {', '.join(STRATEGIES)}")
        return STRATEGIES[expert]()
    if isinstance(expert, type):
        raise TypeError(f"a strategy must be an instance: write {expert.__name__}()")
    if not (advises_rows(expert) or advises_batches(expert)):
        raise TypeError(
            "a strategy needs a method advise(pool) or advise_batch(pool, n), "
            f"and {type(expert).__name__} has none"
        )
    strategy: Expert = expert
    return strategy


def as_experts(experts: Iterable[Expert | str]) -> tuple[Expert, ...]:
    if isinstance(experts, str) or not isinstance(experts, Iterable):
        raise TypeError(f"experts must be a list of strategies, not {experts!r}")
    checked = tuple(map(as_expert, experts))
    if not checked:
        raise ValueError("a blend needs at least one expert")
    for expert in checked:
        if getattr(expert, "works_alone", False):
            name = type(expert).__name__
            raise ValueError(f"{name} works alone, and not in a blend: pass strategy={name}(...)")
    return checked


def serves(expert: object, task: str) -> bool:
    return task in getattr(expert, "tasks", [task])


def advises_rows(expert: object) -> bool:
    return callable(getattr(expert, "advise", None))


def advises_batches(expert: object) -> bool:
    return callable(getattr(expert, "advise_batch", None))


def can_be_asked(expert: object, view: InnerView) -> bool:
    """Before two labels differ, a frozen model serves all experts but those that fit their own."""
    if view.fitted is not None or not getattr(expert, "needs_model", True):
        return True
    return view.has_frozen_model and not getattr(expert, "needs_labels", False)


def expert_names(experts: Sequence[Expert]) -> list[str]:
    """Return the names, or else the classes' in lower case, numbered where they repeat."""
    names, seen = [], Counter[str]()
    for expert in experts:
        name = _NAMES.get(type(expert)) or type(expert).__name__.lower()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names


def as_weights(weights: ArrayLike | None, experts: int, name: str) -> tuple[float, ...]:
    """Return one weight per expert; equal ones by default."""
    shares = np.ones(experts) if weights is None else np.array(weights, float, ndmin=1)
    if shares.shape != (experts,):
        raise ValueError(f"there are {experts} experts but {shares.size} {name}")
    if not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
        raise ValueError(f"{name} must be finite, not negative and not all 0: {weights!r}")
    return tuple(shares.tolist())
