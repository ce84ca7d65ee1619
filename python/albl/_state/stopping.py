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
from albl._models.base import Model
from albl.backends.interface import Array

_LEAST_GAP = 10
_EARLIER_MODELS = 3
_LEAST_AGREEMENT, _MOST_MOVED = 0.98, 0.04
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
        self._earlier: dict[bytes, Array | None] = {}

    def advice(self, rows_left: int, declared: Collection[Label]) -> StoppingAdvice:
        engine, count = self._engine, len(self._engine.labeled)
        if not rows_left:
            return StoppingAdvice(True, "Every row is labelled or skipped.")
        if engine.model is None:
            return StoppingAdvice(False, "There is no model yet: it needs more labels.")
        if not engine.labeled.varies:
            return StoppingAdvice(False, "Until two labels differ, it is too early to tell.")
        if missing := sorted(map(str, {*declared} - {*engine.labeled.classes.tolist()})):
            reason = f"No row has the label {listing(missing, 3)} yet, so the model may miss it."
            return StoppingAdvice(False, reason)
        checkpoints = _checkpoints(count)
        earlier = self._predictions_at(checkpoints)
        if len(earlier) < _EARLIER_MODELS:
            return StoppingAdvice(False, f"With {count} labels, it is too early to tell.")

        now = self._labels_by(engine.model)
        # A model knows its own labels, so those rows say nothing of how it does on the others.
        unlabeled = now[~np.isin(self._rows, engine.labeled.rows)]
        if len(set(unlabeled.tolist())) < 2:
            same = "one class" if engine.labeled.task.name == "classes" else "the same"
            reason = f"The model still predicts {same} for every row that has no label."
            return StoppingAdvice(False, reason)
        is_settled, change = _CHANGES[engine.labeled.task.name](now, earlier)
        change = f"over the last {count - checkpoints[0]} labels, {change}"
        if is_settled:
            return StoppingAdvice(True, f"Predictions have settled: {change}.")
        return StoppingAdvice(False, f"Predictions are still moving: {change}.")

    def _predictions_at(self, checkpoints: list[int]) -> list[Array]:
        kept = {}
        for count in checkpoints:
            labeled = self._engine.labeled.first(count)
            key = labeled.key
            kept[key] = self._earlier[key] if key in self._earlier else self._predict(labeled)
        self._earlier = kept
        return [predictions for predictions in kept.values() if predictions is not None]

    def _predict(self, labeled: Labeled) -> Array | None:
        model = self._engine.train(labeled)
        return None if model is None else self._labels_by(model)

    def _labels_by(self, model: Model) -> Array:
        return model.labeled.task.labels(model.margins.predict(self._sample))


def _checkpoints(count: int) -> list[int]:
    """Return earlier label counts, ten labels or 5% apart, whichever is more."""
    points = [0]
    while (following := points[-1] + max(_LEAST_GAP, points[-1] // 20)) <= count - _LEAST_GAP:
        points.append(following)
    return points[-_EARLIER_MODELS:]


def _of_classes(now: Array, earlier: list[Array]) -> tuple[bool, str]:
    changed = max(float(np.mean(now != then)) for then in earlier)
    is_settled = min(_kappa(now, then) for then in earlier) >= _LEAST_AGREEMENT
    return is_settled, f"up to {changed:.1%} of them changed"


def _of_tags(now: Array, earlier: list[Array]) -> tuple[bool, str]:
    """Agreement is the F1 of one model's tags against the other's."""
    sizes = [(sum(map(len, now ^ then)), sum(map(len, [*now, *then]))) for then in earlier]
    changed = max(differing / total for differing, total in sizes)
    return changed <= 1 - _LEAST_AGREEMENT, f"up to {changed:.1%} of the predicted tags changed"


def _of_numbers(now: Array, earlier: list[Array]) -> tuple[bool, str]:
    moved = max(float(np.abs(now - then).mean()) for then in earlier)
    share = moved / float(np.abs(now - now.mean()).mean())
    return share <= _MOST_MOVED, f"they moved by up to {moved:.3g}, or {share:.1%} of their spread"


_CHANGES = {"classes": _of_classes, "tags": _of_tags, "number": _of_numbers}


def _kappa(a: Array, b: Array) -> float:
    """Cohen's kappa: agreement beyond chance, so that a rare class counts."""
    by_chance = sum(np.mean(a == label) * np.mean(b == label) for label in np.unique(a))
    return float((np.mean(a == b) - by_chance) / (1 - by_chance))
