"""Accuracy from rows drawn uniformly, scored against predictions frozen beforehand."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from albl._engine.labeled import Label
from albl._engine.ledger import Ledger

_Z = 1.959963984540054  # The normal distribution's 97.5% point.


@dataclass(frozen=True)
class Accuracy:
    """The share of ``n`` audited rows that the model had right, and its 95% Wilson interval."""

    estimate: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return (
            f"{self.estimate:.0%} (95% interval {self.low:.0%} to {self.high:.0%}, {self.n} rows)"
        )


class Audits:
    """Each audit maps its rows to their frozen predictions. It is open while one is pending."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._audits: list[dict[int, Label]] = []

    def add(self, predictions: Mapping[int, Label]) -> None:
        """Start an audit, or extend the open one. Call it before the rows become pending."""
        self.drop(predictions)
        if not (self._audits and self._is_open(self._audits[-1])):
            self._audits.append({})
        self._audits[-1].update(predictions)

    def drop(self, rows: Collection[int]) -> None:
        """Take rows out of their audits: whatever answer they get is to another question."""
        for audit in self._audits:
            for row in rows:
                audit.pop(row, None)

    def accuracy(self) -> Accuracy | None:
        labels = self._ledger.labels
        for audit in reversed(self._audits):
            hits = [labels[row] == predicted for row, predicted in audit.items() if row in labels]
            if hits and not self._is_open(audit):
                return _wilson(sum(hits), len(hits))
        return None

    def _is_open(self, audit: Mapping[int, Label]) -> bool:
        return not self._ledger.pending.keys().isdisjoint(audit)

    def state(self) -> list[Any]:
        return [list(audit.items()) for audit in self._audits]

    def restore(self, state: list[Any]) -> None:
        self._audits = [dict(audit) for audit in state]


def _wilson(right: int, n: int) -> Accuracy:
    centre = (right + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * math.sqrt(right * (n - right) / n + _Z**2 / 4) / (n + _Z**2)
    low, high = centre - reach if right else 0.0, centre + reach if right < n else 1.0
    return Accuracy(right / n, low, high, n)
