"""Asking an expert, checking what it says, and drawing from that."""

from typing import Any

import numpy as np

from albl._checks import as_rows
from albl.backends.formulas import pick
from albl.backends.interface import Indices
from albl.blending._experts import advises_rows
from albl.strategies import Advice
from albl.strategies._advice import Uniform
from albl.strategies._inner_view import InnerView


def advice_of(expert: Any, number: int, view: InnerView) -> Advice | None:
    """Return the expert's advice for one draw, in which None is uniform.

    An expert that only advises batches is asked once, for all the rows that are still wanted.
    In each draw it then advises the first of them that is available.
    """
    own_view = view.for_expert(number)
    if not advises_rows(expert):
        wanted = view.rows_wanted
        batch = view.during_ask((batch_of, number), lambda: batch_of(expert, own_view, wanted))
        return Advice(batch[view.available[batch]][:1])
    advice, name = expert.advise(own_view), type(expert).__name__
    if not isinstance(advice, Advice):
        raise TypeError(f"{name}.advise must return an Advice, not {type(advice).__name__}")
    if isinstance(advice, Uniform):
        return None
    _check_available(advice.rows, name, view)
    return advice


def batch_of(expert: Any, view: InnerView, count: int) -> Indices:
    name = type(expert).__name__
    rows = as_rows(expert.advise_batch(view, count), f"the result of {name}.advise_batch")
    if len(rows) != count:
        raise ValueError(f"{name}.advise_batch was asked for {count} rows, and gave {len(rows)}")
    distinct, counts = np.unique(rows, return_counts=True)
    if len(distinct) < count:
        raise ValueError(f"{name}.advise_batch gave row {distinct[counts.argmax()]} twice")
    _check_available(rows, name, view)
    return rows


def row_from(advice: Advice | None, view: InnerView) -> int:
    if advice is None:
        return view.random_row()
    return int(advice.rows[pick(advice.probabilities, view.rng.random())])


def chance_of(row: int, advice: Advice | None, support: int) -> float:
    """Return the probability that the advice gives to the row. Uniform is over ``support`` rows."""
    if advice is None:
        return 1 / support
    return float(advice.probabilities[advice.rows == row].sum())


def _check_available(rows: Indices, name: str, view: InnerView) -> None:
    available = view.available
    if len(rows) == 1 and rows[0] < len(available) and available[rows[0]]:
        return
    if (last := rows.max()) >= len(available):
        raise ValueError(f"{name} advised row {last}, which is out of range")
    if len(taken := rows[~available[rows]]):
        raise ValueError(f"{name} advised row {taken[0]}, which is not available")
