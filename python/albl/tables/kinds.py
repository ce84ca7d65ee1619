"""Decide what each column holds, and convert its cells accordingly."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from albl.tables.messages import quoted
from albl.tables.spelling import fold
from albl.tables.table import Table
from albl.tables.values import best_readings, date_styles, parse_numbers, present
from albl.tables.vectors import BadVector, as_cells, as_matrix, vector_width

FEATURE_KINDS = ("number", "date", "category", "text", "vector", "image")
# The key in DataFrame.attrs of the columns that are known to be text.
TEXT_COLUMNS = "albl.text"

_SAMPLE = 2_000
_READABLE_SHARE = 0.7
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row|unnamed:? ?\d+)|.*[a-z]I[dD]")
_CODE = re.compile(r"(?!\d+:\d\d)[A-Za-z_#:./-]*\d[\w#:./-]*", re.ASCII)
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_LEADING_ZERO = re.compile(r"0\d+")


@dataclass(frozen=True)
class Column:
    """How one column is read.

    Attributes
    ----------
    kind
        One of `FEATURE_KINDS`, or "unused".
    style
        The decimal mark of numbers, the format of dates, the length of vectors, or the reason for
        being unused.
    settled
        Whether a flag or the cells themselves showed the style, so that later files can rely on it.
    """

    name: str
    kind: str
    style: str = ""
    settled: bool = False


def guess_column(name: str, cells: pd.Series) -> Column:
    """Choose a kind from text cells. Where two styles fit, take the first."""
    values = present(cells)
    if values.empty:
        return Column(name, "unused", "it has no values")
    if width := vector_width(values):
        return Column(name, "vector", str(width))
    sample = values.iloc[:: max(1, len(values) // _SAMPLE)]
    distinct = values.nunique()
    if distinct == len(values) > 1 and _ID_NAME.fullmatch(name):
        return Column(name, "unused", "it looks like an id")
    if _share(sample, _LEADING_ZERO) < 0.02:
        for kind, styles in (("number", [".", ","]), ("date", date_styles(sample))):
            for style, reading in best_readings(sample, kind, styles).items():
                readable = reading.notna().mean()
                # A few levels, of which one is no number: 0, 1, 2, 3+.
                levels = readable < 0.98 and distinct <= min(20, len(values) / 5)
                if readable >= _READABLE_SHARE and not levels:
                    return Column(name, kind, style)
    words = sample.map(lambda text: len(_WORD.findall(text))).mean()
    if words >= 4:
        return Column(name, "text")
    if distinct <= len(values) / 2:
        return Column(name, "text" if words >= 2.5 and distinct > 100 else "category")
    if _share(sample, _CODE) > 0.9:
        if distinct == len(values) >= 20:
            return Column(name, "unused", "it looks like an id")
        return Column(name, "category")
    few_short_words = distinct <= 20 and words < 2 and sample.str.len().mean() < 20
    return Column(name, "category" if few_short_words else "text")


def _share(cells: pd.Series, pattern: re.Pattern[str]) -> float:
    return sum(pattern.fullmatch(text) is not None for text in cells) / len(cells)


def read_columns(
    table: Table, *, text: Collection[str] = (), exclude: Collection[str] = ()
) -> list[Column]:
    """Choose the kind and style of each column but `exclude`, refusing what is ambiguous."""
    columns = [
        Column(name, "text") if name in text else guess_column(name, table.cells[name])
        for name in table.cells.columns
        if name not in exclude
    ]
    return settle_styles(table, columns, known=False)


def settle_styles(table: Table, columns: Sequence[Column], *, known: bool) -> list[Column]:
    """Find the style in which this file writes each column, and note unreadable cells.

    If `known`, the columns come from an earlier file, and their styles help to settle doubt.
    """
    readings = {}
    for column in columns:
        if column.kind in ("number", "date"):
            cells = present(table.cells[column.name])
            others = [".", ","] if column.kind == "number" else date_styles(cells)
            styles = list(dict.fromkeys([column.style, *others]))
            readings[column.name] = best_readings(cells, column.kind, styles)
    # A column such as 1.234 is read like the file's other columns, where those leave no doubt.
    evident = {
        next(iter(found))
        for name, found in readings.items()
        if len(found) == 1 and _shows_style(table.cells[name], next(iter(found)))
    }
    settled, unreadable = [], {}
    for column in columns:
        if found := readings.get(column.name):
            style = _choose_style(table, column, found, evident, known)
            if known and len(found[style]) > 1 and found[style].isna().all():
                line = found[style].index[0]
                cell = quoted(table.cells.at[line, column.name])
                raise table.error(
                    line, f"column {column.name!r} holds no {column.kind}, but {cell}"
                )
            column = replace(column, style=style)
            unreadable[column] = found[style].index[found[style].isna()]
        settled.append(_checked_vectors(table, column) if column.kind == "vector" else column)
    _report_unreadable(table, unreadable)
    return settled


def _checked_vectors(table: Table, column: Column) -> Column:
    cells = table.cells[column.name]
    width = int(column.style or vector_width(cells) or 1)
    try:
        as_matrix(cells, column.name, width)
    except BadVector as bad:
        raise table.error(cells.index[bad.row], f"column {column.name!r}: {bad.fault}") from None
    return replace(column, style=str(width))


def _shows_style(cells: pd.Series, style: str) -> bool:
    return style not in ".," or any("." in text or "," in text for text in cells)


def _choose_style(
    table: Table, column: Column, found: dict[str, pd.Series], evident: set[str], known: bool
) -> str:
    if len(found) == 1:
        return next(iter(found))
    if len(shown := evident & set(found)) == 1:
        return shown.pop()
    first, second = list(found.values())[:2]
    line = first.index[first.ne(second) & (first.notna() | second.notna())][0]
    cell = table.cells.at[line, column.name]
    if column.kind == "number":
        # A decimal comma is known from evidence; a decimal point may have been only the default.
        if known and column.style == "," and ("," in cell or table.delimiter == ";"):
            return ","
        # Where commas separate fields, or no comma is in sight, the point is the decimal mark.
        plain = table.delimiter == "," or (table.delimiter != ";" and "," not in cell)
        if plain and pd.notna(found["."][line]):
            return "."
    elif known and column.style in found:
        return column.style
    cause = (
        "the mark could be a decimal or a thousands separator; write the column's numbers with "
        "one kind of decimal mark and no thousands separator, or save the file as xlsx"
        if column.kind == "number"
        else "either the day or the month could come first; write dates as 2024-01-31"
    )
    raise table.error(line, f"{quoted(cell)} in column {column.name!r} is ambiguous: {cause}")


def _report_unreadable(table: Table, unreadable: dict[Column, pd.Index]) -> None:
    top = table.cells.index[0]
    spoiled = [column for column, lines in unreadable.items() if list(lines) == [top]]
    readable = [
        column
        for column in unreadable
        if column not in spoiled and len(present(table.cells[column.name].iloc[:1]))
    ]
    if spoiled and not readable and (len(spoiled) > 1 or not table.cells.iat[0, 0]):
        cell = table.cells.at[top, spoiled[0].name]
        raise table.error(
            top, f"{quoted(cell)} looks like a unit or a second header; keep one line of names"
        )
    for column, lines in unreadable.items():
        if len(lines):
            table.notes.append(
                f"column {column.name!r}: what is not a {column.kind} counts as empty "
                f"({len(lines):,} of its cells, such as "
                f"{quoted(table.cells.at[lines[0], column.name])} on line {lines[0]})"
            )


def convert(cells: pd.Series, column: Column) -> pd.Series:
    """Turn text cells into floats, dates, categories, text, vectors or paths."""
    if column.kind == "number":
        return parse_numbers(cells, column.style)
    if column.kind == "date":
        return best_readings(cells, "date", [column.style])[column.style]
    if column.kind == "category":
        return cells.map({text: fold(text) for text in cells.unique()}).astype("category")
    if column.kind == "vector":
        return as_cells(as_matrix(cells, column.name, int(column.style)), cells.index)
    if column.kind == "image":
        return pd.Series([Path(text) if text else None for text in cells], cells.index, object)
    return cells


def respell(cells: pd.Series, now: Column, stored: Column) -> pd.Series:
    """Rewrite the cells of a later file that the stored column's style would misread."""
    if now.style == stored.style or stored.kind not in ("number", "date"):
        return cells
    meant, taken = convert(cells, now), convert(cells, stored)
    plain = meant.map(lambda value: str(value).replace(".", "," if stored.style == "," else "."))
    return cells.where(meant == taken, plain.where(meant.notna(), cells.where(taken.isna(), "")))


def typed_frame(cells: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    """Return the feature columns as a DataFrame for the learner.

    The columns are sorted by name, so that their order in a file changes nothing.
    """
    used = sorted((c for c in columns if c.kind in FEATURE_KINDS), key=lambda c: fold(c.name))
    if not used:
        raise ValueError("no column is left to learn from")
    frame = pd.DataFrame({c.name: convert(cells[c.name], c) for c in used}).reset_index(drop=True)
    frame.attrs[TEXT_COLUMNS] = [c.name for c in used if c.kind == "text"]
    return frame
