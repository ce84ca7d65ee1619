"""A DataFrame's features under ``Find``."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from albl._embedding.encoder import EmbeddedFeatures, encoder_for
from albl._embedding.pretrained import Pretrained
from albl._embedding.word_features import WordFeatures
from albl.tables.features import TableFeatures, texts_of
from albl.tables.kinds import Column

_TABLE_KINDS = ("number", "date", "category")
_MEANING_BESIDE_WORDS = 0.07
# Two texts share few words, and two rows many a table's cells: a year must not drown an abstract.
_TABLE_COLUMNS_FOR_ONE_OTHER = 30


def find_encoder_for(frame: pd.DataFrame, models: dict[str, Pretrained]) -> "FindFeatures":
    return FindFeatures(encoder_for(frame, models, keeps_words=True).columns, models)


class FindFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The table's ``table_width_`` features, then the words of all texts, then the vectors.

    Parameters
    ----------
    columns
        How to read each column, by its label in the frame. Other columns are left out.
    models
        The pretrained model for "text" and for "image", if any.
    """

    def __init__(self, columns: dict[Any, Column], models: dict[str, Pretrained]) -> None:
        self.columns, self.models = columns, models

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> Any:
        table, embedded = self._of_kinds(*_TABLE_KINDS), self._of_kinds("vector", *self.models)
        self.table_ = TableFeatures(table) if table else None
        self.words_ = WordFeatures() if self._of_kinds("text") else None
        self.vectors_ = (
            EmbeddedFeatures(embedded, self.models, keeps_words=False) if embedded else None
        )
        blocks = list(self._blocks(X, "fit_transform"))
        others = _TABLE_COLUMNS_FOR_ONE_OTHER * (len(self.columns) - len(table))
        self.table_width_ = blocks[0].shape[1] if table else 0
        self.table_share_ = len(table) / (len(table) + others)
        return _joined(blocks)

    def transform(self, X: pd.DataFrame) -> Any:
        if not isinstance(X, pd.DataFrame):
            raise ValueError(f"rows must be a DataFrame like the pool, not {type(X).__name__}")
        if missing := [name for name in self.columns if name not in X.columns]:
            raise ValueError(f"the rows lack the column {missing[0]!r}")
        return _joined(list(self._blocks(X, "transform")))

    def described(self, vector: Any, width: int) -> Any:
        """Return the features of a row whose texts mean this, and which has nothing else."""
        assert self.vectors_ is not None
        spaces, texts = self.vectors_.spaces_, self._of_kinds("text")
        plain = {name: spaces[name].plain(vector[None].astype(np.float32)) for name in texts}
        meaning = self._meaning(plain)
        return _joined([sparse.csr_array((1, width - meaning.shape[1])), meaning])

    def _blocks(self, X: pd.DataFrame, method: str) -> Iterator[Any]:
        texts = self._of_kinds("text")
        if self.table_:
            yield getattr(self.table_, method)(X)
        if self.words_:
            yield getattr(self.words_, method)([texts_of(X[name]).tolist() for name in texts])
        if self.vectors_:
            both = getattr(self.vectors_, method)(X)
            parts = self.vectors_.parts_
            plain = {part.column: both[:, part.features] for part in parts if part.form == "plain"}
            yield from (vectors for name, vectors in plain.items() if name not in texts)
            if "text" in self.models and texts:
                yield self._meaning({name: plain[name] for name in texts})

    @staticmethod
    def _meaning(vectors: dict[Any, Any]) -> Any:
        """One model embeds all texts, so that their vectors can be added."""
        return sum(vectors.values()) * np.float32((_MEANING_BESIDE_WORDS / len(vectors)) ** 0.5)

    def _of_kinds(self, *kinds: str) -> dict[Any, Column]:
        return {name: column for name, column in self.columns.items() if column.kind in kinds}


def _joined(blocks: list[Any]) -> Any:
    if len(blocks) > 1 and any(map(sparse.issparse, blocks)):
        return sparse.hstack(list(map(sparse.csr_array, blocks)), "csr", np.float32)
    return np.hstack(blocks, dtype=np.float32) if len(blocks) > 1 else blocks[0]
