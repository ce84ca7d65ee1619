"""Advice on stopping, from stabilising predictions (Bloodgood and Vijay-Shanker 2009).

Earlier models are trained again from the labels in the order of telling. So the advice costs
nothing until it is asked for, needs no saved state, and heeds corrections.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from albl._engine import Engine
from albl._labels.labeled import Label, Labeled
from albl._messages import listing
from albl.backends.interface import Array

_LEAST_GAP = 10
_EARLIER_MODELS = 3
_LEAST_KAPPA = 0.98
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class StoppingAdvice:
    """Whether more labels look unlikely to change the model, and why."""

    stop: bool
    reason: str

    def __bool__(self) -> bool:
        return self.stop

    def __str__(self) -> str:
        return self.reason


class Stopping:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        size = engine.pool.size
        rng = np.random.default_rng([engine.seed, 0])
        self._rows = np.sort(rng.choice(size, min(size, _SAMPLE_ROWS), False))
        self._sample = engine.pool.take(self._rows)
        self._earlier: dict[tuple[object, ...], Array | None] = {}

    def advice(self, rows_left: int, declared: Collection[Label]) -> StoppingAdvice:
        engine, count = self._engine, len(self._engine.labeled)
        if not rows_left:
            return StoppingAdvice(True, "Every row is labelled or skipped.")
        if engine.model is None:
            return StoppingAdvice(False, "There is no model yet: it needs more labels.")
        if len(engine.labeled.classes) < 2:
            return StoppingAdvice(False, "Until two classes have labels, it is too early to tell.")
        if missing := sorted(map(str, {*declared} - {*engine.labeled.classes.tolist()})):
            reason = f"No row has the label {listing(missing, 3)} yet, so the model may miss it."
            return StoppingAdvice(False, reason)
        checkpoints = _checkpoints(count)
        earlier = self._predictions_at(checkpoints)
        if len(earlier) < _EARLIER_MODELS:
            return StoppingAdvice(False, f"With {count} labels, it is too early to tell.")

        now = engine.model.labeled.classes[engine.model.margins.classes(self._sample)]
        # A model knows its own labels, so those rows say nothing of how it does on the others.
        unlabeled = now[~np.isin(self._rows, engine.labeled.rows)]
        if len(np.unique(unlabeled)) < 2:
            reason = "The model still predicts one class for every row that has no label."
            return StoppingAdvice(False, reason)
        changed = max(float(np.mean(now != then)) for then in earlier)
        change = (
            f"over the last {count - checkpoints[0]} labels, up to {changed:.1%} of them changed"
        )
        if min(_kappa(now, then) for then in earlier) >= _LEAST_KAPPA:
            return StoppingAdvice(True, f"Predictions have settled: {change}.")
        return StoppingAdvice(False, f"Predictions are still moving: {change}.")

    def _predictions_at(self, checkpoints: list[int]) -> list[Array]:
        kept = {}
        for count in checkpoints:
            labeled = self._engine.labeled.first(count)
            key = (labeled.rows.tobytes(), *labeled.labels.tolist())
            kept[key] = self._earlier[key] if key in self._earlier else self._predict(labeled)
        self._earlier = kept
        return [predictions for predictions in kept.values() if predictions is not None]

    def _predict(self, labeled: Labeled) -> Array | None:
        model = self._engine.train(labeled)
        return None if model is None else model.labeled.classes[model.margins.classes(self._sample)]


def _checkpoints(count: int) -> list[int]:
    """Return earlier label counts, ten labels or 5% apart, whichever is more."""
    points = [0]
    while (following := points[-1] + max(_LEAST_GAP, points[-1] // 20)) <= count - _LEAST_GAP:
        points.append(following)
    return points[-_EARLIER_MODELS:]


def _kappa(a: Array, b: Array) -> float:
    """Cohen's kappa: agreement beyond chance, so that a rare class counts."""
    by_chance = sum(np.mean(a == label) * np.mean(b == label) for label in np.unique(a))
    return float((np.mean(a == b) - by_chance) / (1 - by_chance))
