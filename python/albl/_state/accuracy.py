"""What an audit found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

_Z = 1.959963984540054  # The normal distribution's 97.5% point.
_CONFIDENCES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Kept:
    """The ``n`` audited rows with at least this confidence: their share, and the right ones."""

    confidence: float
    share: float
    n: int
    right: int


@dataclass(frozen=True)
class Accuracy:
    """The share of ``n`` audited rows that the model had right, and its 95% Wilson interval.

    Attributes
    ----------
    covered, added
        The rows were drawn from the pool's first ``covered``. It says nothing of those ``added``.
    labels, labels_since
        The labels that the audited model had, and those told since, besides the audit's own.
    date
        The day on which it began, as YYYY-MM-DD. It is empty for an audit of release 0.1.0.
    rows
        The audited rows.
    by_confidence
        What is left if rows below a confidence go to a person. Empty without probabilities.
    earlier
        The results of the audits before it, newest first.
    """

    estimate: float
    low: float
    high: float
    n: int
    covered: int = 0
    added: int = 0
    labels: int = 0
    labels_since: int = 0
    date: str = field(default="", compare=False)
    rows: tuple[int, ...] = field(default=(), repr=False)
    by_confidence: tuple[Kept, ...] = field(default=(), repr=False, compare=False)
    earlier: tuple["Accuracy", ...] = field(default=(), repr=False, compare=False)

    @property
    def repeat_after(self) -> int:
        """After how many more labels to audit again; 0 if it is time, as after many added rows."""
        if 10 * self.added > self.covered:
            return 0
        return max(0, max(20, self.labels // 4) - self.labels_since)

    def __str__(self) -> str:
        interval = f"95% interval {self.low:.0%} to {self.high:.0%}"
        text = f"{self.estimate:.0%} ({interval}, {self.n} rows)"
        if self.added:
            text += f" of the first {self.covered:,} rows, not of the {self.added:,} added since"
        if self.labels:
            text += f", taken {f'on {self.date} ' if self.date else ''}at {self.labels:,} labels"
        return text if self.repeat_after else f"{text}; it is time to repeat it"


def by_confidence(confidences: Sequence[float], hits: Sequence[bool]) -> tuple[Kept, ...]:
    table = []
    for least in _CONFIDENCES:
        kept = [hit for hit, sure in zip(hits, confidences, strict=True) if sure >= least]
        table.append(Kept(least, len(kept) / len(hits), len(kept), sum(kept)))
    return tuple(table)


def wilson(right: int, n: int) -> tuple[float, float, float]:
    centre = (right + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * math.sqrt(right * (n - right) / n + _Z**2 / 4) / (n + _Z**2)
    low, high = centre - reach if right else 0.0, centre + reach if right < n else 1.0
    return right / n, low, high
