"""A user's own oracle, which answers in place of the data set's labels."""

import inspect
from collections.abc import Callable, Mapping, Set
from functools import partial
from typing import Any

import numpy as np

from albl.backends.interface import Indices
from albl.experiments._dataset import Dataset
from albl.experiments._keys import fingerprint
from albl.experiments._labels import labels_in, names_in

Oracle = Callable[[Indices, Any, np.random.Generator], Any]


def check_oracle(oracle: Any) -> None:
    try:
        inspect.signature(oracle).bind("rows", "truth", "rng")
    except (TypeError, ValueError):
        raise ValueError("oracle must be a function of (rows, truth, rng)") from None


def answers_of(oracle: Oracle, data: Dataset, rows: Indices, rng: np.random.Generator) -> list[Any]:
    """Return a label or None for each of these rows of the data set."""
    given = oracle(rows.copy(), data.labels(rows), rng)
    if isinstance(given, str | Mapping | Set) or not np.iterable(given):
        raise ValueError(f"the oracle must return a list with an answer for each row: {given!r}")
    if len(answers := list(given)) != len(rows):
        raise ValueError(f"the oracle gave {len(answers)} answers for {len(rows)} rows")
    try:
        labels = labels_in(answers, len(rows), data.task)
    except ValueError as error:
        raise ValueError(f"the oracle's answers cannot be used: {error}") from None
    told = [label for label in labels if label is not None]
    if unknown := set(names_in(told, data.task)).difference(data.names):
        raise ValueError(f"the oracle's answer {min(unknown)!r} is no class or tag of the data set")
    return labels


def oracle_name(oracle: Any) -> str:
    """Return, for example, "tired(rate=0.1) 3fa2c1". The hash tells apart what the rest cannot."""
    settings: Mapping[Any, Any]
    if isinstance(oracle, partial):
        function, settings = oracle.func, dict(enumerate(oracle.args)) | oracle.keywords
    elif inspect.isfunction(oracle):
        function, settings = oracle, inspect.getclosurevars(oracle).nonlocals
    else:
        function, settings = oracle, getattr(oracle, "__dict__", {})
    shown = ", ".join(
        f"{key}={value}" if isinstance(key, str) else str(value)
        for key, value in settings.items()
        if isinstance(value, int | float)
    )
    name = getattr(function, "__name__", type(function).__name__)
    return f"{name}{f'({shown})' * bool(shown)} {fingerprint(oracle)[:6]}"
