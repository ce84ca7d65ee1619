"""Strategies by name."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from albl.blending._albl import ALBL
from albl.blending._alone import Alone
from albl.blending._auto import Auto
from albl.blending._experts import STRATEGIES, Expert, as_expert, expert_names, serves
from albl.blending._policy import BaseBlend, Policy

AnyStrategy: TypeAlias = Expert | BaseBlend

NAMED: dict[str, Callable[[], AnyStrategy]] = {
    "auto": Auto,
    "albl": ALBL,
    "albl-train": partial(ALBL, reward="train"),
    "comb": partial(ALBL, reward="cem"),
    **STRATEGIES,
}


def resolve(strategy: object) -> AnyStrategy:
    """Return the strategy that a name stands for, or check an object."""
    if not isinstance(strategy, str):
        return strategy if isinstance(strategy, BaseBlend) else as_expert(strategy)
    if strategy not in NAMED:
        raise ValueError(f"unknown strategy {strategy!r}; choose from {', '.join(NAMED)}")
    return NAMED[strategy]()


def start(strategy: AnyStrategy, budget: int, task: str) -> Policy:
    policy = (
        strategy.new_policy(budget, task) if isinstance(strategy, BaseBlend) else Alone(strategy)
    )
    for expert in policy.experts:
        if not serves(expert, task):
            wanted = " or ".join(f"task={one!r}" for one in getattr(expert, "tasks", ()))
            name = expert_names([expert])[0]
            raise ValueError(f"the strategy {name!r} needs {wanted}, and not task={task!r}")
    return policy
