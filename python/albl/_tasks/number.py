"""A number for each row, which is its own code. The target is the number on a fitted scale."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from albl._tasks import Task, Verdict
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices

_TIES_AT_A_LIMIT, _SHARE_AT_A_LIMIT = 3, 0.05
_REACH = 0.5  # How far past the labels, in spreads, a prediction may go on a bent scale.
_LARGEST_EXPONENT = 300
_FENCE = 3.0
_LEAST_SPREAD, _FARTHEST = 0.02, 4.0


class Warp(NamedTuple):
    """(asinh((y - origin) / unit) - mean) / spread. With a unit of 0, it is y in place of asinh."""

    origin: float = 0.0
    unit: float = 0.0
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def standardising(cls, numbers: Doubles, origin: float = 0.0, unit: float = 0.0) -> Self:
        bent = cls(origin, unit)(numbers)
        return cls(origin, unit, float(bent.mean()), spread_of(bent))

    def __call__(self, numbers: Doubles) -> Doubles:
        bent = np.arcsinh((numbers - self.origin) / self.unit) if self.unit else numbers
        return np.asarray((bent - self.mean) / self.spread)

    def inverse(self, targets: Doubles) -> Doubles:
        bent = self.mean + self.spread * targets
        if not self.unit:
            return bent
        bent = bent.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)
        return np.asarray(self.origin + self.unit * np.sinh(bent))

    def suits(self, numbers: Doubles) -> bool:
        """Whether these may well be in the unit for which it was made."""
        targets = self(numbers)
        is_spread = not np.ptp(targets) or _LEAST_SPREAD < spread_of(targets) < _FARTHEST
        return bool(is_spread and abs(np.median(targets)) < _FARTHEST)

    def log_slopes(self, numbers: Doubles) -> Doubles:
        runs = np.hypot(numbers - self.origin, self.unit) if self.unit else np.ones(len(numbers))
        return np.asarray(-np.log(runs * self.spread))


@dataclass(frozen=True, eq=False)
class Number(Task):
    name, needs, fewest_names = "number", "two different numbers", 0

    warp: Warp = field(default_factory=Warp)
    limits: tuple[float, float] = -np.inf, np.inf  # Where the labels pile up, as counts do at 0.
    reach: tuple[float, float] = -np.inf, np.inf  # Of the values.
    names = np.empty(0)

    @classmethod
    def coding(cls, labels: Collection[Any], others: Collection[Any] = ()) -> tuple[Self, Doubles]:
        return cls(), np.fromiter(labels, np.float64, len(labels))

    def labels(self, codes: Doubles) -> Doubles:
        return codes

    def within(self, codes: Doubles) -> tuple[Self, Doubles]:
        return self, codes

    def strata(self, codes: Doubles) -> Indices:
        return np.zeros(len(codes), np.int64)

    def targets(self, codes: Doubles) -> Doubles:
        return self.warp(codes)[:, None]

    def signs(self, codes: Doubles) -> Doubles:
        ordered = np.sort(codes)
        ranks = ordered.searchsorted(codes) + ordered.searchsorted(codes, "right")
        return np.asarray(ranks / len(codes) - 1)[:, None]

    def for_suggestions(self, codes: Doubles) -> Self:
        """A wild suggestion must not set the scale. Sources share one if it suits them."""
        low, high = np.quantile(codes, [0.02, 0.98], method="nearest")
        low, high = (low, high) if low < high else (codes.min(), codes.max())
        usual = codes.clip(low - _FENCE * (high - low), high + _FENCE * (high - low))
        is_shared = np.isfinite(self.limits[0]) and self.warp.suits(usual)
        warp = self.warp if is_shared else Warp.standardising(usual)
        return replace(self, warp=warp, limits=(float(usual.min()), float(usual.max())))

    def hints(self, codes: Doubles) -> Doubles:
        return self.targets(codes.clip(*self.limits))

    def targets_of_hints(self, names: Collection[Any]) -> Doubles:
        return np.ones((1, 1))

    def fitted(self, codes: Doubles, held_out: Callable[[Indices], Doubles]) -> Self:
        if not len(codes) or not np.ptp(codes):
            return self
        ends = np.array([codes.min(), codes.max()])
        enough = max(_TIES_AT_A_LIMIT, _SHARE_AT_A_LIMIT * len(codes))
        is_limit = (codes[:, None] == ends).sum(axis=0) >= enough
        low, high = np.where(is_limit, ends, [-np.inf, np.inf]).tolist()
        least, most = self.warp(ends) + np.array([-1, 1]) * (_REACH if self.warp.unit else np.inf)
        return replace(self, limits=(low, high), reach=(float(least), float(most)))

    def verdict(self, values: Doubles, backend: Backend) -> Verdict:
        """There is no boundary, so by their values all rows are equally doubtful."""
        numbers = self.warp.inverse(values[0].clip(*self.reach)).clip(*self.limits)
        return Verdict(numbers, np.zeros(len(numbers)))

    def scores(self, predictions: Doubles, codes: Doubles) -> Doubles:
        """Their mean is R², unless a prediction is off by more than the labels' spread."""
        return np.asarray(1 - np.minimum(np.abs(predictions - codes) / spread_of(codes), 1) ** 2)

    def movement(self, now: Verdict, earlier: Self, then: Verdict) -> Doubles:
        return np.minimum(np.abs(self.warp(now.predictions) - self.warp(then.predictions)), 1)

    def objections(self, held_out: Doubles, codes: Doubles) -> Doubles:
        return np.asarray(np.abs(self.warp(codes) - held_out[0]))


def spread_of(numbers: Doubles) -> float:
    """Return the standard deviation, or 1 if there is none. Tiny numbers do not underflow."""
    width = float(np.ptp(numbers))
    return width * float(((numbers - numbers[0]) / width).std()) if width else 1.0
