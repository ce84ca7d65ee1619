"""Settle how a file writes its numbers and dates, or refuse to guess."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from albl._messages import quoted
from albl.tables.dates import DAY_FIRST, DOTTED, MONTH_FIRST, SHORT_YEAR_FIRST
from albl.tables.percent import magnitude, other_unit
from albl.tables.table import Table
from albl.tables.values import best_readings, parse, present, styles_for, without_bounds

if TYPE_CHECKING:
    from albl.tables.kinds import Column


def choose_styles(table: Table, columns: Sequence[Column], known: bool) -> list[Column]:
    readings = {c: _readings(table, c, known) for c in columns if c.kind in ("number", "date")}
    # A column such as 1.234 is read like the file's other columns, where those leave no doubt.
    evident = {
        _family(style)
        for column, found in readings.items()
        for style in found
        if len(found) == 1 and (column.kind == "date" or _holds(table, column, "[.,]\\d"))
    }
    settled = {}
    for column, found in readings.items():
        style = _choose_style(table, column, found, evident, known)
        if len(lines := found[style].index[found[style].isna()]):
            cell = quoted(table.cells.at[lines[0], column.name])
            if len(lines) == len(found[style]) > known:
                raise table.error(
                    lines[0], f"column {column.name!r} holds no {column.kind}, but {cell}"
                )
            table.notes.append(
                f"column {column.name!r}: what is not a {column.kind} counts as empty "
                f"({len(lines):,} of its cells, such as {cell} on line {lines[0]})"
            )
        settled[column] = replace(column, style=style, settled=_shows_points(table, column, style))
        if column.kind == "number" and known:
            _check_unit(table, column, found[style])
        elif column.kind == "number":
            if style.endswith("¤%") and _holds(table, column, r"^[^%]*[1-9][^%]*$"):
                table.notes.append(f"column {column.name!r}: 12% counts as 0.12, but 12 as 12")
            settled[column] = replace(settled[column], largest=magnitude(found[style]))
    return [settled.get(column, column) for column in columns]


def numbers_in(table: Table, cells: pd.Series, column: Column, *, alone: bool) -> pd.Series:
    """Read cells that must all be numbers. Unless `alone`, the table's columns may settle doubt."""
    own = replace(table, cells=table.cells.loc[cells.index].assign(**{column.name: cells}))
    if table.delimiter == "," and cells.str.contains(",").any():
        own.delimiter = None  # Too much rests on a label to take 1,250 for English by that alone.
    found = _readings(own, column, known=False)
    if any(reading.isna().any() for reading in found.values()):
        return _in_either_mark(own, cells, next(iter(found)))
    evident = _marks_in(table) if len(found) > 1 and table.delimiter and not alone else set()
    style = _choose_style(own, column, found, evident, known=False)
    if style.endswith("¤%"):
        table.notes.append(f"column {column.name!r}: 12% counts as 0.12")
        return found[style].map(lambda share: float(f"{share:.15g}"))  # 1.1 / 100 is not 0.011.
    return found[style]


def _in_either_mark(table: Table, cells: pd.Series, style: str) -> pd.Series:
    """Read a column in which some people wrote 1.5 and others 1,5."""
    marks = table.reading.decimal or ".,"
    readings = [parse(cells, "number", mark + style[1:]) for mark in marks]
    numbers = readings[0].fillna(readings[-1])
    for is_bad, cause in (
        (numbers.isna(), "is not a number"),
        (numbers != readings[-1].fillna(numbers), "is ambiguous: others use both decimal marks"),
    ):
        if is_bad.any():
            line = cells.index[is_bad][0]
            raise table.error(line, f"{quoted(cells[line])} in column {cells.name!r} {cause}")
    return numbers


def _marks_in(table: Table) -> set[str]:
    """Return the decimal marks of the columns that can be read in only one way."""
    marks: set[str] = set()
    for _, cells in table.cells.items():
        found = best_readings(present(cells[:2_000]), "number", ".,")
        if len(found) == 1 and cells.str.contains(r"[.,]\d").any():
            marks.update(mark for mark, numbers in found.items() if numbers.notna().mean() > 0.9)
    return marks


