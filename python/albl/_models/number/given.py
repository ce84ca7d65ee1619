"""A regressor of the user's. The default model, trained beside it, says where it is unsure."""

import warnings
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from albl._data.frames import rows_of
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._memory import Room
from albl._models.fitting import cloned, fit_quietly
from albl._models.given_estimator import EstimatorMargins, EstimatorModel, GivenEstimator
from albl._models.number.intervals import Uncertainty
from albl._models.number.model import DefaultNumberModel, NumberModel, NumberTrainer, Precisions
from albl._models.outputs import numbers_of
from albl._scan.scanner import Criterion, Margins
from albl._tasks import Verdict
from albl._tasks.number import Number, Warp
from albl.backends import Backend
from albl.backends.interface import Array, Doubles

_FOLDS = 10


class _RegressorMargins(EstimatorMargins):
    def codes(self, X: Any) -> Array:
        return numbers_of(self.fitted, X)

    def margins(self, X: Any) -> Doubles:
        return 1 / np.maximum(np.ravel(self.fitted.predict(X, return_std=True)[1]), 1e-30)


class _Means(Criterion):
    def __init__(self, margins: Margins, warp: Warp, sign: int) -> None:
        super().__init__()
        self._margins, self._warp, self._sign = margins, warp, sign

    def scores(self, segment: Segment) -> Doubles:
        return self._sign * self._warp(self._margins.predict(segment))


class _RegressorModel(NumberModel, EstimatorModel):
    def with_judge(self, judge: NumberTrainer) -> "_RegressorModel":
        labeled, self._judge = self.labeled, judge
        task = Number(Warp.standardising(labeled.codes))
        self.labeled = Labeled(labeled.rows, task, labeled.codes, labeled.chosen)
        try:
            self.own_margins.margins(rows_of(self.examples, slice(1)))
        except (TypeError, ValueError, IndexError):  # It gives no standard deviations.
            self.margins = Precisions(self.own_margins, lambda: self.uncertainty)
        return self

    @cached_property
    def uncertainty(self) -> Uncertainty:  # type: ignore[override]
        return self._default.uncertainty

    @cached_property
    def surprises(self) -> Doubles:
        order, own = self.labeled.by_row, self.uncertainty
        numbers, folds = self.labeled.codes[order], np.random.default_rng(0).permutation(len(order))
        held_out = np.full(len(order), numbers.mean())
        for fold in np.array_split(folds, min(_FOLDS, len(order))):
            rest = np.setdiff1d(folds, fold)
            # A fold may leave it too few labels. It is then no better than their mean.
            with suppress(ValueError), warnings.catch_warnings(action="ignore"):
                copy = cloned(self.own_margins.fitted)
                fitted = fit_quietly(copy, rows_of(self.examples, rest), numbers[rest])
                held_out[order[fold]] = numbers_of(fitted, rows_of(self.examples, fold))
        return own.surprises(own.task.warp(held_out[own.heeded]))

    def means(self, sign: int) -> Criterion:
        return _Means(self.own_margins, self.uncertainty.task.warp, sign)

    def objections(self) -> Doubles:
        return self._default.objections()

    def _verdict(self, sample: Segment) -> Verdict:
        return Verdict(self.margins.predict(sample), np.zeros(sample.size))

    @cached_property
    def _default(self) -> DefaultNumberModel:
        return self._judge.train(self.labeled, None)


class GivenRegressor(GivenEstimator):
    _margins_type, _model_type = _RegressorMargins, _RegressorModel

    def __init__(self, estimator: Any, pool: Pool, backend: Backend, scans_pool: bool) -> None:
        super().__init__(estimator, pool, None, backend)
        self._judge = NumberTrainer(pool, backend, Room(0), "number", scans_pool)
        self.can_scan = self._judge.can_scan

    def train(self, labeled: Labeled, current: Any) -> NumberModel | None:
        model = super().train(labeled, current)
        return model.with_judge(self._judge) if isinstance(model, _RegressorModel) else None
