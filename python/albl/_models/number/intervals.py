"""A row's standard deviation, and how many of those an interval must reach."""

from functools import cached_property
from numbers import Real

import numpy as np
from scipy.special import stdtrit

from albl._data.features import spread_out
from albl._data.segment import Segment
from albl._models.default import plan
from albl._models.default.family import Family, Trained
from albl._models.default.space import Space
from albl._models.number.family import NumberStage
from albl._rbf.process import Posterior
from albl._tasks.number import Number
from albl.backends.interface import Doubles, Indices, Mask

_ROWS_AT_ONCE = 1024
_OPTIMISM = 6.0


class Uncertainty:
    """What a trained family leaves open. Few steps need it, so it is worked out late."""

    def __init__(self, family: Family, trained: Trained, numbers: Doubles) -> None:
        assert isinstance(trained.stage, NumberStage)
        assert isinstance(trained.labeled.task, Number)
        self.task, self.process = trained.labeled.task, trained.stage.process
        self.space, self.heeded = trained.mixture.space, _heeded(len(numbers))
        self._trained, self._stage, self._numbers = trained, trained.stage, numbers
        self._family = family

    @cached_property
    def posterior(self) -> Posterior:
        return self._stage.posterior(self._trained.labeled.rows[self.heeded])

    @cached_property
    def own_surprises(self) -> Doubles:
        """The kernels were fitted to these labels, so even held out they do a little too well."""
        return self._optimism * self.surprises(self._trained.held_out(self.heeded)[0])

    @cached_property
    def surprises_as_new(self) -> Doubles:
        """The same for rows that have no suggestion."""
        held_out = self._family.held_out_as_new(self._trained, self.heeded)
        return self._optimism * self.surprises(held_out[0])

    @property
    def _optimism(self) -> float:
        return 1 + _OPTIMISM / max(len(self.heeded), 1)

    @property
    def is_typo(self) -> Mask:
        """Whether each label was left out of the fit."""
        return np.asarray(self._trained.targets[:, 0] != self.task.warp(self._numbers))

    def surprises(self, held_out: Doubles) -> Doubles:
        """Return by how many standard deviations these values miss the heeded labels."""
        residuals = self.task.warp(self._numbers[self.heeded]) - held_out
        return np.abs(residuals) / hedged(self.posterior.held_out_spreads, self.posterior)


def _heeded(labels: int) -> Indices:
    """Return the places of the labels on which the variance rests. Its cost is their square."""
    if labels <= plan.MOST_CENTRES:
        return np.arange(labels)
    step = plan.LATEST_FOR_VARIANCE // 2  # Each move means a new factor.
    first = (labels // step - 2) * step
    earlier = spread_out(first, plan.MOST_CENTRES - 3 * step)
    return np.concatenate([earlier, np.arange(first, labels)])


def spreads(posterior: Posterior, space: Space, segment: Segment) -> Doubles:
    tiles = space.tiles(segment, _ROWS_AT_ONCE)
    return hedged(np.concatenate([np.empty(0), *map(posterior.spreads, tiles)]), posterior)


def hedged(spreads: Doubles, posterior: Posterior) -> Doubles:
    """A fitted process is too sure near its labels, so the labels' usual spread is added."""
    usual = posterior.held_out_spreads
    return np.asarray(np.hypot(spreads, np.median(usual) if len(usual) else 0))


def reach(surprises: Doubles, level: float) -> float:
    """The held-out labels tell it as far as they are enough, and Student's t from there."""
    given: object = level
    if isinstance(given, bool) or not (isinstance(given, Real) and 0 < level < 1):
        raise ValueError(f"level must be between 0 and 1, such as 0.9, not {level!r}")
    if (count := len(surprises)) < 2:  # Suggestions give a model before that.
        return float(stdtrit(2, (1 + level) / 2))
    known = min(level, max(count - 2, 1) / (count + 1))
    seen = np.interp(known * (count + 1), np.arange(count + 1), np.sort(np.append(surprises, 0)))
    return float(seen * stdtrit(count, (1 + level) / 2) / stdtrit(count, (1 + known) / 2))


def around(numbers: Doubles, reaches: Doubles, task: Number) -> tuple[Doubles, Doubles]:
    """A few equal labels prove no limit, unless it is zero."""
    low, high = (task.warp.inverse(task.warp(numbers) + sign * reaches) for sign in (-1, 1))
    low = np.maximum(low, 0) if task.limits[0] == 0 else low
    high = np.minimum(high, 0) if task.limits[1] == 0 else high
    return np.minimum(low, numbers), np.maximum(high, numbers)
