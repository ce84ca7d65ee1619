"""The features in which Find's model is linear: a pool's own, and the ferns of its table."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import sparse

from albl._data.features import Features, Matrix, spread_out
from albl._data.segment import Segment
from albl._models.finder import ferns
from albl.backends.interface import Doubles

_SAMPLE_ROWS, _SAMPLE_CELLS = 4000, 2**23
_WIDEST_TABLE = 128  # Wider numbers are vectors, pixels or counts of words.
_TABLE_SHARE_OF_WIDE = 0.2
_FARTHEST = 6.0  # In standard deviations.
_MOST_KEPT_ROWS = 2**21  # Their cells take 670 MB.


class Basis:
    """``table_share`` of a row's squared length, which is about 1, lies in the ferns."""

    def __init__(self, features: Features, encoder: Any, threads: int = 1) -> None:
        self._threads = threads
        count = min(_SAMPLE_ROWS, _SAMPLE_CELLS // features.cells_per_row + 2)
        sample, width = features.take(spread_out(features.size, count)), features.width
        self._standard: tuple[Doubles, Doubles] | None = None
        self._scale = np.ones(width)
        if encoder:
            table, self.table_share = encoder.table_width_, encoder.table_share_
            self._scale[:table] = 0
        elif width <= _WIDEST_TABLE:
            table, self.table_share = width, 1.0
        elif features.is_sparse:
            table, self.table_share = 0, 0.0
            self._scale /= np.sqrt(np.square(sample.data).sum() / sample.shape[0]) or 1
        else:
            table, self.table_share = width, _TABLE_SHARE_OF_WIDE
            spread = sample.std(axis=0)
            self._standard = sample.mean(axis=0), np.where(spread > 1e-100, spread, 1)
            self._scale /= np.sqrt(width)
        self._scale *= np.sqrt(1 - self.table_share)
        sample = sample[:, :table]
        dense = sample.toarray() if features.is_sparse else sample
        self._ferns = ferns.Ferns(dense) if table else None

    def expand(self, rows: Matrix) -> Matrix:
        """Return a few rows in this basis."""
        if (self._scale == 1).all():
            return rows
        blocks = []
        if self.table_share < 1:
            own = self._own(rows)
            if sparse.issparse(own):
                layout = own.data * self._scale[own.indices], own.indices, own.indptr
                blocks.append(sparse.csr_array(layout, own.shape))
            else:
                blocks.append(own * self._scale)
        if self._ferns:
            cells = self._ferns.cells(Features(rows))
            blocks.append(ferns.one_hot(cells) * np.sqrt(self.table_share))
        if len(blocks) == 1:
            return blocks[0]
        return sparse.hstack(list(map(sparse.csr_array, blocks)), "csr")

    def product(self, segment: Segment, weights: Doubles) -> Doubles:
        """Return ``expand(rows) @ weights`` for any number of rows."""
        features, total = segment.features, np.zeros((segment.size, weights.shape[1]))
        if self.table_share < 1:
            of_own = weights[: len(self._scale)] * self._scale[:, None]

            def fill(part: slice) -> None:
                total[part] = self._own(features.tile(part)) @ of_own

            if self._threads > 1 and features.is_sparse:
                with ThreadPoolExecutor(self._threads) as threads:
                    list(threads.map(fill, features.parts()))
            else:
                list(map(fill, features.parts()))
        if self._ferns:
            of_cells = weights[-ferns.WIDTH :] * np.sqrt(self.table_share)
            parts = segment.parts(_MOST_KEPT_ROWS)
            products = (ferns.product(self._ferns.kept_cells(part), of_cells) for part in parts)
            total += np.concatenate([total[:0], *products])
        return total

    def _own(self, rows: Matrix) -> Matrix:
        if self._standard is None:
            return rows
        mean, spread = self._standard
        dense = rows.toarray() if sparse.issparse(rows) else rows
        return ((dense - mean) / spread).clip(-_FARTHEST, _FARTHEST)
