"""QUIRE in closed form. ``docs/method.md`` derives the score."""

from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np

from albl._data.segment import Segment
from albl._labels.labeled import common_prefix
from albl._models.base import Model
from albl._rbf.centres import Centres
from albl._rbf.ridges import Ridges
from albl._scan.scanner import Criterion, Scanner
from albl._scan.sweeper import Sweeper
from albl._tasks.classes import Classes
from albl.backends.interface import Doubles, Singles
from albl.strategies._advice import Advice
from albl.strategies._inner_view import InnerView, PoolFacts
from albl.strategies._view import PoolView


@dataclass(frozen=True)
class Quire:
    """The row that is both informative and representative (Huang, Jin and Zhou 2010).

    Parameters
    ----------
    regularization
        The paper's lambda.
    """

    regularization: float = 1.0

    needs_labels: ClassVar[bool] = True

    def __post_init__(self) -> None:
        value: object = self.regularization
        if not (isinstance(value, Real) and 1e-6 <= float(value) <= 1e6):
            raise ValueError(f"regularization must be a number from 1e-6 to 1e6, not {value!r}")
        object.__setattr__(self, "regularization", float(value))

    def advise(self, pool: PoolView) -> Advice:
        view = InnerView.of(pool)
        scorer = view.facts.shared(
            self, lambda: _Scorer(view.facts, self.regularization, view.most_labels)
        )
        return Advice(view.lowest(scorer))


class _Scorer:
    """Makes each model's criterion, from a factor that grows with the labels."""

    def __init__(self, facts: PoolFacts, regularization: float, most_labels: int) -> None:
        self._facts, self._regularization, self._most_labels = facts, regularization, most_labels
        self._ridges: Ridges | None = None

    def __call__(self, model: Model) -> Criterion:
        kernel, features = model.kernel or self._facts.metric, self._facts.features
        if self._ridges is None or self._ridges.kernels is not kernel.kernels:
            self._ridges = Ridges.of(kernel, self._regularization, features)
        labeled = model.heeded(self._most_labels)
        fit = self._ridges.fit(labeled.rows, labeled.task.signs(labeled.codes))
        centres = Centres(kernel, labeled.rows, features(labeled.rows))
        factor = self._ridges.follow(labeled.rows)[1][0]
        weights = fit.coefficients[0]
        is_exclusive = isinstance(labeled.task, Classes) or weights.shape[1] == 1
        kind = _Scores if is_exclusive else _ScoresOfTags
        return kind(centres, self._regularization, factor, weights)


class _Scores(Criterion):
    def __init__(
        self, centres: Centres, regularization: float, factor: Doubles, mean_weights: Doubles
    ) -> None:
        super().__init__()
        self.centres, self.regularization = centres, regularization
        self.factor, self.mean_weights = factor, mean_weights

    def scores(self, segment: Segment) -> Doubles:
        if not self.centres.are_kept_by(segment):
            tiles = self.centres.tiles(segment)
            parts = (self._scores(tile, _squares(self.factor @ tile)) for tile in tiles)
            return np.concatenate([np.empty(0), *parts])
        # A new label adds one square to the variance that is explained.
        values, rows, key = self.centres.values_on(segment), self.centres.rows, self.regularization
        kernel, known, explained = segment.cache.get((_Scores, key), (None, rows, 0))
        if kernel is not self.centres.kernel or common_prefix(rows, known) < len(known):
            known, explained = rows[:0], 0
        explained = explained + _squares(self.factor[len(known) :] @ values)
        segment.cache[_Scores, key] = self.centres.kernel, rows, explained
        return self._scores(values, explained)

    def announce(self, scanner: Scanner) -> None:
        if sweeper := Sweeper.of(scanner, self.centres):
            sweeper.expect_quire(self)

    def bounds(self, scanner: Scanner) -> Singles | None:
        sweeper = Sweeper.of(scanner, self.centres)
        return sweeper.quire(self) if sweeper else None

    def _scores(self, kernel_values: Doubles, explained: Doubles) -> Doubles:
        residuals = self._worst_residuals(self.mean_weights.T @ kernel_values)
        return np.asarray(residuals / (np.maximum(1 - explained, 0) + self.regularization))

    def _worst_residuals(self, means: Doubles) -> Doubles:
        if len(means) == 1:
            return np.asarray(np.square(1 + np.abs(means[0])))
        return np.asarray(np.square(1 + means).sum(axis=0) - 4 * means.min(axis=0))


class _ScoresOfTags(_Scores):
    """Every tag may turn out the wrong way at once. The sweep's bound allows for only one."""

    def announce(self, scanner: Scanner) -> None:
        pass

    def bounds(self, scanner: Scanner) -> None:
        return None

    def _worst_residuals(self, means: Doubles) -> Doubles:
        return np.asarray(np.square(1 + np.abs(means)).sum(axis=0))


def _squares(lines: Doubles) -> Doubles:
    return np.asarray(np.einsum("lr,lr->r", lines, lines))
