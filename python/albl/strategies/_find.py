"""Seeking the rows of one class."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import ClassVar

import numpy as np

from albl._answers import as_labels
from albl._data.segment import Segment
from albl._labels.labeled import Label
from albl._models.base import Model
from albl._models.outputs import classes_of
from albl._scan.scanner import Criterion
from albl.backends.interface import Doubles, Indices
from albl.strategies._inner_view import InnerView
from albl.strategies._view import PoolView

_ROWS_AT_ONCE = 2**14


@dataclass(frozen=True)
class Find:
    """The rows that are likeliest to have one label. The advice on stopping is then about recall.

    Parameters
    ----------
    label
        The sought class.
    recall
        The share of its rows that must be found, with 95% confidence, before stopping is advised.
    """

    label: Label
    _: KW_ONLY
    recall: float = 0.95

    needs_model: ClassVar[bool] = False
    tasks: ClassVar[tuple[str, ...]] = ("classes",)
    works_alone: ClassVar[bool] = True  # Its test of recall counts on every question being its own.

    def __post_init__(self) -> None:
        value: object = self.recall
        if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) <= 1):
            raise ValueError(f"recall must be above 0 and at most 1, such as 0.95, not {value!r}")
        if np.ndim(self.label) or self.label is None:
            raise TypeError(f"Find seeks one class, and takes its label, not {self.label!r}")
        object.__setattr__(self, "label", as_labels([self.label], "label")[0])
        object.__setattr__(self, "recall", float(value))

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        view = InnerView.of(pool)
        if ranking := self._ranking(view):
            return view.lowest_by(ranking, n)
        return pool.rng.choice(np.flatnonzero(pool.available), n, replace=False)

    def _ranking(self, view: InnerView) -> Criterion | None:
        """Return the current labels' criterion. Scanners keep its scores while it is the same."""
        if view.cache.get("labels") is not view.known:
            view.cache.update(ranking=self._new_ranking(view), labels=view.known)
        ranking: Criterion | None = view.cache["ranking"]
        return ranking

    def _new_ranking(self, view: InnerView) -> Criterion | None:
        if own_ranking := getattr(view.facts.trainer, "ranking", None):
            ranking: Criterion | None = own_ranking(view.known)
            return ranking
        model = view.guide
        if model is None or not (
            view.has_frozen_model or self.label in view.known.classes.tolist()
        ):
            return None
        columns = classes_of(model.standalone, model.labeled.classes).tolist()
        return _ByEstimator(model, columns.index(self.label)) if self.label in columns else None


class _ByEstimator(Criterion):
    def __init__(self, model: Model, sought: int) -> None:
        super().__init__()
        self._estimator, self._sought = model.standalone, sought

    def scores(self, segment: Segment) -> Doubles:
        chances = map(self._chances, segment.parts(_ROWS_AT_ONCE))
        return np.asarray(-np.nan_to_num(np.concatenate([np.empty(0), *chances]), posinf=1e38))

    def _chances(self, part: Segment) -> Doubles:
        method = getattr(self._estimator, "predict_proba", None)
        values = (method or self._estimator.decision_function)(part.given)
        by_class = np.column_stack([-values, values]) if values.ndim == 1 else values
        return np.asarray(by_class[:, self._sought])
