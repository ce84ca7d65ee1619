"""Decide what each column holds, and convert its cells accordingly."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from albl._data.given import TEXT_COLUMNS
from albl.tables.dates import DAY_FIRST, DOTTED, MONTH_FIRST
from albl.tables.header import check_one_header
from albl.tables.percent import magnitude
from albl.tables.spelling import fold
from albl.tables.styles import choose_styles
from albl.tables.table import Table
from albl.tables.values import best_readings, parse, present, styles_for, without_bounds
from albl.tables.vectors import BadVector, as_cells, as_matrix, vector_width

FEATURE_KINDS = ("number", "date", "category", "text", "vector", "image")
NO_VALUES = "it has no values"

_SAMPLE = 2_000
_READABLE_SHARE = 0.7
_LARGEST = 1e99  # A learner refuses 1e100, and maps write "no data" as the largest float.
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row|unnamed:? ?\d+)|.*[a-z]I[dD]")
_CODE = re.compile(r"(?!\d+:\d\d)[A-Za-z_#:./-]*\d[\w#:./-]*$", re.ASCII)
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_LEADING_ZERO = re.compile(r"0\d+$")


@dataclass(frozen=True)
class Column:
    """How one column is read.

    Attributes
    ----------
    kind
        One of `FEATURE_KINDS`, or "unused".
    style
        How numbers or dates are written, the length of vectors, or the reason for being unused.
    settled
        Whether a flag or the cells showed what a point in a number or date means, for later files.
    bounds
        Whether ">200" is the number 200. In what earlier releases stored, it is an empty cell.
    largest
        The power of ten that no number exceeds, which tells fractions from percentages.
        Earlier releases did not store it.
    """

    name: str
    kind: str
    style: str = ""
    settled: bool = False
    bounds: bool = False
    largest: float | None = None


def guess_column(name: str, cells: pd.Series) -> Column:
    """Choose a kind from text cells. Where two styles fit, take the first."""
    values = present(cells)
    if values.empty:
        return Column(name, "unused", NO_VALUES)
    if width := vector_width(values):
        return Column(name, "vector", str(width))
    sample = values.iloc[:: max(1, len(values) // _SAMPLE)]
    distinct = values.nunique()
    if distinct == len(values) > 1 and _ID_NAME.fullmatch(name):
        return Column(name, "unused", "it looks like an id")
    if _share(sample, _LEADING_ZERO) < 0.02:
        plain = without_bounds(sample)
        if 2 * sample[plain != sample].nunique() >= sample.nunique():  # Such as <50 and >50.
            plain = sample
        for kind in ("number", "date"):
            for style, reading in best_readings(plain, kind, styles_for(plain, kind)).items():
                readable = reading.notna().mean()
                # A few levels, of which one is no number: 0, 1, 2, 3+.
                is_exact = readable >= 0.98 and plain.equals(sample)
                levels = not is_exact and distinct <= min(20, len(values) / 5)
                if readable >= _READABLE_SHARE and not levels:
                    is_dotted = kind == "date" and _share(sample, DOTTED) > 0
                    largest = magnitude(reading) if kind == "number" else None
                    return Column(name, kind, style, is_dotted, kind == "number", largest)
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
    counts = cells.value_counts()
    return sum(int(count) for text, count in counts.items() if pattern.match(text)) / len(cells)


def read_columns(table: Table, *, exclude: Collection[str] = ()) -> list[Column]:
    """Choose the kind and style of each column but `exclude`, refusing what is ambiguous."""
    chosen = chosen_kinds(table)
    columns = [
        Column(name, chosen[name], bounds=chosen[name] == "number")
        if name in chosen
        else Column(name, "unused", "it only says where to find the record")
        if name in table.aside
        else guess_column(name, table.cells[name])
        for name in table.cells.columns
        if name not in exclude
    ]
    return settle_styles(table, columns, known=False)


def chosen_kinds(table: Table) -> dict[str, str]:
    """Return the kind of each column that --kind, --text or --image names."""
    chosen: dict[str, str] = {}
    for asked, kind in table.reading.kinds:
        if kind not in FEATURE_KINDS:
            raise ValueError(f"--kind: {kind!r} is none of {', '.join(FEATURE_KINDS)}")
        for name in table.require_all([asked]):
            if chosen.setdefault(name, kind) != kind:
                raise ValueError(f"column {name!r} cannot be both {chosen[name]} and {kind}")
    return chosen


def settle_styles(table: Table, columns: Sequence[Column], *, known: bool) -> list[Column]:
    """Find the style in which this file writes each column, and note unreadable cells.

    If `known`, the columns come from an earlier file, and their styles help to settle doubt.
    """
    check_one_header(table)
    settled = choose_styles(table, columns, known)
    return [_checked_vectors(table, c) if c.kind == "vector" else c for c in settled]


def _checked_vectors(table: Table, column: Column) -> Column:
    cells = table.cells[column.name]
    width = int(column.style or vector_width(cells) or 1)
    try:
        as_matrix(cells, column.name, width)
    except BadVector as bad:
        raise table.error(cells.index[bad.row], f"column {column.name!r}: {bad.fault}") from None
    return replace(column, style=str(width))


def convert(cells: pd.Series, column: Column) -> pd.Series:
    """Turn text cells into floats, dates, categories, text, vectors or paths."""
    if column.style == MONTH_FIRST and not column.settled:
        dotted = cells.map(DOTTED.match).notna()
        dates = parse(cells, "date", MONTH_FIRST)
        return dates.mask(dotted, parse(cells.where(dotted, ""), "date", DAY_FIRST))
    if column.kind in ("number", "date"):
        return parse(without_bounds(cells) if column.bounds else cells, column.kind, column.style)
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
    if stored.kind == "number":
        plain = meant.map(lambda number: repr(number).replace(".", stored.style[0]))
    else:
        plain = meant.dt.strftime(stored.style if "%" in stored.style else "%Y-%m-%d %H:%M:%S")
    return cells.where(meant == taken, plain.where(meant.notna(), cells.where(taken.isna(), "")))


def typed_frame(cells: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    """Return the feature columns as a DataFrame for the learner.

    The columns are sorted by name, so that their order in a file changes nothing.
    """
    used = sorted((c for c in columns if c.kind in FEATURE_KINDS), key=lambda c: fold(c.name))
    if not used:
        raise ValueError("no column is left to learn from")
    frame = pd.DataFrame({c.name: convert(cells[c.name], c) for c in used}).reset_index(drop=True)
    for name in (c.name for c in used if c.kind == "number"):
        frame[name] = frame[name].clip(-_LARGEST, _LARGEST)
    frame.attrs[TEXT_COLUMNS] = [c.name for c in used if c.kind == "text"]
    return frame
