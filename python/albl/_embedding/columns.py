"""Which columns of a DataFrame are embedded, and their vectors.

Vectors that were computed before, as a project's, come in a further column of the frame, so they
follow their rows wherever those go. `with_vectors` adds such columns.
"""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl._data.given import as_frame
from albl._embedding.pictures import has_image_suffix
from albl._embedding.pretrained import Pretrained
from albl._embedding.vectors import embed
from albl.tables.kinds import Column
from albl.tables.vectors import as_cells

_VECTORS_OF = "\x1fvectors of "
_SAMPLE = 200


def columns_to_embed(frame: pd.DataFrame) -> dict[Any, Column]:
    """Return how each column is read when there are models for texts and images."""
    from albl.tables.features import column_kinds  # With scikit-learn, which `tell` does not need.

    own = without_vectors(frame)
    columns = column_kinds(own)
    for name, column in columns.items():
        sample = _sample(own[name])
        if sample and all(isinstance(cell, os.PathLike) for cell in sample):
            columns[name] = Column(column.name, "image")
        elif column.kind == "text" and names_images(own[name]):
            columns[name] = Column(column.name, "unused")
    if not any(column.kind in ("text", "image") for column in columns.values()):
        # Whoever asks for embeddings has text, however short and repeated it is.
        columns |= {
            name: Column(column.name, "text")
            for name, column in columns.items()
            if column.kind == "category" and not names_images(own[name])
        }
    return columns


def kinds_to_embed(X: Any) -> list[str]:
    """Return "text", "image" or both, or say why X has nothing to embed."""
    if not isinstance(X := as_frame(X), pd.DataFrame):
        raise ValueError("embed needs a DataFrame with texts, or with pathlib.Paths to images")
    columns = columns_to_embed(X)
    kinds = sorted({column.kind for column in columns.values()} & {"text", "image"})
    named = [n for n, column in columns.items() if column.kind != "image" and names_images(X[n])]
    hint = f"column {named[0]!r} is read as images only if it holds pathlib.Paths" if named else ""
    if not kinds:
        raise ValueError(f"there is nothing to embed: {hint or 'no column holds texts or images'}")
    if hint and "image" not in kinds:
        logging.getLogger("albl").warning(f"note: {hint}")
    return kinds


def names_images(cells: pd.Series) -> bool:
    sample = [cell for cell in _sample(cells) if not isinstance(cell, str) or cell]
    names = sum(isinstance(cell, str) and has_image_suffix(cell) for cell in sample)
    return names > 0.9 * len(sample)


def vectors_of(
    frame: pd.DataFrame, name: Any, model: Pretrained, *, keeps: bool = True
) -> NDArray[np.float16]:
    """Return a text or image column's vectors: those that came with it, or else new ones."""
    if (ready := f"{_VECTORS_OF}{name}") in frame.columns:
        return np.stack(frame[ready].tolist())
    if model.kind == "text":
        from albl.tables.features import texts_of

        return embed(model, texts_of(frame[name]).tolist(), keeps=keeps)
    paths = [None if pd.isna(cell) or cell == "" else Path(cell) for cell in frame[name]]
    return embed(model, paths, keeps=keeps)


def with_vectors(frame: pd.DataFrame, vectors: Mapping[Any, NDArray[np.float16]]) -> pd.DataFrame:
    """Return the frame with these vectors of its columns, which are then not embedded again."""
    ready = {f"{_VECTORS_OF}{name}": as_cells(rows, frame.index) for name, rows in vectors.items()}
    return frame.assign(**ready)


def without_vectors(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.loc[:, [not str(name).startswith(_VECTORS_OF) for name in frame.columns]]


def _sample(cells: pd.Series) -> list[Any]:
    filled = cells.dropna()
    return list(filled.iloc[:: max(1, len(filled) // _SAMPLE)])
