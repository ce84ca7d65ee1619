"""The forms in which members see a row. Each is fitted to a sample of the pool, without labels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from albl._data.features import CELLS_IN_CACHE, Matrix, slices, spread_out
from albl._data.segment import Segment
from albl._models.family.scales import Scales, dense
from albl.backends.interface import Doubles, Indices

_QUANTILES = 65
_WHITENING_FLOOR = 0.1  # Of the mean eigenvalue.
_LEAST_RELATIVE_SPREAD = 0.05
_NEIGHBOURS = 8
_ANCHORS_FOR_A_NEIGHBOUR = 15  # In a small pool, many neighbours would reach into other classes.
_ROUNDS = 3
_OWN_SHARE = 0.3
_SOFT_EDGE = 0.02


class Form(ABC):
    @abstractmethod
    def of(self, rows: "Rows") -> Matrix:
        """Return a line for each row. It must not depend on the other rows."""


class Rows:
    """Some rows in any form, which is made when it is first read. None is the given features."""

    def __init__(
        self,
        size: int,
        known: dict[Form | None, Matrix],
        make: Callable[[Form | None], Matrix] | None = None,
    ) -> None:
        self.size, self.known, self._make = size, known, make

    @classmethod
    def of(cls, features: Matrix) -> "Rows":
        return cls(features.shape[0], {None: features})

    def __getitem__(self, form: Form | None) -> Matrix:
        if form not in self.known:
            self.known[form] = self._make(form) if self._make else form and form.of(self)
        return self.known[form]

    def take(self, rows: Indices | slice) -> "Rows":
        """Return some of the rows. A form is made for all of them, once."""
        size = len(range(self.size)[rows] if isinstance(rows, slice) else rows)
        return Rows(size, {}, lambda form: self[form][rows])

    def copy(self, forms: Iterable[Form]) -> "Rows":
        """Return the rows in these forms only, with no tie to any others."""
        return Rows(self.size, {form: self[form] for form in forms})


def rows_of(segment: Segment) -> Rows:
    """Return a small segment's rows, whose forms it keeps."""
    if Rows not in segment.cache:
        segment.cache[Rows] = Rows.of(segment.features.tile(slice(0, segment.size)))
    rows: Rows = segment.cache[Rows]
    return rows


class Plain(Form):
    """Cleaned and scaled, so that the squared distance is the plain RBF kernel's exponent."""

    def __init__(self, scales: Scales, is_sparse: bool, stays_sparse: bool) -> None:
        self._cleaning, self._mean = scales.cleaning, scales.mean
        self._roots = np.sqrt(scales.weights)
        self._is_sparse, self._stays_sparse = is_sparse, stays_sparse

    def of(self, rows: Rows) -> Matrix:
        given = rows[None]
        cleaned = self._cleaning(sparse.csr_array(given) if self._is_sparse else dense(given))
        if self._stays_sparse:
            cleaned.data *= self._roots[cleaned.indices]
            return cleaned
        return (dense(cleaned) - self._mean) * self._roots


class Ranks(Form):
    """Each feature as the share of the pool that lies below it."""

    def __init__(self, plain: Form, sample: Rows) -> None:
        ordered = np.sort(sample[plain].T)
        self._plain, self._low = plain, ordered[:, 0].copy()
        self._range = np.where(ordered[:, -1] > self._low, ordered[:, -1] - self._low, np.inf)
        # The features lie side by side on one axis, so that one interpolation serves them all.
        axis = self._on_axis(ordered.T).T
        self._knots = np.unique(axis[:, spread_out(sample.size, _QUANTILES)])
        axis = axis.ravel()
        middles = (axis.searchsorted(self._knots) + axis.searchsorted(self._knots, "right")) / 2
        self._ranks = middles / sample.size % 1
        steps = (2 * np.arange(sample.size) + 1) / sample.size - 1
        self.mean_differences = 2 * steps @ np.sort(sample[self], axis=0) / sample.size
        self.mean_differences[np.isinf(self._range)] = 0

    def of(self, rows: Rows) -> Doubles:
        return np.asarray(np.interp(self._on_axis(rows[self._plain]), self._knots, self._ranks))

    def _on_axis(self, plain: Doubles) -> Doubles:
        within = np.clip((plain - self._low) / self._range, 0, 1)
        return np.asarray(within + 2 * np.arange(len(self._low)))


class Whitened(Form):
    """Without the correlations between features, and with a total variance of 1."""

    def __init__(self, plain: Form, sample: Rows) -> None:
        values, vectors = np.linalg.eigh(sample[plain].T @ sample[plain] / sample.size)
        floored = values + _WHITENING_FLOOR * values.mean() + 1e-200
        self._plain = plain
        self._map = vectors / np.sqrt(floored * ((values / floored).sum() or 1))

    def of(self, rows: Rows) -> Doubles:
        return np.asarray(rows[self._plain] @ self._map)


class Remoteness(Form):
    """The distance from the pool's centre, standardised. A class is often just the unusual rows."""

    def __init__(self, plain: Form, sample: Rows) -> None:
        radii = np.linalg.norm(sample[plain], axis=1)
        self._plain, self._mean = plain, radii.mean()
        self._unit = radii.std() + _LEAST_RELATIVE_SPREAD * self._mean or 1.0

    def of(self, rows: Rows) -> Doubles:
        radii = np.linalg.norm(rows[self._plain], axis=1, keepdims=True)
        return np.asarray((radii - self._mean) / self._unit)


class Smoothed(Form):
    """Drawn towards its neighbours in the pool, so that a label speaks for its whole cluster."""

    def __init__(self, plain: Form, anchors: Rows) -> None:
        self._plain, self._anchors = plain, anchors[plain]
        self._halves = np.square(self._anchors).sum(axis=1) / 2
        means = self._means(self._anchors)
        self._smoothed = self._anchors
        for _ in range(_ROUNDS - 1):
            self._smoothed = self._mixed(self._anchors, means)
        anchors.known[self] = self._mixed(self._anchors, means)

    def of(self, rows: Rows) -> Doubles:
        return self._mixed(rows[self._plain], self._means(rows[self._plain]))

    def _mixed(self, plain: Doubles, means: Matrix) -> Doubles:
        return np.asarray(_OWN_SHARE * plain + (1 - _OWN_SHARE) * (means @ self._smoothed))

    def _means(self, plain: Doubles) -> Matrix:
        """Return the sparse matrix that averages each row's nearest anchors.

        An anchor's share fades out past the last neighbour, so ties and last bits decide nothing.
        """
        last, parts = min(_NEIGHBOURS - 1, len(self._anchors) // _ANCHORS_FOR_A_NEIGHBOUR), []
        for part in slices(len(plain), 16 * CELLS_IN_CACHE // len(self._anchors) + 1):
            farness = self._halves - plain[part] @ self._anchors.T
            edge = np.partition(farness, last)[:, last]
            fade = _SOFT_EDGE * (edge + np.square(plain[part]).sum(axis=1) / 2) + 1e-6
            rows, anchors = np.nonzero(farness < (edge + fade)[:, None])
            shares = np.minimum(1 - (farness[rows, anchors] - edge[rows]) / fade[rows], 1)
            shares /= np.bincount(rows, shares)[rows]
            parts.append(sparse.csr_array((shares, (rows, anchors)), farness.shape))
        return sparse.vstack(parts, "csr")
