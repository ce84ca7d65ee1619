"""The one reader: find the header and the rows among a file's lines."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from albl.tables.formats import read_grid
from albl.tables.limits import MAX_TITLE_LINES
from albl.tables.messages import listing, quoted
from albl.tables.options import UNGUIDED, Reading
from albl.tables.spelling import fold, holds
from albl.tables.table import Line, Table
from albl.tables.values import MISSING, is_number

_SAMPLE = 200
_shape = partial(re.compile(r"\d").sub, "0")
_composed = partial(unicodedata.normalize, "NFC")
_VALUE = re.compile(r"[^\w{]{0,3}\d[\d\W]*(T\d\S*|[AP]M)?")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|gesamt:?", re.IGNORECASE)


def read_table(
    path: str | os.PathLike[str], expect: Sequence[str] = (), reading: Reading = UNGUIDED
) -> Table:
    """Read a file as text cells. The names in `expect` help to tell its header from titles."""
    grid = read_grid(path := Path(path), expect, reading)
    table = Table(path.name, pd.DataFrame(), grid.delimiter, grid.notes, 1, reading, grid.aside)
    table.header_given = grid.named or reading.header_row is not None
    head, lines = grid.lines[: grid.named], grid.lines[grid.named :]
    first = 0 if grid.named else reading.header_row or 0
    lines = [(n, c) for n, c in lines if n >= first and not any(n in s for s in reading.skip_rows)]
    if not (lines := head + lines):
        raise ValueError(f"{path.name} is empty")
    if reading.header_row == 0 and not grid.named:
        lines.insert(0, (1, [f"column {n + 1}" for n in range(max(len(c) for _, c in lines))]))
    start = 0 if table.header_given else _header_position(lines, expect)
    (table.header_line, header), body = lines[start], lines[start + 1 :]
    if not body:
        raise table.error(table.header_line, "there are no rows below the header")
    if not table.header_given:
        _check_header(table, lines[:start], header, [c for _, c in body[:_SAMPLE]], expect)
        word, *rest = filter(None, body[-1][1])
        if _TOTAL.fullmatch(word) and rest and all(map(is_number, rest)):
            raise table.line_error(body[-1][0], f"{word!r} looks like a line of totals")
    if unsaved := [header[position] for position in sorted(grid.unsaved) if position < len(header)]:
        table.notes.append(
            f"the formulas in {listing(unsaved)} have no saved values, and count as empty; "
            "open the workbook in a spreadsheet program and save it"
        )
    table.cells = _cells(table, header, body, ragged=grid.named or not grid.delimiter)
    table.cells.columns = _distinct(table, list(table.cells.columns), expect)
    return table


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _header_position(lines: list[Line], expect: Sequence[str]) -> int:
    top = list(enumerate(cells for _, cells in lines[: MAX_TITLE_LINES + 1]))
    counts = Counter(_filled(cells) for _, cells in lines[:_SAMPLE])
    usual = max(counts, key=lambda filled: (counts[filled], filled))
    named = [position for position, cells in top if holds(cells, expect) and _filled(cells) > 1]
    # pandas and R leave the first column, their index, without a name.
    full = [position for position, c in top if _filled(c) + (not c[0] and all(c[1:])) >= usual]
    return [*named, *full, 0][0]


def _check_header(
    table: Table, above: list[Line], header: list[str], rows: list[list[str]], expect: Sequence[str]
) -> None:
    """Refuse a header that may be a row, or that has a rival above it."""
    line = table.header_line
    for rival, cells in above:
        if _filled(cells) > max(2, (_filled(header) + 1) // 2):
            raise table.error(
                rival,
                "this looks like the header, but it names fewer columns than the rows have; "
                f"name every column, or pass --header-row {line} if the names are there",
            )
    if above:
        title = quoted(next(filter(None, above[0][1])))
        table.notes.append(
            f"the header is line {line}; left out what stands above it, from {title}"
        )
    if holds(header, expect):
        return
    columns = {name: [r[i] for r in rows if i < len(r)] for i, name in enumerate(header) if name}
    values = [name for name, column in columns.items() if _has_digits_like(name, column)]
    recurring = [name for name, column in columns.items() if column.count(name) > 1]
    if len(above) == 1 and above[0][0] + 1 == line and table.delimiter:
        name, *rest = above[0][1]  # One column of texts, whose commas made its name a title?
        if not rest and " " not in name and (recurring or max(len(c.split()) for c in header) > 2):
            raise table.error(
                line - 1,
                f"if {quoted(name)} is the header, quote the texts that hold {table.delimiter!r} "
                f"or pass --delimiter none; if it is a title, pass --header-row {line}",
            )
    if 2 * len({*values, *recurring}) >= len(columns) and not _are_numbered_names(values):
        raise table.error(
            line,
            "these look like values; pass --header-row 0 if no line names the columns, "
            f"or --header-row {line} if this one does",
        )


def check_one_header(table: Table) -> None:
    """Refuse units or more names below the header: lines with no value where later ones have."""
    top = table.cells.iloc[:50]
    count, filled = min(3, len(top) // 2), top.map(lambda text: text.lower() not in MISSING)
    values = top.map(lambda text: bool(_VALUE.fullmatch(text)))
    typed = values.iloc[count:].sum() > 9 * (filled & ~values).iloc[count:].sum()
    words, unnamed = (filled & typed).sum(axis=1), top.iloc[:, 0] == ""
    gaps = unnamed & ((typed & values.iloc[count:].all()).sum() > 1)
    names = top.apply(lambda cells: cells.map(fold) == fold(cells.name)).sum(axis=1)
    names += top.map(lambda text: text.startswith('{"ImportId"')).sum(axis=1)  # From Qualtrics.
    recurs = top.apply(lambda cells: cells.duplicated(keep=False)) & filled
    odd = ~(values & typed | recurs).any(axis=1) & (words + gaps + names > 0)
    lines = top.index[odd.cummin()]
    signs = words + names + gaps + unnamed  # One stray word alone is no more than that.
    if not table.header_given and len(lines) <= count and signs[lines].sum() > 1:
        cell = quoted(next(filter(None, [*top.loc[lines[0], typed], *top.loc[lines[0]]])))
        named = "lines " + " and ".join(map(str, lines)) if len(lines) > 1 else "the line"
        raise table.error(
            lines[0],
            f"{cell} looks like a unit or a second header; to leave {named} out, pass "
            f"--skip-rows {','.join(map(str, lines))}, or else --header-row {table.header_line}",
        )


def _has_digits_like(name: str, column: list[str]) -> bool:
    """Tell whether a name is a number, or is shaped like the Q0001 or 2024-01-31 below it."""
    alike = sum(_shape(cell) == _shape(name) for cell in column)
    return is_number(name) or ("00" in _shape(name) and 2 * alike > len(column))


def _are_numbered_names(names: list[str]) -> bool:
    """Tell years, positions and wavelengths from values."""
    numbers = pd.to_numeric(pd.Series(names, dtype=object), errors="coerce")
    steps = numbers.diff().iloc[1:]
    return bool(
        numbers.between(1900, 2100).all()
        or (len(names) > 1 and (steps == 1).all())
        or (len(names) > 4 and (steps > 0).all())
    )


def _cells(table: Table, header: list[str], body: list[Line], *, ragged: bool) -> pd.DataFrame:
    width = max(position for position, name in enumerate(header, 1) if name)
    mark, swallowed = table.delimiter or "", []
    for line, cells in body:
        if any(cells[width:]):
            raise table.line_error(
                line,
                f"{quoted(next(filter(None, cells[width:])))} stands beyond the last column of the "
                f"header (line {table.header_line}); name its column"
                + (f", quote the cell that holds {mark!r}, or check --delimiter" if mark else ""),
            )
        # One field short is a last cell that nobody typed. More is a broken line.
        if not ragged and len(cells) < width - 1:
            count = f"{len(cells)} of the header's {width} fields"
            raise table.line_error(line, f"{count} are here, from {quoted(cells[0])}")
        if width > 1 and cells[:width] == header[:width]:
            raise table.line_error(line, "the header is repeated here")
        # Two stray quotes make one valid cell of all the rows between them.
        parts = re.split("\r\n?|\n", mark.join(cells)) if mark and width > 1 else []
        if parts[1:] and all(part.count(mark) == len(header) - 1 for part in parts):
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
