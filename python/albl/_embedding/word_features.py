"""TF-IDF of words and word pairs. Pickled models name this module."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from albl._data.features import slices
from albl._words import hashed, words
from albl.backends.interface import Doubles, Mask

Keys = NDArray[np.uint64]

_STEM = 6  # Letters kept of a word: a stemmer for every language.
_PAIR_WEIGHT = 0.7
_ROWS_AT_ONCE = 2000
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Counts(NamedTuple):
    """Of some rows: a matrix for each text column, over the terms that those rows have."""

    columns: list[Any]
    terms: Keys
    is_pair: Mask


class WordFeatures:
    """One sparse row for all of a row's texts, with a mean squared length of 1 in the pool.

    A term is known by its hash. One that only a single row has can tell nothing about another, so
    it gets no feature, but it counts in its row's length.
    """

    def fit_transform(self, columns: Sequence[Sequence[str]]) -> Any:
        counted, self._size = list(_counted(columns)), len(columns[0])
        terms, place = np.unique(np.concatenate([c.terms for c in counted]), return_inverse=True)
        rows_with = np.bincount(place, np.concatenate([*map(_rows_with_each_term, counted)]))
        is_shared = rows_with > 1
        # The last entry stands for every other term.
        self._terms = np.append(terms[is_shared], np.iinfo(np.uint64).max).astype(np.uint64)
        self._rows_with = np.append(rows_with[is_shared], 1).astype(np.int32)
        # With the common terms together, a product finds most weights in the processor's cache.
        self._feature = np.argsort(np.argsort(-self._rows_with, kind="stable")).astype(np.int32)
        parts, squares = zip(*(self._weighed(counted.pop(0)) for _ in counted[:]), strict=True)
        self._scale = float(np.sqrt(self._size / (sum(squares) or 1)))
        return self._stacked(parts)

    def transform(self, columns: Sequence[Sequence[str]]) -> Any:
        return self._stacked([self._weighed(counts)[0] for counts in _counted(columns)])

    def _stacked(self, parts: Sequence[Any]) -> Any:
        rows = sparse.vstack(parts, format="csr")
        rows.data *= np.float32(self._scale)
        return rows

    def _weighed(self, counts: _Counts) -> tuple[Any, float]:
        """Return the rows, and the sum of their squared lengths."""
        place = self._terms.searchsorted(counts.terms)
        is_known = self._terms[place] == counts.terms
        rarity = 1 + np.log((1 + self._size) / (1 + np.where(is_known, self._rows_with[place], 1)))
        weights = rarity * np.where(counts.is_pair, _PAIR_WEIGHT, 1)
        # Evening out each column makes a word of the title count for more than one of the body.
        first, *others = (_evened(_tf_idf(column, weights)) for column in counts.columns)
        rows = _evened(sum(others, first))
        known = rows[:, np.flatnonzero(is_known)]
        layout = known.data, self._feature[place[is_known]][known.indices], known.indptr
        features = sparse.csr_array(layout, (rows.shape[0], len(self._terms)), np.float32)
        features.sort_indices()
        return features, float(np.square(rows.data).sum())


def _counted(columns: Sequence[Sequence[str]]) -> Iterator[_Counts]:
    for part in slices(len(columns[0]), _ROWS_AT_ONCE):
        texts = [words(text) for column in columns for text in column[part]]
        codes, distinct = pd.factorize(np.array([*chain.from_iterable(texts)], object))
        keys = hashed(word[:_STEM] for word in distinct)[codes]
        owners = np.repeat(np.arange(len(texts), dtype=np.int32), [*map(len, texts)])
        follows = owners[1:] == owners[:-1]
        pairs = (keys[:-1] * _MIX + keys[1:])[follows]
        places, terms = pd.factorize(np.concatenate([keys, pairs]), sort=True)
        cells = np.concatenate([owners, owners[1:][follows]]), places.astype(np.int32)
        counts = sparse.csr_array((np.ones(len(places), "f4"), cells), (len(texts), len(terms)))
        is_pair = np.zeros(len(terms), bool)
        is_pair[places[len(keys) :]] = True
        size = part.stop - part.start
        yield _Counts([counts[column] for column in slices(len(texts), size)], terms, is_pair)


def _rows_with_each_term(counts: _Counts) -> NDArray[np.int64]:
    first, *others = counts.columns
    return np.bincount(sum(others, first).indices, minlength=len(counts.terms))


def _tf_idf(counts: Any, weights: Doubles) -> Any:
    values = (1 + np.log(counts.data, dtype=np.float64)) * weights[counts.indices]
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


def _evened(rows: Any) -> Any:
    """Divide each row by the root of its length. At length 1, a short text would say too much."""
    lengths = np.sqrt(rows.power(2).sum(axis=1))
    rows.data /= np.repeat(np.sqrt(lengths), np.diff(rows.indptr))
    return rows
