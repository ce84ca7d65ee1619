"""What a project keeps of its embedded columns: their vectors, and a thumbnail of each image.

With these, it needs neither the pretrained model nor the image files until it meets new rows.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl._embedding.image_tables import folder_table, keep_readable
from albl._embedding.pictures import thumbnail
from albl._embedding.setup import Embedding
from albl._embedding.vectors import digest_of
from albl._messages import listing, quoted
from albl.labeling.project import Project
from albl.labeling.store import Writer
from albl.tables.kinds import Column
from albl.tables.options import Reading
from albl.tables.read import read_table
from albl.tables.table import Table


def embedding_of(project: Project) -> Embedding:
    return Embedding.from_state(project.settings.embedding)


def image_columns(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns if column.kind == "image"]


def stored_vectors(project: Project, size: int) -> dict[str, NDArray[np.float16]]:
    """Return the vectors of the first `size` rows, for each embedded column."""
    models, vectors = embedding_of(project).models, {}
    for name in (column.name for column in project.settings.columns if column.kind in models):
        query = "SELECT vector FROM vectors WHERE name = ? AND row < ? ORDER BY row"
        found = b"".join(vector for (vector,) in project.store.read(query, name, size))
        vectors[name] = np.frombuffer(found, "<f2").reshape(size, -1)
    return vectors


def stored_thumbnail(project: Project, row: int, name: str) -> bytes | None:
    found = project.store.read("SELECT jpeg FROM thumbnails WHERE row = ? AND name = ?", row, name)
    return found[0][0] if found else None


def later_table(project: Project, source: Path, needed: list[str], reading: Reading) -> Table:
    """Read further rows for a project: a table, or a folder if it learns from images alone."""
    if not source.is_dir():
        return read_table(source, needed, reading)
    images = image_columns(project.settings.columns)
    if len(images) != 1 or set(needed) != set(images):
        raise ValueError(
            f"{str(source)!r} is a folder, but {project.path.name} needs a table with the "
            f"columns {listing(needed)}"
        )
    return folder_table(source, images[0])


class _Spooled(NamedTuple):
    digest: bytes
    start: int
    size: int


class NewRows:
    """The thumbnails and vectors of a table's rows, from reading them until they are stored."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool  # All thumbnails together may not fit in memory.
        self._spooled: dict[Path, _Spooled] = {}
        self._paths = pd.DataFrame()
        self._vectors: dict[str, pd.Series] = {}

    def read_images(self, table: Table, names: Sequence[str], source: Path) -> None:
        """Read the images in these columns. Rows with an unreadable one leave the table."""
        found = [table.require(name) for name in names]
        self._paths = keep_readable(table, found, source, self._read).set_axis(names, axis=1)

    @property
    def files(self) -> list[Path]:
        return list(self._spooled)

    def _read(self, path: Path) -> None:
        jpeg = thumbnail(path)
        self._spooled[path] = _Spooled(digest_of(path), self._spool.tell(), len(jpeg))
        self._spool.write(jpeg)

    def embed(self, cells: pd.DataFrame, columns: Sequence[Column], embedding: Embedding) -> None:
        """Embed lines of the table, which are given with the project's columns."""
        if not len(cells):
            return
        rows = cells.assign(**self._paths.loc[cells.index])
        for name, vectors in embedding.vectors(rows, columns).items():
            self._vectors[name] = pd.Series(list(map(bytes, vectors)), cells.index, object)

    def check_known(self, project: Project, lines: pd.Index, table: Table) -> None:
        """Refuse a line that passes for a known row, but whose file is another image."""
        for name, paths in self._paths.loc[lines].items():
            query = "SELECT digest FROM thumbnails WHERE name = ?"
            known = {digest for (digest,) in project.store.read(query, name)}
            for line, path in paths.dropna().items():
                if self._spooled[path].digest not in known:
                    cell = quoted(table.cells.at[line, table.require(str(name))])
                    raise ValueError(
                        f"{project.path.name} has another image called {cell}; rename the new "
                        "file, or put the new files in a subfolder"
                    )

    def write(self, writer: Writer, lines: pd.Index, first_row: int) -> None:
        """Store what belongs to these lines, which become the rows from `first_row` on."""
        for name, vectors in self._vectors.items():
            writer.execute(
                "INSERT INTO vectors VALUES (?, ?, ?)",
                ((name, row, vector) for row, vector in enumerate(vectors.loc[lines], first_row)),
            )
        for name, paths in self._paths.loc[lines].items():
            writer.execute(
                "INSERT INTO thumbnails VALUES (?, ?, ?, ?)",
                ((row, name, *self._stored(p)) for row, p in enumerate(paths, first_row) if p),
            )

    def _stored(self, path: Path) -> tuple[bytes, bytes]:
        digest, start, size = self._spooled[path]
        self._spool.seek(start)
        return digest, self._spool.read(size)


@contextmanager
def new_rows() -> Iterator[NewRows]:
    with tempfile.SpooledTemporaryFile(max_size=1 << 26) as spool:
        yield NewRows(spool)
