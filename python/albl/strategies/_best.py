"""Seeking the rows of highest or lowest number. ``docs/method.md`` has the formula."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import stdtr, stdtrit

from albl._models.number import intervals
from albl._models.number.model import NumberModel
from albl._scan import select
from albl.backends.interface import Indices
from albl.strategies._advice import Advice
from albl.strategies._coverage import Coverage
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import Sampler
from albl.strategies._view import PoolView

_FIRST_LABELS = 5  # A model of fewer knows no direction.
_BOLDNESS = 1.0  # In standard deviations.
_BY_MEAN = 2000
_MOST_UNANSWERED = 1000
_SAME_ROW = 0.99  # In nearness.
_FREEDOM, _LEVEL = 5, 0.9  # Of the errors' t distribution, and where it matches the intervals.


@dataclass(frozen=True, kw_only=True)
class Best:
    """The rows whose number may be the highest: those of highest mean plus standard deviation.

    Pending rows count as measured, so the rows of a batch do not repeat each other. It needs
    ``task="number"``. The advice on stopping is then about whether a better row is left.

    Parameters
    ----------
    lowest
        Whether to seek the lowest number.
    """

    lowest: bool = False

    needs_model: ClassVar[bool] = False
    tasks: ClassVar[tuple[str, ...]] = ("number",)

    def __post_init__(self) -> None:
        value: object = self.lowest
        if not isinstance(value, bool | np.bool_):
            raise TypeError(f"lowest must be True or False, not {value!r}")
        object.__setattr__(self, "lowest", bool(value))

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        view = InnerView.of(pool)
        model = view.guide
        is_ready = model and (model.leans_on_guesses or len(view.labeled) >= _FIRST_LABELS)
        if not (is_ready and isinstance(model, NumberModel)):
            return view.in_turn(n, lambda: _covering(view))
        return Contenders(view, model, self.lowest, n).batch(view, n)


def _covering(view: InnerView) -> tuple[int, Advice]:
    advice = Coverage().advise(view)
    return int(advice.rows[0]), advice


class Contenders:
    """The available rows of best mean, and a sample that stands for the others."""

    def __init__(self, view: InnerView, model: NumberModel, lowest: bool, wanted: int) -> None:
        self._sign, self._model, count = -1 if lowest else 1, model, _BY_MEAN + wanted
        criterion, sample = model.means(-self._sign), np.empty(0, np.int64)
        if view.available_count <= count:
            best = np.flatnonzero(view.available)
        else:
            best = view.lowest_by(criterion, count)
            sample = Sampler.of(view).after(len(view.labeled)).rows
            sample = np.setdiff1d(sample[view.available[sample]], best)
        others = (view.available_count - len(best)) / max(len(sample), 1)
        self._stands_for = np.repeat([1, others], [len(best), len(sample)])
        self._unanswered = view.unanswered[-_MOST_UNANSWERED:]
        self._rows = np.concatenate([best, sample, self._unanswered])
        self._means = -criterion.scores(view.facts.take(self._rows))
        self._posterior = model.uncertainty.posterior
        self._points = model.process.points_of(self._rows)
        self._explained = self._posterior.explained(self._points)

    def batch(self, view: InnerView, count: int) -> Indices:
        """Each row lowers the variance around it as a label would, and leaves the mean as it is."""
        rows, posterior, known = self._rows, self._posterior, len(self._explained)
        is_open, sampler = view.available[rows].copy(), Sampler.of(view)
        waiting = np.flatnonzero(~is_open).tolist()
        lines = np.vstack([self._explained, np.empty((len(waiting) + count - 1, len(rows)))])
        variances, is_new = posterior.variances(self._explained), is_open.copy()
        chosen: list[int] = []
        places = sampler.points(rows) if waiting or count > 1 else None
        while True:
            for at in waiting:
                assert places is not None
                one = slice(at, at + 1)
                prior = posterior.prior(self._points.take(one), self._points)[0]
                line = prior - lines[:known, at] @ lines[:known]
                lines[known] = line = line / np.sqrt(variances[at] + posterior.noise)
                variances, known = np.maximum(variances - np.square(line), 0), known + 1
                is_new &= sampler.between(places.take(one), places)[0] < _SAME_ROW
            allowed = np.flatnonzero(is_new if is_new.any() else is_open)
            bounds = (self._means + _BOLDNESS * np.sqrt(variances))[allowed].round(6)
            row = select.best(rows[allowed], -bounds, 1, view.facts.seed)[0][0]
            chosen.append(int(row))
            if len(chosen) == count:
                return np.array(chosen)
            waiting = [int(allowed[rows[allowed] == row][0])]
            is_open[waiting] = is_new[waiting] = False

    def expected_better(self, record: float) -> float:
        """Return how many of the rows that have no label should beat this number."""
        scale = intervals.reach(self._model.surprises, _LEVEL) / stdtrit(_FREEDOM, (1 + _LEVEL) / 2)
        spreads = np.sqrt(self._posterior.variances(self._explained) + self._posterior.noise)
        spreads = intervals.hedged(spreads, self._posterior)
        target = self._sign * self._model.uncertainty.task.warp(np.array([record]))
        chances = stdtr(_FREEDOM, (self._means - target) / (scale * spreads + 1e-200))
        return float(chances @ np.append(self._stands_for, np.ones(len(self._unanswered))))
