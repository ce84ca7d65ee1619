"""A ridge regression on more labels than a kernel matrix can hold.

Every label counts, but only some are centres: the subset of regressors (Poggio and Girosi 1990).
With k the kernel values of a labelled row at the centres, the coefficients solve
(sum of k k' + ridge K) w = sum of k y'. Memory, and the time for a label, then depend on the number
of centres alone.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.blas import dgemm, dsyrk
from scipy.linalg.lapack import dtrtri

from albl._data.features import TILE_CELLS, slices, spread_out
from albl._labels.labeled import Labeled
from albl._models.default import plan
from albl._models.default.fitting import CONSTANT, Stage
from albl._models.default.priors import Priors
from albl._rbf.points import PointsOf, kernel_values
from albl.backends.interface import Doubles, Indices, Points

_JITTER = 1e-3  # Duplicates among the centres would make the system singular.
_CHANGES_AT_ONCE = 256


def centres_among(labeled: Labeled, settled: int) -> Indices:
    """Return an even spread of the first ``settled`` rows, and further rows of strata it misses.

    New centres mean a new start, so a stratum's further rows come by doubling.
    """
    most, strata = plan.MOST_CENTRES, labeled.task.strata(labeled.codes)
    spread = np.sort(labeled.rows[: max(settled, most)])[spread_out(max(settled, most), most)]
    count = strata.max() + 1
    share, further = most // (2 * count) + 1, [spread[:0]]
    counts = np.bincount(strata[np.isin(labeled.rows, spread)], minlength=count)
    for stratum in np.flatnonzero(4 * counts < share):
        if len(own := labeled.rows[strata == stratum]):
            further.append(own[: min(2 ** int(np.log2(len(own))), share)])
    return np.concatenate([spread, np.setdiff1d(np.concatenate(further), spread)])


class Projection:
    """A cache of a stage's one member: it follows whichever labels it is given."""

    def __init__(
        self, stage: Stage, rows: Indices, points_of: PointsOf, priors: Priors, factors: Doubles
    ) -> None:
        """The guesses keep the ``factors`` that the stage's early labels gave them."""
        self.rows, self.centres, self.factors = rows, points_of(rows), factors
        self._stage, self._points_of, self._priors = stage, points_of, priors
        self._labeled: Labeled | None = None
        self._root = np.empty((0, 0))  # G, where G'G is the system's inverse.
        self._sums = np.empty((0, 0))  # Of k y'.

    @property
    def nbytes(self) -> int:
        return 8 * len(self.rows) ** 2 + self.centres.dense.nbytes

    def coefficients(self, labeled: Labeled) -> Doubles:
        """Return centres x outputs."""
        self._follow(labeled)
        return np.asarray(self._root.T @ (self._root @ self._sums))

    def held_out(self, labeled: Labeled, some: Indices) -> Doubles:
        """Return outputs x these of the labels: the values of each in a fit without it."""
        coefficients, values = self.coefficients(labeled), labeled.targets[some]
        for part, own, targets in self._examples(labeled, some):
            leverages = np.square(self._root @ own).sum(axis=0)
            values[part] -= (targets - own.T @ coefficients) / (1 - leverages[:, None])
        return values.T

    def _follow(self, now: Labeled) -> None:
        # An interrupt leaves nothing to trust.
        before, self._labeled = self._labeled, None
        if before is None or not np.array_equal(before.classes, now.classes):
            self._start(now)
        elif before is not now:
            _, old, new = np.intersect1d(before.rows, now.rows, True, return_indices=True)
            is_same = (before.targets[old] == now.targets[new]).all(axis=1)
            if len(before) + len(now) - 2 * is_same.sum() > len(now) // 5:
                self._start(now)
            else:
                for labeled, kept, sign in (now, new[is_same], 1), (before, old[is_same], -1):
                    changed = np.delete(np.arange(len(labeled)), kept)
                    for _, values, targets in self._examples(labeled, changed, _CHANGES_AT_ONCE):
                        self._sums += sign * values @ targets
                        self._root = _updated(self._root, values, sign)
        self._labeled = now

    def _start(self, labeled: Labeled) -> None:
        size, (member,) = len(self.rows), self._stage.members
        system = self._root = np.empty((size, size), order="F")
        self._sums = np.zeros((size, labeled.targets.shape[1]))
        for part, values, _ in self._values(self.rows):
            system[:, part] = member.ridge * values
        for _, values, targets in self._examples(labeled, np.arange(len(labeled))):
            dsyrk(1.0, values.T, 1.0, system, trans=1, lower=1, overwrite_c=1)
            self._sums += values @ targets
        system[np.diag_indices(size)] += member.ridge * _JITTER
        lower = cholesky(system, lower=True, overwrite_a=True, check_finite=False)
        self._root = dtrtri(lower, lower=1, overwrite_c=1)[0]

    def _examples(
        self, labeled: Labeled, some: Indices, most: int = TILE_CELLS
    ) -> Iterator[tuple[slice, Doubles, Doubles]]:
        """Yield ``_values`` of these labels, with their targets less the guesses."""
        guess = self._priors.guess(labeled.task, self.factors)
        for part, values, points in self._values(labeled.rows[some], most):
            prior = self._priors.space.read(points, "likeness") @ guess if guess.size else 0
            yield part, values, labeled.targets[some[part]] - prior

    def _values(
        self, rows: Indices, most: int = TILE_CELLS
    ) -> Iterator[tuple[slice, Doubles, Points]]:
        """Yield centres x rows, and the rows' points, a few rows at a time."""
        backend = self._priors.space.backend
        for part in slices(len(rows), min(TILE_CELLS // 2 // len(self.rows) + 1, most)):
            points = self._points_of(rows[part])
            values = kernel_values(self._stage.kernels, self.centres, points, backend)
            yield part, values[:, 0] + CONSTANT, points


def _updated(root: Doubles, values: Doubles, sign: int) -> Doubles:
    """Add or take off k k' of some rows, in place: Potter's update of a square root."""
    whitened = root @ values
    squares, axes = np.linalg.eigh(whitened.T @ whitened)
    stretches = np.sqrt(1 + sign * squares)
    shrunk = whitened @ (axes * (sign / (stretches * (1 + stretches))) @ axes.T)
    return np.asarray(dgemm(-1.0, shrunk, whitened.T @ root, 1.0, root, overwrite_c=1))
