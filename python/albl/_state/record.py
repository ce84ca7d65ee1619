"""Advice on stopping under ``Best``: whether a row is likely to beat the best number so far."""

import numpy as np

from albl._engine import Engine
from albl._labels.status import Askable, RowStatus
from albl._models.number.model import NumberModel
from albl._state.stopping import StoppingAdvice
from albl.strategies._best import Contenders
from albl.strategies._inner_view import InnerView

_FEWEST_LABELS = 30  # Fewer cannot tell how large the model's errors are.
_MOST_EXPECTED = 0.1


def advice(engine: Engine, status: RowStatus, lowest: bool) -> StoppingAdvice:
    numbers, model = engine.labeled.codes, engine.model
    if not (status.open_count or status.pending):
        return StoppingAdvice(True, "Every row is labelled or skipped.")
    if not isinstance(model, NumberModel) or len(numbers) < _FEWEST_LABELS:
        return StoppingAdvice(False, f"With {len(numbers)} labels, it is too early to tell.")
    ranks, is_typo = -numbers if lowest else numbers, model.uncertainty.is_typo
    if is_typo[best := ranks.argmax()]:
        row = engine.labeled.rows[best]
        reason = f"The best number so far, {numbers[best]:,.6g} in row {row}, looks mistyped."
        return StoppingAdvice(False, reason)
    record = float(numbers[best])
    view = InnerView(engine, Askable(status, None, ()), np.random.default_rng(0), {}, [])
    expected = Contenders(view, model, lowest, 0).expected_better(record)
    so_far = f"The {'lowest' if lowest else 'highest'} number so far is {record:,.6g}"
    if expected < _MOST_EXPECTED:
        return StoppingAdvice(True, f"{so_far}, and the model expects no other row to beat it.")
    count = f"{expected:,.0f}" if expected >= 10 else f"{expected:.1f}"
    return StoppingAdvice(False, f"{so_far}, and the model expects {count} other rows to beat it.")
