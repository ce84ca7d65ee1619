"""One column's vectors in the two forms that models read: plain, and drawn to their neighbours.

Rows that lie together tend to share a class, so a row that has moved towards its neighbours lets
a label speak for unlabelled rows. The neighbours are anchors that are kept: means of a few rows of
a sample. So the cost is linear in the rows, a new row is treated exactly as one of the pool, and a
model that is handed on holds no unlabelled row.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from albl._models.default.plan import ROWS_IN_AN_ANCHOR, ROWS_PER_ANCHOR
from albl._models.default.space import anchor_seeds

Vectors = NDArray[np.float32]

_SAMPLE_ROWS = 10_000
_MOST_NEIGHBOURS = 20
_ROWS_FOR_A_NEIGHBOUR = 30  # In a small pool, many neighbours would reach into other classes.
_OWN_SHARE = 0.3
_LEAST_WIDTH_FOR_DIRECTIONS = 32  # Of a shorter vector, such as a position, the length counts too.
_SAME = 1e-4  # The squared distance within which a row is itself, and no neighbour.
_NEAREST_TO_A_DESCRIPTION = 3
_ROWS_AT_ONCE = 512


class Space:
    """Rows of NaN are empty cells, which stay at the centre."""

    def fit_transform(self, vectors: Vectors) -> tuple[Vectors, Vectors]:
        self.width = vectors.shape[1]
        filled = np.flatnonzero(~np.isnan(vectors[:, 0]))
        # Not the learner's seed: the same pool should give the same features.
        chosen = np.sort(np.random.default_rng(0).permutation(filled)[:_SAMPLE_ROWS])
        sample = vectors[chosen] if len(chosen) else np.zeros((1, self.width), np.float32)
        self.centre = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._radius = float(np.sqrt(sample.var(axis=0, dtype=np.float64).sum())) or 1.0
        plain = self.plain(vectors)
        # Copies of one row would fill each other's neighbourhoods.
        distinct = np.array([*{plain[row].tobytes(): row for row in chosen}.values()], np.intp)
        rows = self._anchors = plain[distinct]
        self.neighbours = count = min(_MOST_NEIGHBOURS, len(rows) // _ROWS_FOR_A_NEIGHBOUR)
        seeds, others = anchor_seeds(rows if count else rows[:0]), ROWS_IN_AN_ANCHOR - 1
        near = self._nearest(rows[seeds], others).indices.reshape(-1, others)
        # Between two equal anchors, the last bits would decide.
        groups = np.unique(np.sort(np.c_[seeds, near]), axis=0)
        anchors = self._anchors = self._scaled(rows[groups].mean(axis=1))
        self.neighbours = math.ceil(count / ROWS_PER_ANCHOR)
        self._smoothed_once = self._mixed(
            anchors, self._nearest(anchors, self.neighbours) @ anchors
        )
        return plain, self._smoothed(plain, self.neighbours)

    def transform(self, vectors: Vectors) -> tuple[Vectors, Vectors]:
        plain = self.plain(vectors)
        return plain, self._smoothed(plain, self.neighbours)

    def places_of(self, descriptions: Vectors) -> Vectors:
        """Return where among the smoothed rows the descriptions of the classes belong.

        Names differ from texts in their manner, too. Their own mean shows that manner, and does so
        the better the more there are.
        """
        manner = (descriptions.mean(axis=0) - self.centre) * (1 - 1 / len(descriptions))
        plain = self.plain(descriptions - manner)
        # In a small pool, the few anchors near a description would lead it astray.
        share = max(2 * self.neighbours * ROWS_PER_ANCHOR / _MOST_NEIGHBOURS - 1, 0)
        return self._scaled(plain + share * (self._smoothed(plain, 2 * self.neighbours) - plain))

    def closeness(self, descriptions: Vectors) -> Vectors:
        """Return how much more each is like its nearest rows than any two rows are alike."""
        if not len(self._anchors):
            return np.zeros(len(descriptions), np.float32)
        rows = self.centre + np.float32(self._radius) * self._anchors
        cosines = np.sort(unit(rows) @ unit(descriptions).T, axis=0)[-_NEAREST_TO_A_DESCRIPTION:]
        alike = self.centre @ self.centre
        return np.asarray(cosines.mean(axis=0) - alike / (alike + self._radius**2))

    def plain(self, vectors: Vectors) -> Vectors:
        centred = np.nan_to_num(vectors - self.centre, copy=False) / np.float32(self._radius)
        return self._scaled(centred)

    def _smoothed(self, plain: Vectors, neighbours: int) -> Vectors:
        return self._mixed(plain, self._nearest(plain, neighbours) @ self._smoothed_once)

    def _nearest(self, plain: Vectors, count: int) -> Any:
        """Return the sparse matrix that averages each row's nearest anchors."""
        nearest = np.empty((len(plain), count), np.int32)
        halves = np.square(self._anchors).sum(axis=1) / 2
        for start in range(0, len(plain) if count else 0, _ROWS_AT_ONCE):
            rows = plain[start : start + _ROWS_AT_ONCE]
            farness = halves - rows @ self._anchors.T  # Half the squared distance, less a constant.
            closest = np.arange(len(rows)), farness.argmin(axis=1)
            is_itself = 2 * farness[closest] + np.square(rows).sum(axis=1) < _SAME
            farness[closest] = np.where(is_itself, np.inf, farness[closest])
            nearest[start : start + len(rows)] = np.argpartition(farness, count - 1)[:, :count]
        nearest.sort(axis=1)
        shares = np.repeat(plain.any(axis=1) / max(count, 1), count).astype(np.float32)
        layout = shares, nearest.ravel(), count * np.arange(len(plain) + 1)
        return sparse.csr_array(layout, shape=(len(plain), len(self._anchors)))

    def _mixed(self, plain: Vectors, means: Vectors) -> Vectors:
        if not self.neighbours:
            return plain
        return self._scaled(_OWN_SHARE * plain + (1 - _OWN_SHARE) * means)

    def _scaled(self, vectors: Vectors) -> Vectors:
        return vectors if self.width < _LEAST_WIDTH_FOR_DIRECTIONS else unit(vectors)


def unit(vectors: Vectors) -> Vectors:
    """Scale each row to length one. A row of zeros, give or take rounding, stays one."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 1e-6, lengths, np.float32(np.inf)))
