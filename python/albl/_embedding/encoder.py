"""Features for a DataFrame of which some columns are embedded. Pickled models name this module."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from albl._data.given import as_frame
from albl._embedding.columns import columns_to_embed, vectors_of
from albl._embedding.pretrained import Pretrained
from albl._embedding.space import Space, Vectors
from albl.tables.features import TableFeatures, column_kinds, make_transformer
from albl.tables.kinds import Column
from albl.tables.vectors import as_matrix, vector_width


class Part(NamedTuple):
    """A run of features, in which two random rows differ by about 2, squared.

    Attributes
    ----------
    form
        "words" for the TF-IDF of all texts, and "table" for all numbers, dates and categories.
        Each embedded column has a "plain" and a "smoothed" part.
    """

    form: str
    column: Any
    features: slice


def encoder_for(frame: pd.DataFrame, models: dict[str, Pretrained], keeps_words: bool) -> Any:
    """Return an unfitted transformer for frames like this one."""
    if not models and not any(vector_width(cells) for _, cells in frame.items()):
        return make_transformer(frame)
    columns = columns_to_embed(frame) if models else column_kinds(frame)
    used = {name: column for name, column in columns.items() if column.kind != "unused"}
    return EmbeddedFeatures(used, models, keeps_words)


class EmbeddedFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Embed texts and images, take vectors as they are, and encode the rest as any table.

    Parameters
    ----------
    columns
        How to read each column, by its label in the frame. Other columns are left out.
    models
        The pretrained model for "text" and for "image". Without one, text gets TF-IDF alone.
    keeps_words
        Whether embedded text gets TF-IDF as well, which makes the features sparse.
    """

    _keeps_vectors = True

    def __init__(
        self, columns: dict[Any, Column], models: dict[str, Pretrained], keeps_words: bool = True
    ) -> None:
        self.columns, self.models, self.keeps_words = columns, models, keeps_words

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> Any:
        X, self.spaces_, self.tables_ = as_frame(X, self.columns), {}, {}
        named = []
        for form, columns in self._unembedded():
            encoder = TableFeatures(columns)
            block = encoder.fit_transform(X)
            scale = np.float32(1 / (np.sqrt(_total_variance(block)) or 1))
            self.tables_[form] = encoder, scale
            named.append((form, None, block * scale))
        for name, vectors in self._vectors(X):
            self.spaces_[name] = Space()
            plain, smoothed = self.spaces_[name].fit_transform(vectors)
            named += [("plain", name, plain), ("smoothed", name, smoothed)]
        ends = np.cumsum([block.shape[1] for _, _, block in named]).tolist()
        self.parts_ = [
            Part(form, name, slice(end - block.shape[1], end))
            for (form, name, block), end in zip(named, ends, strict=True)
        ]
        return _joined([block for _, _, block in named])

    def transform(self, X: pd.DataFrame) -> Any:
        if not isinstance(X := as_frame(X, self.columns), pd.DataFrame):
            raise ValueError(f"rows must be a DataFrame like the pool, not {type(X).__name__}")
        if missing := [name for name in self.columns if name not in X.columns]:
            raise ValueError(f"the rows lack the column {missing[0]!r}")
        blocks = [encoder.transform(X) * scale for encoder, scale in self.tables_.values()]
        for name, vectors in self._vectors(X):
            blocks += self.spaces_[name].transform(vectors)
        return _joined(blocks)

    def places_of(self, descriptions: Sequence[Any]) -> Any:
        """Return the matrix that turns the vectors' features into cosines with the descriptions."""
        parts = [part for part in self.parts_ if part.form in ("plain", "smoothed")]
        texts = [name for name, column in self.columns.items() if column.kind == "text"]
        places = np.zeros((parts[-1].features.stop, len(descriptions)))
        for form, name, features in parts:
            if form == "smoothed" and name in texts:
                places[features] = self.spaces_[name].places_of(np.array(descriptions, "f4")).T
        return places[parts[0].features.start :] / len(texts)

    def are_vague(self, descriptions: Sequence[Any]) -> bool:
        """Whether none is about what the texts are about, as "relevant" is for abstracts."""
        texts = [name for name, column in self.columns.items() if column.kind == "text"]
        each = [self.spaces_[name].closeness(np.array(descriptions, "f4")) for name in texts]
        return bool(np.mean(each, axis=0).max() < 0)

    def __getstate__(self) -> Any:
        # A model that is taken out of its learner may serve for years, and must not fill a disk.
        return {**super().__getstate__(), "_keeps_vectors": False}

    def _unembedded(self) -> Iterator[tuple[str, dict[Any, Column]]]:
        has_words = self.keeps_words or "text" not in self.models
        kinds = {"words": ("text",) if has_words else (), "table": ("number", "date", "category")}
        for form, wanted in kinds.items():
            if columns := {
                n: column for n, column in self.columns.items() if column.kind in wanted
            }:
                yield form, columns

    def _vectors(self, X: pd.DataFrame) -> Iterator[tuple[Any, Vectors]]:
        for name, column in self.columns.items():
            if column.kind == "vector":
                yield name, as_matrix(X[name], name, int(column.style))
            elif column.kind in self.models:
                model = self.models[column.kind]
                vectors = vectors_of(X, name, model, keeps=self._keeps_vectors).astype(np.float32)
                vectors[~vectors.any(axis=1)] = np.nan
                yield name, vectors


def _total_variance(block: Any) -> float:
    values = block.astype(np.float64)
    squares = values.multiply(values) if sparse.issparse(values) else np.square(values)
    variance = float(squares.sum() / block.shape[0] - np.square(values.mean(axis=0)).sum())
    return variance if variance > 1e-9 else 0.0


def _joined(blocks: list[Any]) -> Any:
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack(list(map(_as_csr, blocks)), "csr", np.float32)
    return np.hstack(blocks, dtype=np.float32)


def _as_csr(block: Any) -> Any:
    """SciPy would search a dense block for its zeros, in several times the time and memory."""
    if sparse.issparse(block):
        return sparse.csr_array(block)
    rows, width = block.shape
    index = np.int32 if block.size < 2**31 else np.int64
    starts = np.arange(rows + 1, dtype=index) * width
    layout = block.ravel(), np.tile(np.arange(width, dtype=index), rows), starts
    return sparse.csr_array(layout, shape=block.shape)
