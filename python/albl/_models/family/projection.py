"""Ridge regressions on more labels than a kernel matrix can hold.

Every label counts, but only some are centres: the subset of regressors (Poggio and Girosi 1990).
With k the kernel values of a labelled row at the centres, the weights solve
(sum of k k' + ridge K) w = sum of k y'. Memory, and the time for a label, then depend on the number
of centres alone.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.blas import dgemm, dsyrk
from scipy.linalg.lapack import dtrtri

from albl._data.features import TILE_CELLS, slices, spread_out
from albl._labels.labeled import Label, Labeled
from albl._models.family.forms import Rows
from albl._models.family.kernels import Kernels
from albl._models.family.ridges import CONSTANT, targets_of
from albl.backends.interface import Doubles, Indices

MOST_CENTRES = 3000
_JITTER = 1e-3  # Duplicates among the centres would make the system singular.
_ROWS_TO_CHECK = 1000
_CHANGES_AT_ONCE = 256

RowsOf = Callable[[Indices], Rows]


def centres_among(labeled: Labeled, settled: int) -> tuple[Indices, Indices]:
    """Return an even spread of the first ``settled`` rows, and further rows of classes it misses.

    New centres mean a new start, so a class's further rows come by doubling.
    """
    settled = max(settled, MOST_CENTRES)
    spread = np.sort(labeled.rows[:settled])[spread_out(settled, MOST_CENTRES)]
    share, further = MOST_CENTRES // (2 * len(labeled.classes)) + 1, [spread[:0]]
    counts = np.bincount(
        labeled.codes[np.isin(labeled.rows, spread)], minlength=len(labeled.classes)
    )
    for code in np.flatnonzero(4 * counts < share):
        if len(own := labeled.rows[labeled.codes == code]):
            further.append(own[: min(2 ** int(np.log2(len(own))), share)])
    return spread, np.setdiff1d(np.concatenate(further), spread)


class Projection:
    """A cache: it follows whichever labels it is given."""

    def __init__(
        self, kernels: Kernels, spread: Indices, further: Indices, rows_of: RowsOf
    ) -> None:
        self.kernels, self.rows = kernels, np.concatenate([spread, further])
        self.centres = rows_of(self.rows).copy(kernels.forms)
        self.checked = spread[spread_out(len(spread), _ROWS_TO_CHECK)]
        self._labels: dict[int, Label] | None = None
        # For each member, G and then G k of the checked rows, where G'G is the system's inverse.
        self._roots: list[Doubles] = []
        self._sums: dict[Label, Doubles] = {}  # Of k over each class, members x centres.

    def weights(self, labeled: Labeled, rows_of: RowsOf) -> tuple[Doubles, Doubles]:
        """Return members x centres x targets, and the same of the checked rows' held-out errors."""
        self._follow(labeled, rows_of)
        size, count = len(self.rows), len(labeled.classes)
        nothing = np.zeros((len(self._roots), size))
        sums = np.stack([self._sums.get(one, nothing) for one in labeled.classes.tolist()], axis=-1)
        by_class = targets_of(np.arange(count), count)
        targets = by_class[self.checked_codes(labeled)]
        weights, residuals = [], []
        for root, moments in zip(self._roots, sums @ by_class, strict=True):
            both = root.T @ (root[:, :size] @ moments)
            leverages = np.einsum("ij,ij->j", root[:, size:], root[:, size:])
            weights.append(both[:size])
            residuals.append((targets - both[size:]) / (1 - leverages[:, None]))
        return np.array(weights), np.array(residuals)

    def checked_codes(self, labeled: Labeled) -> Indices:
        order = labeled.by_row
        return np.asarray(labeled.codes[order[labeled.rows[order].searchsorted(self.checked)]])

    def residuals(self, labeled: Labeled, rows_of: RowsOf) -> Doubles:
        """Return the held-out errors of all labelled rows, members x rows x targets."""
        weights, size = self.weights(labeled, rows_of)[0], len(self.rows)
        residuals = np.repeat([targets_of(labeled.codes, len(labeled.classes))], len(weights), 0)
        for part, values in self._values(labeled.rows, rows_of):
            for member, root in enumerate(self._roots):
                leverages = np.square(root[:, :size] @ values[member]).sum(axis=0)
                residuals[member, part] -= values[member].T @ weights[member]
                residuals[member, part] /= 1 - leverages[:, None]
        return residuals

    def _follow(self, labeled: Labeled, rows_of: RowsOf) -> None:
        now = dict(zip(labeled.rows.tolist(), labeled.labels.tolist(), strict=True))
        before, self._labels = self._labels, None  # An interrupted update leaves nothing to trust.
        changes = (
            [] if before is None else [now.items() - before.items(), before.items() - now.items()]
        )
        if before is None or sum(map(len, changes)) > len(now) // 5:
            self._start(now, rows_of)
        else:
            for change, sign in zip(changes, (1, -1), strict=True):
                for values in self._counted(dict(sorted(change)), sign, rows_of, _CHANGES_AT_ONCE):
                    self._roots = [
                        _updated(*pair, sign) for pair in zip(self._roots, values, strict=True)
                    ]
        self._labels = now

    def _start(self, labels: dict[int, Label], rows_of: RowsOf) -> None:
        size, self._roots, self._sums = len(self.rows), [], {}
        systems = [np.empty((size, size), order="F") for _ in self.kernels.members]
        for part, values in self._values(self.rows, rows_of):
            for system, own, member in zip(systems, values, self.kernels.members, strict=True):
                system[:, part] = member.ridge * own
        for values in self._counted(labels, 1, rows_of, size):
            for system, own in zip(systems, values, strict=True):
                dsyrk(1.0, own.T, 1.0, system, trans=1, lower=1, overwrite_c=1)
        checked = np.concatenate([one for _, one in self._values(self.checked, rows_of)], axis=2)
        for member, own in zip(self.kernels.members, checked, strict=True):
            system = systems.pop(0)
            system[np.diag_indices(size)] += member.ridge * _JITTER
            lower = cholesky(system, lower=True, overwrite_a=True, check_finite=False)
            root = dtrtri(lower, lower=1, overwrite_c=1)[0]
            self._roots.append(np.asfortranarray(np.hstack([root, root @ own])))

    def _counted(
        self, labels: dict[int, Label], sign: int, rows_of: RowsOf, step: int
    ) -> Iterator[Doubles]:
        """Yield the kernel values of these rows, and add them to their classes' sums."""
        rows, given = np.fromiter(labels, np.int64), np.array(list(labels.values()))
        for part, values in self._values(rows, rows_of, step):
            classes, codes = np.unique(given[part], return_inverse=True)
            sums = values @ (sign * np.eye(len(classes))[codes])
            for code, label in enumerate(classes.tolist()):
                self._sums[label] = self._sums.get(label, 0) + sums[..., code]
            yield values

    def _values(
        self, rows: Indices, rows_of: RowsOf, most: int = TILE_CELLS
    ) -> Iterator[tuple[slice, Doubles]]:
        """Yield members x centres x rows, a few rows at a time."""
        step = TILE_CELLS // (len(self.rows) * self.kernels.cells_per_pair) + 1
        for part in slices(len(rows), min(step, most)):
            values = self.kernels.between(self.centres, rows_of(rows[part]))
            yield part, np.add(values.transpose(1, 0, 2), CONSTANT, order="C")


def _updated(root: Doubles, values: Doubles, sign: int) -> Doubles:
    """Add or take off k k' of some rows, in place: Potter's update of a square root."""
    whitened = root[:, : len(values)] @ values
    squares, axes = np.linalg.eigh(whitened.T @ whitened)
    stretches = np.sqrt(1 + sign * squares)
    shrunk = whitened @ (axes * (sign / (stretches * (1 + stretches))) @ axes.T)
    return np.asarray(dgemm(-1.0, shrunk, whitened.T @ root, 1.0, root, overwrite_c=1))
