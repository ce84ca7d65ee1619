"""Lets the features learn from each source's suggestions, at a bounded cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from albl._data.features import distinct, scattered, slices
from albl._data.segment import Segment
from albl._labels.labeled import TASKS, Labeled
from albl._labels.sources import ABSENT, Source
from albl._models.default import plan
from albl._models.default.fitting import Stage
from albl._models.default.hints import Hints, Own, Student
from albl._models.default.members import kernel_set
from albl._rbf.points import PointsOf, kernel_values
from albl._tasks import Task
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices, KernelSet, Points

_RIDGES = 10.0 ** np.arange(-3, 3, 0.5)
_JITTER = 1e-4
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Taught:
    hints: Hints
    task: Task  # Of the suggestions: it says what the hints' columns stand for.
    stages: Sequence[Stage]  # Whose first member suits each source best.
    regularities: Doubles  # The share of each source's variance that the features explain.


def taught(
    sources: Sequence[Source],
    task_name: str,
    whole: Segment,
    points_of: PointsOf,
    stage_for: Callable[[Labeled], Stage],
    backend: Backend,
) -> Taught:
    names = set().union(*(source.names for source in sources))
    coded = [TASKS[task_name].coding(source.labels, names) for source in sources]
    samples = [s.rows[scattered(len(s.rows), plan.SUGGESTIONS_TO_LEARN_FROM)] for s in sources]
    codes = [table[s.at(rows)] for s, (_, table), rows in zip(sources, coded, samples, strict=True)]
    task, own, stages = coded[0][0].for_suggestions(codes[0]), [], []
    for source, (_, table), rows, some in zip(sources, coded, samples, codes, strict=True):
        own.append(Own(source.places, task.for_suggestions(some).hints(table)))
        few = scattered(len(rows), plan.SUGGESTIONS_TO_CHOOSE_BY)
        stages.append(stage_for(Labeled(rows[few], *task.within(some[few]))))
    kernels = [kernel_set([stage.members[0].terms]) for stage in stages]
    anywhere = scattered(whole.size, plan.SUGGESTIONS_TO_LEARN_FROM)
    centres = _centres(np.unique(np.concatenate(samples)), whole, points_of, kernels[0], backend)
    students, regularities = [], []
    for source, rows, (_, lines), kernel in zip(sources, samples, own, kernels, strict=True):
        regression = _Regression(kernel, centres, points_of, backend)
        fit = regression.fit(rows, lines[source.at(rows)].astype(np.float64))
        regularities.append(fit.explained)
        if not (is_covered := source.at(anywhere) != ABSENT).all():
            cover = regression.fit(anywhere, is_covered[:, None].astype(np.float64))
            share = is_covered.mean()
            # The usual chance of being covered, among the covered rows, is to count as 1.
            usual = share + (1 - share) * cover.explained
            cover = cover.over(usual) if share else _Fit(0 * cover.coefficients, np.ones(1), 0)
            coefficients, intercepts = map(np.hstack, zip(fit[:2], cover[:2], strict=True))
            fit = _Fit(coefficients, intercepts, fit.explained)
            regularities[-1] = max(regularities[-1], cover.explained)
        students.append(Student(kernel, np.ascontiguousarray(fit.coefficients), fit.intercepts))
    hints = Hints(own[0].lines.shape[1], centres, students, own)
    return Taught(hints, task, stages, np.round(regularities, 6))


def _centres(
    rows: Indices, whole: Segment, points_of: PointsOf, kernels: KernelSet, backend: Backend
) -> Points:
    """A model that is handed on must hold no unlabelled row, so each is a mean of near ones.

    No row is in two. The same short rows would else be in all, and could be taken off again.
    """
    size = plan.ROWS_IN_AN_ANCHOR
    rows = np.union1d(rows, scattered(whole.size, 10 * size)) if len(rows) < 10 * size else rows
    rows = rows[scattered(len(rows), size * plan.CENTRES_OF_STUDENTS)]
    points = points_of(rows := rows[distinct(whole.features.take(rows))])
    nearness, members = kernel_values(kernels, points, points, backend)[:, 0].round(9), list[int]()
    is_free = np.ones(len(rows), bool)
    for seed in np.random.default_rng(0).permutation(len(rows)).tolist():
        if is_free[seed] and len(free := np.flatnonzero(is_free)) >= size:
            members += free[np.argsort(-nearness[seed, free], kind="stable")[:size]].tolist()
            is_free[members[-size:]] = False
    starts = np.arange(0, len(members) + 1, size)
    layout = np.full(len(members), 1 / size), np.array(members, np.int64), starts
    means = sparse.csr_array(layout, (len(members) // size, len(rows)))
    others = None if points.sparse is None else (means @ points.sparse).sorted_indices()
    return Points(means @ points.dense, others)


class _Fit(NamedTuple):
    coefficients: Doubles
    intercepts: Doubles
    explained: float  # The share of the variance, for rows that are held out.

    def over(self, divisor: float) -> "_Fit":
        return _Fit(self.coefficients / divisor, self.intercepts / divisor, self.explained)


class _Regression:
    """A ridge regression on the centres' kernel values. Cross-validation picks the ridge."""

    def __init__(
        self, kernels: KernelSet, centres: Points, points_of: PointsOf, backend: Backend
    ) -> None:
        self._kernels, self._centres = kernels, centres
        self._points_of, self._backend = points_of, backend
        own, self._amplitude = self._values(centres), kernels.factors.sum()
        self._root = np.linalg.cholesky(own + _JITTER * self._amplitude * np.eye(len(own)))

    def fit(self, rows: Indices, targets: Doubles) -> _Fit:
        mean, size, count = targets.mean(axis=0), self._centres.size, len(rows)
        targets, products = targets - mean, np.zeros((size, size))
        sums, totals = np.zeros((size, len(mean))), np.zeros(size)
        if not (size and (variance := float(np.square(targets).sum()))):
            return _Fit(sums, mean, 0.0)
        for part in slices(count, _ROWS_AT_ONCE):
            values = self._values(self._points_of(rows[part]))
            values = solve_triangular(self._root, values, lower=True, check_finite=False)
            products += values @ values.T
            sums, totals = sums + values @ targets[part], totals + values.sum(axis=1)
        squares, axes = np.linalg.eigh(products - np.outer(totals, totals) / count)
        along, squares = axes.T @ sums, np.maximum(squares, 0)
        inverses = 1 / (squares + self._amplitude * _RIDGES[:, None])
        left = variance - (inverses * (2 - squares * inverses)) @ np.square(along).sum(axis=1)
        errors = left / np.maximum(1 - (1 + inverses @ squares) / count, 1e-3) ** 2
        weights = axes @ (inverses[best := (errors / variance).round(9).argmin(), :, None] * along)
        coefficients = solve_triangular(self._root, weights, lower=True, trans=1)
        explained = max(1 - errors[best] / variance, 0.0)
        return _Fit(coefficients, mean - totals @ weights / count, explained)

    def _values(self, points: Points) -> Doubles:
        return kernel_values(self._kernels, self._centres, points, self._backend)[:, 0]
