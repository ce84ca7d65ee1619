"""Find the header among a file's lines, and refuse it where another line may be meant."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

import pandas as pd

from albl._messages import quoted
from albl.tables.limits import MAX_TITLE_LINES
from albl.tables.spelling import fold, holds
from albl.tables.table import Line, Table
from albl.tables.values import MISSING, is_number

_SAMPLE = 200
_MOST_FURTHER_HEADERS = 3
_ENOUGH_ROWS = 8  # Among fewer, any row may be the only one with some word or length.
_VALUE = re.compile(r"[^\w{]{0,3}\d[\d\W]*(T\d\S*|[AP]M)?")
_QUALTRICS = '{"ImportId"'
_USUAL_NAMES = {"id", "text", "label", "class", "category", "name", "title", "message", "comment"}
_shape = partial(re.compile(r"\d").sub, "0")


def header_position(table: Table, lines: list[Line], expect: Sequence[str]) -> int:
    """Return the place of the first line that has the expected names, or else is full."""
    top = list(enumerate(cells for _, cells in lines[: MAX_TITLE_LINES + 1]))
    counts = Counter(_filled(cells) for _, cells in lines[:_SAMPLE])
    usual = max(counts, key=lambda filled: (counts[filled], filled))
    named = [position for position, cells in top if holds(cells, expect) and _filled(cells) > 1]
    # pandas and R leave the first column, their index, without a name.
    full = [position for position, c in top if _filled(c) + (not c[0] and all(c[1:])) >= usual]
    position = [*named, *full, 0][0]
    above, (header, *body) = lines[:position], lines[position : position + _SAMPLE + 1]
    if body:
        _check_titles(table, above, header)
        if not holds(header[1], expect):
            _check_not_a_row(table, above, header, [cells for _, cells in body])
    return position


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _check_titles(table: Table, above: list[Line], header: Line) -> None:
    line, names = header
    for rival, cells in above:
        if _filled(cells) > max(2, (_filled(names) + 1) // 2):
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


def _check_not_a_row(table: Table, above: list[Line], header: Line, rows: list[list[str]]) -> None:
    line, names = header
    columns = {name: [r[i] for r in rows if i < len(r)] for i, name in enumerate(names) if name}
    values = [name for name, column in columns.items() if _has_digits_like(name, column)]
    recurring = [name for name, column in columns.items() if column.count(name) > 1]
    is_wordy = max(len(name.split()) for name in names) > 2
    # A column may be named after one of its classes, but hardly two, or one beside a sentence.
    classes = [name for name in recurring if set(columns[name]) - {"", name}]
    is_row = len(classes) + is_wordy > 1 or not _are_numbered_names(values)
    is_row &= 2 * len({*values, *recurring}) >= len(columns)
    may_be_row = is_wordy and not any(_is_name_for(*column) for column in columns.items())
    if above and above[-1][0] + 1 == line and table.delimiter:
        name, *rest = filter(None, above[-1][1])
        is_one_word = not rest and " " not in name and (recurring or is_wordy)
        if is_row or may_be_row or is_one_word or (not rest and fold(name) in _USUAL_NAMES):
            raise table.error(
                line - 1,
                f"if {quoted(name)} begins the header, the rows have more fields: name every "
                f"column, quote the texts that hold {table.delimiter!r}, or pass --delimiter "
                f"(none, if each line is one text); if it is a title, pass --header-row {line}",
            )
    if is_row:
        raise table.error(
            line,
            "these look like values; pass --header-row 0 if no line names the columns, "
            f"or --header-row {line} if this one does",
        )
    if may_be_row:
        table.notes.append(
            f"took {quoted(max(names, key=len))} for the name of a column; if it is a title, pass "
            "--header-row with the line of the names, or with 0 if it is a row"
        )


def _is_name_for(name: str, column: list[str]) -> bool:
    below = [text for text in column if text.lower() not in MISSING]
    is_unlike = _stands_out(name, below) or (_are_values(below) and not _VALUE.fullmatch(name))
    return fold(name) in _USUAL_NAMES or (is_unlike and name not in below)


def _are_values(cells: list[str]) -> bool:
    return sum(bool(_VALUE.fullmatch(text)) for text in cells) > 0.9 * len(cells)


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


def check_one_header(table: Table) -> None:
    """Refuse first rows that show two signs of being units or names. One sign gets a note."""
    count = 0 if table.header_given else min(_MOST_FURTHER_HEADERS, len(table.cells) // 2)
    signs: dict[int, list[str]] = {}
    for line in table.cells.index[:count]:
        if not (found := _signs_of_a_header(table.cells, line, count)):
            break
        signs[line] = found
    if not signs:
        return
    first, lines = min(signs), list(map(str, signs))
    cell = next(filter(None, [*signs[first], *table.cells.loc[first]]), "")
    named = "lines " + " and ".join(lines) if len(lines) > 1 else "the line"
    message = (
        f"{quoted(cell)} looks like a unit or a second header; to leave {named} out, pass "
        f"--skip-rows {','.join(lines)}, or else --header-row {first} if it names the columns, "
        f"or --header-row {table.header_line} if it is a row"
    )
    if max(map(len, signs.values())) > 1:
        raise table.error(first, message)
    if any(signs[first]):  # An empty cell alone is no news.
        table.notes.append(f"line {first} was read as a row, but {message}")


def _signs_of_a_header(cells: pd.DataFrame, line: int, suspects: int) -> list[str]:
    """Return a cell for each way in which the line is unlike those below the suspects.

    There is no sign if any of its cells is like a row's.
    """
    signs, unnamed = [], not cells.at[line, cells.columns[0]].strip("-")
    for name, column in cells.items():
        sample = column.iloc[suspects :: 1 + len(column) // _SAMPLE]
        cell, below = column[line], [text for text in sample if text.lower() not in MISSING]
        holds_values = _are_values(below)
        if cell.lower() in MISSING:  # Such a header leaves cells empty that the rows all fill.
            is_needed = holds_values or name == cells.columns[0]
            if unnamed and is_needed and len(below) == len(sample):
                signs.append("")
            continue
        if (holds_values and _VALUE.fullmatch(cell)) or (column == cell).sum() > 1:
            return []
        if holds_values or _stands_out(cell, below):
            signs.append(cell)
        if fold(cell) in {fold(str(name)), *_USUAL_NAMES} or cell.startswith(_QUALTRICS):
            signs.append(cell)
    return signs


def _stands_out(cell: str, below: list[str]) -> bool:
    """Tell a new word among a few classes, one word among sentences, or a word among codes."""
    return len(below) >= _ENOUGH_ROWS and (
        min(Counter(below).values()) > 2
        or (" " not in cell and all(text.count(" ") > 1 for text in below))
        or ("0" not in _shape(cell) and all("0" in _shape(text) for text in below))
    )
