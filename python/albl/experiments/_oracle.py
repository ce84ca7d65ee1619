"""A user's own oracle, which answers in place of the data set's labels."""

import inspect
from collections.abc import Callable, Mapping, Set
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from albl.backends.interface import Indices
from albl.experiments._dataset import Dataset
from albl.experiments._keys import fingerprint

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
    answers = [None if pd.isna(answer) is True else answer for answer in given]
    if len(answers) != len(rows):
        raise ValueError(f"the oracle gave {len(answers)} answers for {len(rows)} rows")
    try:
        return [None if answer is None else data.as_label(answer) for answer in answers]
    except ValueError as error:
        raise ValueError(f"an answer of the oracle cannot be used: {error}") from None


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
