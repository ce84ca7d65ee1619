"""Finding rows by what they say: by words, and by meaning where the text is embedded."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from albl._embedding.columns import vectors_of
from albl._embedding.pretrained import Pretrained
from albl._embedding.vectors import embed
from albl._embedding.word_index import Term, WordIndex, plain_words
from albl.backends.interface import Doubles, Indices, Mask


class Search:
    """Searches a frame's strings. ``model`` is the one by which columns are ``embedded``."""

    def __init__(
        self, frame: Any, model: Pretrained | None = None, embedded: Sequence[Any] = ()
    ) -> None:
        columns = frame.items() if isinstance(frame, pd.DataFrame) else ()
        self._columns = [cells for _, cells in columns if _has_text(cells)]
        if not self._columns:
            raise ValueError("there is no text to search: that needs a table with a column of it")
        self._model = model
        self._vectors = [vectors_of(frame, name, model) for name in embedded] if model else []

    @classmethod
    def of(cls, frame: Any, encoder: Any) -> Self:
        """Return the search of a pool, whose encoder knows what is embedded."""
        if not (model := getattr(encoder, "models", {}).get("text")):
            return cls(frame)
        return cls(frame, model, [n for n, of in encoder.columns.items() if of.kind == "text"])

    def best(self, text: str, among: Mask, count: int) -> Indices:
        """Return up to ``count`` of the rows that match, best first."""
        if not isinstance(text, str):
            raise TypeError(f"text must be a string, not {text!r}")
        if not plain_words(text):
            return np.empty(0, np.int64)
        scores = self._index.scores(text)
        if self._model and self._vectors:
            scores += 1 + self._likeness(self._model, text)
        rows = np.flatnonzero(among & (scores > 0) & self._index.allowed(text))
        return rows[np.argsort(-scores[rows], kind="stable")[:count]]

    def terms(self, text: str) -> list[Term]:
        return self._index.terms(text)

    @cached_property
    def _index(self) -> WordIndex:
        rows = zip(*(cells.tolist() for cells in self._columns), strict=True)
        return WordIndex(" ".join(cell for cell in row if isinstance(cell, str)) for row in rows)

    def _likeness(self, model: Pretrained, text: str) -> Doubles:
        """Return the cosine with each row's closest text."""
        (query,) = embed(model.for_queries, [text.strip()], keeps=False).astype(np.float32)
        return np.asarray(np.max([vectors @ query for vectors in self._vectors], axis=0))


def _has_text(cells: pd.Series) -> bool:
    return cells.dtype.kind in "OU" and any(isinstance(cell, str) for cell in cells)
