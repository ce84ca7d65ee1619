"""Tables whose cells name image files, and folders of images as such tables."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from albl._embedding.pictures import UnreadablePicture, files_within, has_image_suffix
from albl._messages import listing, printable
from albl.tables.table import Table

FILE = "file"

_MOST_LISTED = 200
_SAMPLE = 100


def folder_table(folder: Path, column: str = FILE) -> Table:
    """Return a table with the path of each file within a folder."""
    names = files_within(folder)
    if not names:
        raise ValueError(f"the folder {str(folder)!r} holds no image")
    cells = pd.DataFrame({column: names}, range(1, len(names) + 1), dtype=object)
    return Table(folder.resolve().name, cells)


def located(cells: pd.Series, source: Path) -> pd.Series:
    """Return the Path that each cell names, or None.

    `source` is the folder or the table. A table's paths start from its own folder, unless more
    of them are found from the current one.
    """
    if source.is_dir():
        return pd.Series([source / text for text in cells], cells.index, object)
    texts = [text.replace("\\", "/") for text in cells]  # As Windows writes them.
    sample = texts[:: max(1, len(texts) // _SAMPLE)]
    start = max(
        (source.parent, Path()), key=lambda at: sum(os.path.isfile(at / text) for text in sample)
    )
    paths = [start / os.path.expanduser(text) if text else None for text in texts]
    return pd.Series(paths, cells.index, object)


def keep_readable(
    table: Table, names: Sequence[str], source: Path, read: Callable[[Path], object]
) -> pd.DataFrame:
    """Take the rows whose images `read` refuses out of the table, and list them.

    Return the Paths in these columns of the rows that stay.
    """
    paths = pd.DataFrame(
        {name: located(table.cells[name], source) for name in names}, table.cells.index
    )
    faults: dict[Path, str] = {}
    distinct = dict.fromkeys(filter(None, paths.to_numpy().ravel()))
    for path in tqdm(distinct, desc="reading", unit=" images", delay=1):
        try:
            if source.is_dir() and not _is_unicode(str(path.relative_to(source))):
                raise UnreadablePicture(path, "its name is not in Unicode")
            read(path)
        except UnreadablePicture as error:
            faults[path] = error.reason
    if faults and len(faults) == len(distinct):
        path = max(faults, key=lambda path: has_image_suffix(path.name))
        raise ValueError(f"{table.name} has no readable image; {str(path)!r}: {faults[path]}")
    for name, empty in paths.isna().sum().items():
        if empty:
            table.notes.append(f"column {name!r} names no image in {empty:,} of its rows")
    _list(faults, is_folder=source.is_dir())
    stays = ~paths.isin(list(faults)).any(axis=1)
    table.cells = table.cells[stays].copy()
    return paths[stays]


def _is_unicode(name: str) -> bool:
    return name.encode(errors="replace").decode() == name


def _list(faults: dict[Path, str], is_folder: bool) -> None:
    others = {path for path in faults if is_folder and not has_image_suffix(path.name)}
    lines = [f"left out {str(path)!r}: {faults[path]}" for path in faults if path not in others]
    if more := lines[_MOST_LISTED:]:
        lines[_MOST_LISTED:] = [f"left out {len(more):,} more images that cannot be read"]
    if others:
        lines.append(f"left out what is no image: {listing(sorted(p.name for p in others))}")
    for line in lines:
        logging.getLogger("albl").warning(printable(f"note: {line}"))
