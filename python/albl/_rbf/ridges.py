"""The one kernel ridge regression, for several kernels at once. A new label costs O(l²).

The default model, its feature weights, doubt, QUIRE and the SVM's second opinion all use it.
"""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from albl._data.features import Matrix
from albl._labels.labeled import common_prefix
from albl._rbf.gram import with_room
from albl._rbf.kernel import Rbf
from albl._rbf.points import PointsOf, kernel_values, stacked
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices, KernelSet, Points

_LINES_AT_ONCE = 128  # Python, and so Ctrl-C, gets a turn between calls.


class Step(NamedTuple):
    """What new centres added to the coefficients of the fit ``parent``: lines @ innovations."""

    parent: bytes
    lines: Doubles  # Kernels x centres x new centres.
    innovations: Doubles  # Kernels x new centres x outputs.


class Fit(NamedTuple):
    token: bytes
    coefficients: Doubles  # Kernels x centres x outputs.
    diagonals: Doubles  # Over these, a centre's coefficients are its residuals when held out.
    errors: Doubles  # Each kernel's sum of the squares of those residuals.
    step: Step | None = None  # If it is cheaper to apply than the coefficients.


class Ridges:
    """A cache: it follows whichever rows it is given. ``constant`` is added to each kernel."""

    def __init__(
        self,
        kernels: KernelSet,
        ridges: Sequence[float],
        constant: float,
        points_of: PointsOf,
        backend: Backend,
    ) -> None:
        self.kernels, self.ridges, self._constant = kernels, np.array(ridges), constant
        self._points_of, self._backend = points_of, backend
        self._rows = np.empty(0, np.int64)
        self._centres, self._factors = points_of(self._rows), np.empty((len(ridges), 0, 0))
        self._latest: tuple[Indices, Doubles, Fit] | None = None

    @classmethod
    def of(cls, kernel: Rbf, ridge: float, features_of: Callable[[Indices], Matrix]) -> Self:
        """Return the regression under one RBF kernel, without an intercept."""
        return cls(
            kernel.kernels, [ridge], 0, lambda at: kernel.points(features_of(at)), kernel.backend
        )

    @property
    def nbytes(self) -> int:
        return self._factors.nbytes + self._centres.dense.nbytes

    def follow(self, rows: Indices) -> tuple[Points, Doubles]:
        """Return the centres, and each kernel's lower triangular F, where F'F is the inverse.

        The factors hold until the next call.
        """
        known, size = common_prefix(rows, self._rows), len(rows)
        if known < size:
            self._add_centres(known, self._points_of(rows[known:]))
            self._factors, backend = with_room(self._factors, size), self._backend
            for first in range(known, size, _LINES_AT_ONCE):
                end = min(first + _LINES_AT_ONCE, size)
                new, old = self._some(first, end), self._some(0, end)
                values = kernel_values(self.kernels, new, old, backend)
                factors = self._factors[:, :end, :end]
                backend.kernels.extend_factors(
                    values, self._constant, self.ridges, factors, backend.threads
                )
            self._rows = rows
        return self._some(0, size), self._factors[:, :size, :size]

    def fit(self, rows: Indices, targets: Doubles) -> Fit:
        """If the latest fit had some of these rows, with the same targets, it is extended."""
        factors, (size, outputs), known = self.follow(rows)[1], targets.shape, 0
        coefficients = np.zeros((len(factors), size, outputs))
        diagonals, parent = np.zeros(factors.shape[:2]), b""
        if self._latest:
            old_rows, old_targets, old = self._latest
            count = len(old_rows)
            if common_prefix(rows, old_rows) == count and np.array_equal(
                targets[:count], old_targets
            ):
                known, parent = count, old.token
                coefficients[:, :known], diagonals[:, :known] = old.coefficients, old.diagonals
        lines, innovations = factors[:, known:], np.empty((len(factors), size - known, outputs))
        errors = self._backend.kernels.solve_ridges(
            lines, targets, innovations, coefficients, diagonals, self._backend.threads
        )
        is_cheap = known and 0 < 2 * (size - known) < outputs
        step = Step(parent, lines.mT.copy(), innovations) if is_cheap else None
        fit = Fit(os.urandom(16), coefficients, diagonals, errors, step)
        self._latest = rows, targets, fit
        return fit

    def _some(self, first: int, end: int) -> Points:
        dense, others = self._centres
        is_all = others is None or (first, end) == (0, others.shape[0])
        return Points(dense[first:end], others if is_all else others[first:end])

    def _add_centres(self, known: int, new: Points) -> None:
        """Models keep views of the centres, so a line that was once handed out never changes."""
        old, dense, size = self._some(0, known), self._centres.dense, known + new.size
        if known < len(self._rows) or size > len(dense):
            dense = np.empty((size + size // 4 + 16, dense.shape[1]))
            dense[:known] = old.dense
        dense[known:size] = new.dense
        self._rows, self._centres = self._rows[:known], Points(dense, stacked(old, new))
