"""Accuracy from rows drawn uniformly, scored against predictions frozen beforehand."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from albl._labels.labeled import Label
from albl._labels.status import RowStatus

_Z = 1.959963984540054  # The normal distribution's 97.5% point.


@dataclass(frozen=True)
class Accuracy:
    """The share of ``n`` audited rows that the model had right, and its 95% Wilson interval.

    They were drawn from the pool's first ``covered`` rows. It says nothing of the ``added`` rows
    that came later.
    """

    estimate: float
    low: float
    high: float
    n: int
    covered: int = 0
    added: int = 0

    def __str__(self) -> str:
        interval = f"95% interval {self.low:.0%} to {self.high:.0%}"
        text = f"{self.estimate:.0%} ({interval}, {self.n} rows)"
        if self.added:
            text += f" of the first {self.covered:,} rows, not of the {self.added:,} added since"
        return text


class _Audit(NamedTuple):
    predictions: dict[int, Label]  # Frozen when the rows were drawn.
    covered: int  # The size of the pool then.


class Audits:
    """An audit is open while one of its rows is pending."""

    def __init__(self, status: RowStatus) -> None:
        self._status = status
        self._audits: list[_Audit] = []

    def add(self, predictions: Mapping[int, Label]) -> None:
        """Start an audit, or extend the open one. Call it before the rows become pending."""
        self.drop(predictions)
        size, last = len(self._status.open), self._audits[-1] if self._audits else None
        # Draws from pools of two sizes would not be one uniform sample.
        if not (last and self._is_open(last) and last.covered == size):
            self._audits.append(_Audit({}, size))
        self._audits[-1].predictions.update(predictions)

    def drop(self, rows: Collection[int]) -> None:
        """Take rows out of their audits: whatever answer they get is to another question."""
        for audit in self._audits:
            for row in rows:
                audit.predictions.pop(row, None)

    def accuracy(self) -> Accuracy | None:
        labels = self._status.labels
        for audit in reversed(self._audits):
            hits = [labels[row] == said for row, said in audit.predictions.items() if row in labels]
            if hits and not self._is_open(audit):
                added = len(self._status.open) - audit.covered
                return Accuracy(*_wilson(sum(hits), len(hits)), len(hits), audit.covered, added)
        return None

    def _is_open(self, audit: _Audit) -> bool:
        return not self._status.pending.keys().isdisjoint(audit.predictions)

    def state(self) -> list[Any]:
        return [
            {"predictions": list(audit.predictions.items()), "covered": audit.covered}
            for audit in self._audits
        ]

    def restore(self, state: list[Any]) -> None:
        self._audits = [_Audit(dict(audit["predictions"]), audit["covered"]) for audit in state]


def _wilson(right: int, n: int) -> tuple[float, float, float]:
    centre = (right + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * math.sqrt(right * (n - right) / n + _Z**2 / 4) / (n + _Z**2)
    low, high = centre - reach if right else 0.0, centre + reach if right < n else 1.0
    return right / n, low, high
