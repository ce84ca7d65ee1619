"""The one reader: turn a file's lines into a table, and lose or merge none of them."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from albl._messages import listing, quoted
from albl.tables.body import check_no_broken_text, check_no_totals
from albl.tables.formats import read_grid
from albl.tables.header import header_position
from albl.tables.options import UNGUIDED, Reading
from albl.tables.spelling import fold, holds
from albl.tables.table import Line, Table

_composed = partial(unicodedata.normalize, "NFC")
_DELIMITER_HINT = "pass --delimiter (none, if each line is one text)"


def read_table(
    path: str | os.PathLike[str], expect: Sequence[str] = (), reading: Reading = UNGUIDED
) -> Table:
    """Read a file as text cells. The names in `expect` help to tell its header from titles."""
    grid = read_grid(path := Path(path), expect, reading)
    table = Table(path.name, pd.DataFrame(), grid.delimiter, grid.notes, 1, reading, grid.aside)
    table.header_given = grid.named or reading.header_row is not None
    table.records = grid.records
    head, lines = grid.lines[: grid.named], grid.lines[grid.named :]
    first = 0 if grid.named else reading.header_row or 0
    lines = [(n, c) for n, c in lines if n >= first and not any(n in s for s in reading.skip_rows)]
    if not (lines := head + lines):
        raise ValueError(f"{path.name} is empty")
    if reading.header_row == 0 and not grid.named:
        lines.insert(0, (1, [f"column {n + 1}" for n in range(max(len(c) for _, c in lines))]))
    start = 0 if table.header_given else header_position(table, lines, expect)
    (table.header_line, header), body = lines[start], lines[start + 1 :]
    if not body:
        raise table.error(table.header_line, "there are no rows below the header")
    if not table.header_given:
        check_no_totals(table, body)
        check_no_broken_text(table, body)
    if unsaved := [header[position] for position in sorted(grid.unsaved) if position < len(header)]:
        table.notes.append(
            f"the formulas in {listing(unsaved)} have no saved values, and count as empty; "
            "open the workbook in a spreadsheet program and save it"
        )
    table.cells = _cells(table, header, body, ragged=grid.named or not grid.delimiter)
    table.cells.columns = _distinct(table, list(table.cells.columns), expect)
    shown = {header[at].strip() for at in grid.shown_as_percent if at < len(header)}
    table.shown_as_percent = [name for name in table.cells.columns if name in shown]
    return table


def _cells(table: Table, header: list[str], body: list[Line], *, ragged: bool) -> pd.DataFrame:
    width = max(position for position, name in enumerate(header, 1) if name)
    mark, swallowed = table.delimiter or "", []
    for line, cells in body:
        if any(cells[width:]):
            raise table.line_error(
                line,
                f"{quoted(next(filter(None, cells[width:])))} stands beyond the last column of the "
                f"header (line {table.header_line}); name its column"
                + (f", quote the cell that holds {mark!r}, or {_DELIMITER_HINT}" if mark else ""),
            )
        # One field short is a last cell that nobody typed. More is a broken line.
        if not ragged and len(cells) < width - 1:
            count = f"{len(cells)} of the header's {width} fields"
            raise table.line_error(line, f"{count} are here, from {quoted(cells[0])}")
        if width > 1 and cells[:width] == header[:width]:
            raise table.line_error(line, "the header is repeated here")
        # Two stray quotes make one valid cell of all the rows between them.
        parts = re.split("\r{0,2}\n|\r", mark.join(cells)) if mark else []
        if parts[1:] and all(part.count(mark) >= len(header) - 1 for part in parts if part):
            swallowed.append(f"lines {line} to {line + len(parts) - 1}")
        cells[:] = [*map(_composed, cells[:width]), *[""] * (width - len(cells))]
    if swallowed:
        table.notes.append(
            f"{', '.join(swallowed[:5])} were read as one row, though each looks like a row; "
            "if quotation marks are part of the text, pass --quote none"
        )
    frame = pd.DataFrame([cells for _, cells in body], [line for line, _ in body], dtype=object)
    frame = frame[[c for c in range(width) if header[c] or (frame[c] != "").any()]]
    return frame.rename(columns=lambda c: _composed(header[c]) or f"unnamed {c + 1}")


def _distinct(table: Table, names: list[str], expect: Sequence[str]) -> list[str]:
    """Number the repeats of a name, unless the command could not know which one it needs."""
    taken, seen = set(map(fold, names)), Counter[str]()
    for position, name in enumerate(names):
        seen[fold(name)] += 1
        if (count := seen[fold(name)]) > 1:
            while fold(new := f"{name}_{count}") in taken:
                count += 1
            if holds(expect, [name]) and not holds(expect, [new]):
                raise table.error(table.header_line, f"several columns are called {quoted(name)}")
            taken.add(fold(new))
            names[position] = new
            table.notes.append(f"another column is also called {quoted(name)}; it is now {new!r}")
    return names
