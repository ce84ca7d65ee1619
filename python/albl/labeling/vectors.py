"""Features that the user computed, such as embeddings."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albl.labeling.project import Project
from albl.tables.table import Table

MAX_VECTOR_BYTES = 4_000_000_000


def read_vectors(path: Path, table: Table) -> NDArray[Any]:
    """Read a .npy file that holds one row of numbers for each row of `table`."""
    if not path.is_file():
        raise ValueError(f"--features: there is no file {str(path)!r}")
    try:
        vectors: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
    except ValueError:
        raise ValueError(
            f"{path.name} is not a .npy file of numbers, as numpy.save writes"
        ) from None
    if vectors.dtype.kind not in "biuf" or vectors.ndim != 2 or not vectors.shape[1]:
        raise ValueError(
            f"{path.name} must hold a two-dimensional array of numbers, "
            f"not {vectors.dtype} of shape {vectors.shape}"
        )
    if len(vectors) != len(table.cells):
        raise ValueError(
            f"{path.name} has {len(vectors):,} rows, but {table.name} has {len(table.cells):,}"
        )
    if vectors.nbytes > MAX_VECTOR_BYTES:
        raise ValueError(f"{path.name} is too large: the limit is {MAX_VECTOR_BYTES // 10**9} GB")
    finite = np.isfinite(vectors).all(axis=1)
    if not finite.all():
        raise ValueError(f"{path.name}, row {np.argmin(finite)}: there is a NaN or an infinity")
    return vectors


def read_new_vectors(project: Project, path: Path | None, table: Table) -> NDArray[Any] | None:
    """Read the features of a later table, which needs them if and only if the project has some."""
    name = project.path.name
    if path is None:
        if project.settings.own_features:
            raise ValueError(f"{name} was made with --features; pass those of the new rows too")
        return None
    if not project.settings.own_features:
        raise ValueError(f"{name} was made without --features, so it predicts from the columns")
    vectors, width = read_vectors(path, table), project.store.features(parts=1).shape[1]
    if vectors.shape[1] != width:
        raise ValueError(f"{path.name} has {vectors.shape[1]} features, but {name} has {width}")
    return vectors
