"""Finding rows by what they say: by words, and by meaning where the text is embedded."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from albl._embedding.columns import vectors_of
from albl._embedding.vectors import embed
from albl._search.word_index import WordIndex
from albl.backends.interface import Doubles, Indices, Mask
from albl.tables.words import words


class Search:
    """Searches a frame's strings. ``encoder`` says which of its columns are embedded, if any."""

    def __init__(self, frame: Any, encoder: Any = None) -> None:
        is_frame = isinstance(frame, pd.DataFrame)
        self._columns = (
            [cells for _, cells in frame.items() if _has_text(cells)] if is_frame else []
        )
        if not self._columns:
            raise ValueError("there is no text to search: that needs a table with a column of it")
        self._frame, self._model = frame, getattr(encoder, "models", {}).get("text")
        kinds = encoder.columns if self._model else {}
        self._embedded = [name for name, column in kinds.items() if column.kind == "text"]

    def best(self, text: str, among: Mask, count: int) -> Indices:
        """Return up to ``count`` of the rows that match, best first."""
        if not isinstance(text, str):
            raise TypeError(f"text must be a string, not {text!r}")
        if not words(text):
            return np.empty(0, np.int64)
        scores = self._index.scores(text)
        if self._embedded:
            scores += 1 + self._likeness(text)
        rows = np.flatnonzero(among & (scores > 0))
        return rows[np.argsort(-scores[rows], kind="stable")[:count]]

    @cached_property
    def _index(self) -> WordIndex:
        rows = zip(*(cells.tolist() for cells in self._columns), strict=True)
        return WordIndex(" ".join(cell for cell in row if isinstance(cell, str)) for row in rows)

    @cached_property
    def _vectors(self) -> list[Any]:
        return [vectors_of(self._frame, name, self._model) for name in self._embedded]

    def _likeness(self, text: str) -> Doubles:
        """Return the cosine with each row's closest text."""
        (query,) = embed(self._model, [text.strip()], keeps=False).astype(np.float32)
        return np.asarray(np.max([vectors @ query for vectors in self._vectors], axis=0))


def _has_text(cells: pd.Series) -> bool:
    return cells.dtype.kind == "O" and any(isinstance(cell, str) for cell in cells)
