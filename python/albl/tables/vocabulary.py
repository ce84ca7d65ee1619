"""The words or categories that have a feature. A model that is handed on must not spell them."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from albl._words import hashed
from albl.backends.interface import Indices

_MOST_CATEGORIES = 200


class Vocabulary:
    def __init__(self, terms: Sequence[str]) -> None:
        self._hashes = hashed(terms)

    @classmethod
    def of(cls, terms: Sequence[str], rows_with: Indices, most: int) -> Self:
        """Keep the commonest. One that a single row has says nothing of another, only of itself."""
        commonest = np.argsort(-rows_with, kind="stable")[:most]
        return cls([terms[at] for at in commonest[rows_with[commonest] > 1]])

    def places(self, terms: Sequence[str]) -> Indices:
        """Return each term's feature, or -1."""
        return np.asarray(pd.Index(self._hashes).get_indexer(hashed(terms)))

    def one_hot(self, terms: Sequence[str]) -> Any:
        """Return terms x features, of which there is one at least."""
        return _one_hot(self.places(terms), max(len(self), 1))

    def __len__(self) -> int:
        return len(self._hashes)


class Categories:
    """Encodes columns one-hot. If a column has rare categories, all others share a feature."""

    def fit_transform(self, cells: Any) -> Any:
        self._columns = []
        for column in cells.T:
            codes, names = pd.factorize(column)
            vocabulary = Vocabulary.of(names, np.bincount(codes), _MOST_CATEGORIES - 1)
            self._columns.append((vocabulary, len(vocabulary) < len(names)))
        return self.transform(cells)

    def transform(self, cells: Any) -> Any:
        blocks = []
        for column, (vocabulary, has_rare) in zip(cells.T, self._columns, strict=True):
            codes, names = pd.factorize(column)
            places, width = vocabulary.places(names)[codes], len(vocabulary) + has_rare
            blocks.append(_one_hot(places % width if has_rare else places, width))
        return sparse.hstack(blocks, "csr")


def _one_hot(places: Indices, width: int) -> Any:
    rows = np.flatnonzero(places >= 0)
    return sparse.csr_matrix((np.ones(len(rows), "f4"), (rows, places[rows])), (len(places), width))
