"""Find the lines of a later table that a project has already."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl._messages import quoted
from albl.labeling.ids import as_number, loose_id
from albl.labeling.records import Lines
from albl.tables.kinds import Column, convert
from albl.tables.table import Table

NEW = -1


def known_rows(
    known: Lines, table: Table, cells: pd.DataFrame, columns: Sequence[Column]
) -> NDArray[np.intp]:
    """Return each line's row, or `NEW`. `columns` are the project's that the table has too."""
    by_id = [column.name for column in columns if column.kind == "id"]
    if by_id:
        places = _by_id(known, table, cells, columns, cells[by_id[0]].tolist())
    else:
        places = _by_cells(known, table, cells, columns)
    return np.where(places == NEW, NEW, known.cells.index[places])


def _meanings(cells: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    """Return the cells in a form that saving them anew does not change."""
    meanings = {}
    for column in columns:
        texts = cells[column.name]
        if column.kind in ("number", "date"):
            meanings[column.name] = convert(texts, column).map("{}".format).to_numpy()
        elif column.kind == "vector":
            meanings[column.name] = list(map(bytes, convert(texts, column)))
        elif column.kind == "text":
            meanings[column.name] = [
                unicodedata.normalize("NFC", " ".join(t.split())) for t in texts
            ]
        elif column.kind != "id":
            meanings[column.name] = [loose_id(text).removesuffix("00:00:00") for text in texts]
    return pd.DataFrame(meanings, range(len(cells)), dtype=object)


def _by_id(
    known: Lines, table: Table, cells: pd.DataFrame, columns: Sequence[Column], ids: list[str]
) -> NDArray[np.intp]:
    """Refuse a line that gives a known id other cells. It may fill a gap that is no feature."""
    exact = {name: place for place, name in enumerate(known.ids)}
    alike = {as_number(name): place for name, place in exact.items()}  # A spreadsheet drops zeros.
    places = np.array([exact.get(name, alike.get(as_number(name), NEW)) for name in ids])
    matched = np.flatnonzero(places != NEW)
    stored = known.cells.iloc[places[matched]]
    differ = _meanings(stored, columns) != _meanings(cells.iloc[matched], columns)
    for name in (column.name for column in columns if column.kind == "unused"):
        differ[name] &= stored[name].to_numpy() != ""
    for at in np.flatnonzero(differ.any(axis=1)):
        position, name = matched[at], differ.iloc[at].idxmax()
        if ids[position] in exact:
            there, here = _differing(stored[name].iloc[at], cells[name].iloc[position])
            raise table.error(
                cells.index[position],
                f"the project has the id {quoted(ids[position])} with other cells: {name!r} is "
                f"{there} there, and {here} here; give the row a new id, or delete the line",
            )
        places[position] = NEW
    return places


def _differing(first: str, second: str) -> list[str]:
    """Quote long texts from shortly before they part."""
    start = next(at for at, (a, b) in enumerate(zip_longest(first, second)) if a != b) - 20
    return [quoted(f"...{text[start:]}" if start > 20 else text) for text in (first, second)]


def _by_cells(
    known: Lines, table: Table, cells: pd.DataFrame, columns: Sequence[Column]
) -> NDArray[np.intp]:
    """Without ids, equal lines are known only in a file that repeats or extends the project."""
    before, now = (_meanings(part, columns) for part in (known.cells, cells))
    if table.records and any(known.texts):  # A record holds more than its cells show.
        before, now = pd.DataFrame(known.texts), pd.DataFrame(map(table.records.get, cells.index))
    unmatched, places = defaultdict(list), np.full(len(cells), NEW)
    for place, line in reversed(list(enumerate(map(tuple, before.to_numpy())))):
        unmatched[line].append(place)
    for position, line in enumerate(map(tuple, now.to_numpy())):
        if line and unmatched[line]:
            places[position] = unmatched[line].pop()
    if (places == NEW).any() and any(unmatched.values()) and (equal := np.sum(places != NEW)):
        if not table.records:
            table.notes.append(
                f"{equal:,} of its rows have the cells of known ones; "
                "without ids, they count as new"
            )
        places[:] = NEW
    return places