def _check_unit(table: Table, column: Column, numbers: pd.Series) -> None:
    cells = table.cells[column.name][numbers.index]
    is_fraction = column.name in table.shown_as_percent and column.style.endswith("¤%")
    if not is_fraction and (odd := other_unit(cells, numbers, column.style, column.largest or 1)):
        at, cause = odd
        cell = quoted(table.cells.at[cells.index[at], column.name])
        raise table.error(cells.index[at], f"{cell} in column {column.name!r} {cause}")


def _shows_points(table: Table, column: Column, style: str) -> bool:
    """Tell whether a later file's points can be read as this one's, without a flag."""
    if column.kind == "date":
        return any(map(DOTTED.match, table.cells[column.name].unique()))
    unusual = (style[0] == "," or table.delimiter == ";") and _holds(table, column, r"\.\d")
    return unusual or table.reading.decimal is not None


def _holds(table: Table, column: Column, pattern: str) -> bool:
    return any(map(re.compile(pattern).search, table.cells[column.name].unique()))


def _family(style: str) -> str:
    """Return a style's decimal mark, or its order of day and month."""
    return {"%d": DAY_FIRST, "%m": MONTH_FIRST}.get(style[:2], style.partition("¤")[0])


def _readings(table: Table, column: Column, known: bool) -> dict[str, pd.Series]:
    cells, flags = present(table.cells[column.name]), table.reading
    if column.kind == "date" and flags.yearfirst:
        return best_readings(cells, "date", [SHORT_YEAR_FIRST])
    if column.bounds and len(bounds := cells[cells != (cells := without_bounds(cells))]):
        table.notes.append(
            f"column {column.name!r}: a value such as {quoted(bounds.iloc[0])} counts as its bound"
        )
    styles = [column.style] * known + styles_for(cells, column.kind, column.style)
    ruled_out = {".": ",", ",": ".", True: MONTH_FIRST, False: DAY_FIRST}
    others = [ruled_out.get(flag) for flag in (flags.decimal, flags.dayfirst) if flag is not None]
    others += [SHORT_YEAR_FIRST] * (flags.dayfirst is not None)
    return best_readings(cells, column.kind, [s for s in styles if _family(s) not in others])


def _choose_style(
    table: Table, column: Column, found: dict[str, pd.Series], evident: set[str], known: bool
) -> str:
    styles = {_family(style): style for style in reversed(found)}
    if len(shown := evident & set(styles) if len(styles) > 1 else set(styles)) == 1:
        return styles[shown.pop()]
    first, second = list(found.values())[:2]
    line = first.index[first.ne(second) & (first.notna() | second.notna())][0]
    cell, semicolons = table.cells.at[line, column.name], table.delimiter == ";"
    is_dotted = column.kind == "date" and bool(DOTTED.match(cell))
    if known and column.style in found:
        # A decimal comma is known from evidence; a decimal point may have been only the default.
        comma = column.style[0] == "," and ("," in cell or semicolons)
        same_order = "%" in column.style or column.settled == is_dotted
        if same_order if column.kind == "date" else column.settled or comma:
            return column.style
    if DAY_FIRST in styles and is_dotted and SHORT_YEAR_FIRST not in styles:
        return styles[DAY_FIRST]
    # Whoever pads 1.2 to 1.200 would not write 750, so its point may group thousands.
    padded = _holds(table, column, r"\.\d\d0") and _holds(table, column, r"^\D*\d+\D*$")
    plain = table.delimiter == "," or not (semicolons or padded or "," in cell)
    if "." in styles and plain and pd.notna(found[styles["."]][line]):
        return styles["."]
    cause = (
        "the mark could be a decimal or a thousands separator; pass --decimal . or --decimal ,"
        if column.kind == "number"
        else "the year could come first; pass --yearfirst, --dayfirst or --monthfirst"
        if SHORT_YEAR_FIRST in styles
        else "either the day or the month could come first; pass --dayfirst or --monthfirst"
    )
    raise table.error(line, f"{quoted(cell)} in column {column.name!r} is ambiguous: {cause}")
