"""Models of numbers as the learner's. A row's margin is one over its standard deviation."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._models.base import Model
from albl._models.default.estimator import for_raw_rows
from albl._models.default.family import Family
from albl._models.default.margins import MixtureMargins
from albl._models.default.mixture import Mixture
from albl._models.default.trainer import FamilyModel, FamilyTrainer
from albl._models.number import intervals
from albl._models.number.family import NumberFamily
from albl._models.number.intervals import Uncertainty
from albl._models.number.regressor import Regressor
from albl._rbf.process import Process
from albl._scan import select
from albl._scan.scanner import Criterion, Margins, Scanner
from albl.backends.interface import Array, Doubles, Singles


class NumberModel(Model):
    uncertainty: Uncertainty

    @property
    def process(self) -> Process:
        return self.uncertainty.process

    @property
    @abstractmethod
    def surprises(self) -> Doubles:
        """By how many standard deviations it misses the labels, when each is held out."""

    @abstractmethod
    def means(self, sign: int) -> Criterion:
        """Return this sign times the predictions, on the scale of the targets."""

    def probabilities(self, segment: Segment) -> Doubles:
        raise TypeError("numbers have no probabilities; use predict_interval")

    def interval(self, segment: Segment, level: float) -> tuple[Doubles, Doubles]:
        own, rows = self.uncertainty, segment.pool_rows
        reach: Doubles | float = intervals.reach(self.surprises, level)
        if own.space.hints:
            is_covered = False if rows is None else own.space.hints.cover(rows)
            reach = np.where(is_covered, reach, intervals.reach(own.surprises_as_new, level))
        spreads = intervals.spreads(own.posterior, own.space, segment)
        return intervals.around(self.margins.predict(segment), reach * spreads, own.task)

    def leads(self, sample: Segment) -> Doubles:
        return np.zeros(sample.size)


class Precisions(Margins):
    def __init__(self, own: Margins, uncertainty: Callable[[], Uncertainty]) -> None:
        super().__init__()
        self._own, self._uncertainty = own, uncertainty

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the posterior, and not the pool from which that is made."""
        return vars(self) | {"_terms": self._terms, "_uncertainty": None}

    def predict(self, segment: Segment) -> Array:
        return self._own.predict(segment)

    def scores(self, segment: Segment) -> Doubles:
        return 1 / intervals.spreads(*self._terms, segment)

    @cached_property
    def _terms(self) -> tuple[Any, Any]:
        return self._uncertainty().posterior, self._uncertainty().space


class _Means(Criterion):
    def __init__(self, margins: MixtureMargins, mixture: Mixture, sign: int) -> None:
        super().__init__()
        self._margins, self._mixture, self._sign = margins, mixture, sign

    def scores(self, segment: Segment) -> Doubles:
        return np.asarray(self._sign * self._margins.values(segment)[0])

    def bounds(self, scanner: Scanner) -> Singles:
        tiles = self._mixture.space.tiles(scanner.segment)
        rough = (self._mixture.values(points, is_rough=True) for points in tiles)
        lows = np.concatenate([np.empty(0), *(self._sign * v[0] - errors for v, errors in rough)])
        return select.bounds_below(np.where(np.isfinite(lows), lows, -np.inf))


class DefaultNumberModel(NumberModel, FamilyModel):
    def __init__(self, labeled: Labeled, family: Family, pool: Pool) -> None:
        super().__init__(labeled, family, pool)
        self.uncertainty = own = Uncertainty(family, self.trained, labeled.codes)
        self.labeled = Labeled(labeled.rows, own.task, labeled.codes, labeled.chosen)
        self.margins = Precisions(self.own_margins, lambda: own)

    @property
    def surprises(self) -> Doubles:
        return self.uncertainty.own_surprises

    def means(self, sign: int) -> Criterion:
        return _Means(self.own_margins, self.mixture, sign)

    def objections(self) -> Doubles:
        """A large error says less where the model did not expect to be right."""
        own = self.uncertainty
        objections = super().objections() / intervals.hedged(np.zeros(1), own.posterior)
        objections[own.heeded] = own.own_surprises
        return objections

    def _as_estimator(self) -> Any:
        return for_raw_rows(Regressor.of(self.mixture, self.uncertainty), self._pool)


class NumberTrainer(FamilyTrainer):
    _family_type = NumberFamily

    def train(self, labeled: Labeled, current: Model | None) -> DefaultNumberModel:
        return DefaultNumberModel(labeled, self._family, self._pool)
