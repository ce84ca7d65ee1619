"""What an audit found."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from albl._labels.labeled import Answer, Label, names_in
from albl._messages import listing
from albl._state.shares import Interval, Z

_CONFIDENCES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_ENOUGH_ROWS = 10  # With fewer, even a perfect record leaves an interval 30 points wide.


@dataclass(frozen=True)
class Kept:
    """The ``n`` audited rows with at least this confidence: their share, and the right ones."""

    confidence: float
    share: float
    n: int
    right: int


@dataclass(frozen=True)
class Share:
    """``right`` of ``n`` rows, and the 95% Wilson interval. Without rows there is no estimate."""

    estimate: float | None
    low: float
    high: float
    right: int
    n: int
    too_few: bool

    @classmethod
    def of(cls, right: int, n: int) -> "Share":
        estimate, low, high = wilson(right, n) if n else (None, 0.0, 1.0)
        return cls(estimate, low, high, right, n, n < _ENOUGH_ROWS)


@dataclass(frozen=True)
class OfClass:
    """``precision`` is of the rows predicted as the class, and ``recall`` of those that have it."""

    label: Label
    precision: Share
    recall: Share
    share: Interval  # Of the whole pool.


@dataclass(frozen=True)
class Accuracy:
    """How the model did on ``n`` audited rows, with a 95% interval.

    Attributes
    ----------
    measure
        "accuracy" for classes, the micro "F1" for tags, and the absolute "mean error" for numbers.
    covered, added
        The rows were drawn from the pool's first ``covered``. It says nothing of those ``added``.
    labels, labels_since
        The labels that the audited model had, and those told since, besides the audit's own.
    date
        The day on which it began, as YYYY-MM-DD. It is empty for an audit of release 0.1.0.
    rows
        The audited rows.
    by_confidence
        What is left if rows below a confidence go to a person. Only for classes with
        probabilities.
    by_class
        Each class's or tag's precision, recall and share, also of one that the audit did not meet.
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
    by_class: tuple[OfClass, ...] = field(default=(), repr=False, compare=False)
    earlier: tuple["Accuracy", ...] = field(default=(), repr=False, compare=False)
    measure: str = field(default="accuracy", repr=False)

    @property
    def repeat_after(self) -> int:
        """After how many more labels to audit again, or 0 if it is time."""
        # The audit's own labels train the model too, and may outnumber those that it had.
        if 10 * self.added > self.covered or self.n > self.labels:
            return 0
        return max(0, max(20, self.labels // 4) - self.labels_since)

    def __str__(self) -> str:
        estimate, low, high = map(_WRITERS[self.measure], (self.estimate, self.low, self.high))
        name = f"{self.measure} " * (self.measure != "accuracy")
        text = f"{name}{estimate} (95% interval {low} to {high}, {self.n} rows)"
        if self.added:
            text += f" of the first {self.covered:,} rows, not of the {self.added:,} added since"
        if self.labels:
            text += f", taken {f'on {self.date} ' if self.date else ''}at {self.labels:,} labels"
        if rare := [str(one.label) for one in self.by_class if one.recall.too_few]:
            text += f"; too few rows of {listing(rare, 3)} to tell whether the model finds them"
        return text if self.repeat_after else f"{text}; it is time to repeat it"


def by_confidence(confidences: Sequence[float], hits: Sequence[bool]) -> tuple[Kept, ...]:
    table = []
    for least in _CONFIDENCES:
        kept = [hit for hit, sure in zip(hits, confidences, strict=True) if sure >= least]
        table.append(Kept(least, len(kept) / len(hits), len(kept), sum(kept)))
    return tuple(table)


def by_class(
    given: Sequence[Answer], predicted: Sequence[Answer], shares: Mapping[Label, Interval]
) -> tuple[OfClass, ...]:
    right, had, said = Counter[Label](), Counter[Label](), Counter[Label]()
    for label, guess in zip(given, predicted, strict=True):
        had.update(true := names_in([label]))
        said.update(guessed := names_in([guess]))
        right.update(true & guessed)
    return tuple(
        OfClass(
            label, Share.of(right[label], said[label]), Share.of(right[label], had[label]), share
        )
        for label, share in shares.items()
    )


def wilson(right: float, n: float) -> tuple[float, float, float]:
    centre = (right + Z**2 / 2) / (n + Z**2)
    reach = Z * math.sqrt(right * (n - right) / n + Z**2 / 4) / (n + Z**2)
    low, high = centre - reach if right else 0.0, centre + reach if right < n else 1.0
    return right / n, low, high


def _accuracy(given: Sequence[Any], predicted: Sequence[Any]) -> tuple[float, float, float]:
    return wilson(sum(a == b for a, b in zip(given, predicted, strict=True)), len(given))


def _f1(given: Sequence[Any], predicted: Sequence[Any]) -> tuple[float, float, float]:
    """A row's tags are not independent. Their spread tells as how many trials they count."""
    pairs = [(2 * len(a & b), len(a) + len(b)) for a, b in zip(given, predicted, strict=True)]
    right, sizes = np.array(pairs).T
    if not (total := sizes.sum()):
        return 1.0, 0.0, 1.0  # No tag was missed, and none was there to find.
    estimate, trials = right.sum() / total, total**2 / (sizes @ sizes)
    if variance := np.square(right - estimate * sizes).sum() / total**2:
        trials = min(estimate * (1 - estimate) / variance, total / 2)
    _, low, high = wilson(estimate * trials, trials)
    return float(estimate), float(low), float(high)


def _mean_error(given: Sequence[Any], predicted: Sequence[Any]) -> tuple[float, float, float]:
    """Errors are skewed, so their mean is taken as gamma; upwards, with one unseen, large one."""
    errors = np.abs(np.subtract(given, predicted))
    if not (largest := float(errors.max())) or len(errors) < 2:
        return largest, 0.0, math.inf if len(errors) < 2 else 0.0

    def quantile(values: Any, level: float) -> float:
        shape = values.mean() ** 2 * len(values) / (values.var(ddof=1) + 1e-12)
        return float(largest * values.mean() * gammaincinv(shape, level) / shape)

    low, high = quantile(errors / largest, 0.025), quantile(np.append(errors / largest, 2), 0.975)
    return float(errors.mean()), low, high


Estimator = Callable[[Sequence[Any], Sequence[Any]], tuple[float, float, float]]
MEASURES: dict[str, tuple[str, Estimator]] = {
    "classes": ("accuracy", _accuracy),
    "tags": ("F1", _f1),
    "number": ("mean error", _mean_error),
}
_WRITERS: dict[str, Callable[[float], str]] = {
    "accuracy": "{:.0%}".format,
    "F1": "{:.2f}".format,
    "mean error": lambda error: f"{float(f'{error:.3g}'):,g}",
}
