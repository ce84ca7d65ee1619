"""The one reader: find the header and the rows among a file's lines."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from albl.tables.formats import Line, read_grid
from albl.tables.limits import MAX_TITLE_LINES
from albl.tables.messages import quoted
from albl.tables.options import UNGUIDED, Reading
from albl.tables.spelling import fold
from albl.tables.table import Table
from albl.tables.values import is_number

_SAMPLE = 200
_DIGIT = re.compile(r"\d")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|gesamt:?", re.IGNORECASE)


def read_table(
    path: str | os.PathLike[str], expect: Sequence[str] = (), reading: Reading = UNGUIDED
) -> Table:
    """Read a CSV, TSV, xlsx or Parquet file as text cells.

    Parameters
    ----------
    path
        The file.
    expect
        Names that the header should hold. They help to tell it from lines above it.
    """
    path = Path(path)
    grid = read_grid(path, expect)
    table = Table(path.name, pd.DataFrame(), grid.delimiter, grid.notes, reading=reading)
    if not grid.lines:
        raise ValueError(f"{path.name} is empty")
    start = _header_position(grid.lines, expect)
    (table.header_line, header), body = grid.lines[start], grid.lines[start + 1 :]
    if not body:
        raise table.error(table.header_line, "there are no rows below the header")
    _check_title(table, grid.lines[:start], header)
    if not grid.named:
        if not _holds(header, expect):
            _check_not_values(table, header, body)
            _check_not_sentence(table, grid.lines[:start], header)
        _check_total(table, body[-1])
    _note_swallowed_lines(table, header, body)
    table.cells = _cells(table, header, body)
    return table


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _holds(cells: list[str], names: Sequence[str]) -> bool:
    return bool(names) and set(map(fold, names)) <= set(map(fold, cells))


def _header_position(lines: list[Line], expect: Sequence[str]) -> int:
    top = [cells for _, cells in lines[: MAX_TITLE_LINES + 1]]
    for position, cells in enumerate(top):
        if _holds(cells, expect) and _filled(cells) > 1:
            return position
    counts = Counter(_filled(cells) for _, cells in lines[:_SAMPLE])
    usual = max(counts, key=lambda filled: (counts[filled], filled))
    for position, cells in enumerate(top):
        # pandas and R leave the first column, their index, without a name.
        unnamed_index = not cells[0] and all(cells[1:])
        if _filled(cells) + unnamed_index >= usual:
            return position
    return 0


def _check_title(table: Table, above: list[Line], header: list[str]) -> None:
    for line, cells in above:
        if _filled(cells) > max(2, (_filled(header) + 1) // 2):
            raise table.error(
                line,
                "this looks like the header, but it names fewer columns than the rows have; "
                "name every column, or delete the line",
            )
    if above:
        table.notes.append(
            f"the header is line {table.header_line}; left out what stands above it, "
            f"from {quoted(next(filter(None, above[0][1])))}"
        )


def _check_not_values(table: Table, header: list[str], body: list[Line]) -> None:
    """Refuse a header that is really the first row."""
    rows = [cells for _, cells in body[:_SAMPLE]]
    columns = {
        name: [cells[position] for cells in rows if position < len(cells)]
        for position, name in enumerate(header)
        if name
    }
    values = [name for name, column in columns.items() if _has_digits_like(name, column)]
    recurring = [name for name, column in columns.items() if column.count(name) > 1]
    if 2 * len({*values, *recurring}) >= len(columns) and not _are_numbered_names(values):
        raise table.error(
            table.header_line, "these look like values; add a line that names every column"
        )


def _check_not_sentence(table: Table, above: list[Line], header: list[str]) -> None:
    """Refuse one column of texts whose unquoted commas made its name look like a title."""
    if len(above) == 1 and above[0][0] + 1 == table.header_line and table.delimiter:
        name, *rest = above[0][1]
        if not rest and " " not in name and max(len(cell.split()) for cell in header) > 2:
            raise table.error(
                above[0][0],
                f"if {quoted(name)} is the header, quote the texts that hold "
                f"{table.delimiter!r}; if it is a title, delete it",
            )


def _note_swallowed_lines(table: Table, header: list[str], body: list[Line]) -> None:
    """Two stray quotes make one valid cell of all the rows between them."""
    if not table.delimiter or len(header) < 2:
        return
    for line, cells in body:
        parts = table.delimiter.join(cells).splitlines()
        if len(parts) > 1 and all(p.count(table.delimiter) == len(header) - 1 for p in parts):
            table.notes.append(
                f"lines {line} to {line + len(parts) - 1} were read as one row, though each "
                "looks like a row; check them for stray quotes"
            )
            return


def _has_digits_like(name: str, column: list[str]) -> bool:
    """Tell whether a name is a number, or is shaped like the Q0001 or 2024-01-31 below it."""
    shape = _DIGIT.sub("0", name)
    alike = sum(_DIGIT.sub("0", cell) == shape for cell in column)
    return is_number(name) or ("00" in shape and 2 * alike > len(column))


def _are_numbered_names(names: list[str]) -> bool:
    """Tell years, positions and wavelengths from values."""
    numbers = pd.to_numeric(pd.Series(names, dtype=object), errors="coerce")
    steps = numbers.diff().iloc[1:]
    return bool(
        numbers.between(1900, 2100).all()
        or (len(names) > 1 and (steps == 1).all())
        or (len(names) > 4 and (steps > 0).all())
    )


def _check_names(table: Table, names: list[str]) -> None:
    for key, count in Counter(map(fold, names)).items():
        if count > 1:
            name = next(name for name in names if fold(name) == key)
            raise table.error(
                table.header_line,
                f"{count} columns are called {quoted(name)}; "
                "the header must be one line with a different name for each column",
            )


def _check_total(table: Table, last: Line) -> None:
    first, *rest = filter(None, last[1])
    if _TOTAL.fullmatch(first) and rest and all(map(is_number, rest)):
        raise table.error(last[0], f"{first!r} looks like a line of totals; delete it")


def _cells(table: Table, header: list[str], body: list[Line]) -> pd.DataFrame:
    named = [position for position, name in enumerate(header) if name]
    width = named[-1] + 1
    for line, cells in body:
        if any(cells[width:]):
            hint = f", or quote the cell that holds {table.delimiter!r}" if table.delimiter else ""
            raise table.error(
                line,
                f"{quoted(next(filter(None, cells[width:])))} stands beyond the last column "
                f"of the header (line {table.header_line}); name its column{hint}",
            )
        # One field short is a last cell that nobody typed. More is a broken line.
        if table.delimiter and len(cells) < width - 1:
            raise table.error(
                line,
                f"{len(cells)} of the header's {width} fields are here, from {quoted(cells[0])}; "
                "complete or delete the line",
            )
        cells[:] = [_composed(cell) for cell in cells[:width]] + [""] * (width - len(cells))
    frame = pd.DataFrame([cells for _, cells in body], [line for line, _ in body], dtype=object)
    frame = frame[[c for c in range(width) if header[c] or (frame[c] != "").any()]]
    frame.columns = [_composed(header[c]) or f"unnamed {c + 1}" for c in frame.columns]
    _check_names(table, list(frame.columns))
    _check_repeated_header(table, frame)
    return frame


def _check_repeated_header(table: Table, frame: pd.DataFrame) -> None:
    if frame.shape[1] > 1:
        suspects = frame[frame.iloc[:, 0] == frame.columns[0]]
        repeats = suspects.index[(suspects == list(frame.columns)).all(axis=1)]
        if len(repeats):
            raise table.error(repeats[0], "the header is repeated here; delete the line")


def _composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)
