"""Each class's or tag's share of the pool, from an audit and the model together.

The model's mean chance over the unlabelled rows is corrected by its mean error on the audited ones.
That is unbiased whatever the model, and the better the model, the narrower is the interval.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from albl._labels.labeled import Answer, Label, names_in
from albl.backends.interface import Array, Doubles

MOST_PREDICTED = 20_000  # Of more unlabelled rows, a sample gives the mean chances.
Z = 1.959963984540054  # The normal distribution's 97.5% point.
_UNSEEN_ERRORS = 2.8  # An audit that should find this many finds none in 6% of cases.

Chances = Sequence[Sequence[Any]]  # Pairs of a label and its chance, as JSON keeps them.


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% interval."""

    estimate: float
    low: float
    high: float


def paired(classes: Array, chances: Doubles) -> Chances:
    return [[label, p] for label, p in zip(classes.tolist(), chances.tolist(), strict=True) if p]


def shares(
    classes: Collection[Label],
    given: Chances,
    unlabelled: int,
    expected: Chances,
    audited: Sequence[tuple[Answer, Chances]],
) -> dict[Label, Interval]:
    """``given`` counts the labels before the audit. ``expected`` is the rest's mean chance."""
    classes = sorted(classes, key=lambda label: (isinstance(label, str), label))
    column, n = {label: at for at, label in enumerate(classes)}, len(audited)

    def line(chances: Chances) -> Doubles:
        values = np.zeros(len(classes) + 1)
        for label, chance in chances:
            for name in names_in([label]):
                values[column.get(name, -1)] += chance
        return values[:-1]

    found = np.array([line([[label, 1]]) for label, _ in audited] or [line(())])
    errors = found - ([line(chances) for _, chances in audited] or found)
    estimates, unseen = line(expected) + errors.mean(axis=0), max(unlabelled - n, 0)
    # Errors in each direction are rare events, whose mean is more likely too low than too high.
    (more_up, less_up), (more_down, less_down) = (_reach(e.clip(0)) for e in (errors, -errors))
    sampling = max(1 / MOST_PREDICTED - 1 / unlabelled, 0) * Z**2 * np.abs(estimates)
    left = unseen / unlabelled
    limits = (
        estimates,
        estimates - np.sqrt(left * (more_down**2 + less_up**2) + sampling),
        estimates + np.sqrt(left * (more_up**2 + less_down**2) + sampling),
    )
    known, seen = line(given), found.sum(axis=0)
    counts = known + np.clip(np.multiply(limits, unlabelled), seen, seen + unseen)
    intervals = map(Interval, *(counts / (sum(count for _, count in given) + n + unseen)).tolist())
    return dict(zip(classes, intervals, strict=True))


def _reach(errors: Doubles) -> tuple[Doubles, Doubles]:
    """Return how far above and below each column's mean the true one may lie."""
    skew = _UNSEEN_ERRORS / len(errors) / 2
    spread = np.hypot(skew, Z * np.sqrt(np.square(errors).mean(axis=0) / len(errors)))
    return spread + skew, spread - skew
