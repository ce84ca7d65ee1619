"""Turn each file format into numbered lines of text cells."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from albl.tables.extra import import_extra
from albl.tables.limits import (
    MAX_CELL_CHARACTERS,
    MAX_TITLE_LINES,
    LimitError,
    check_bytes,
    check_shape,
)
from albl.tables.spelling import fold

Line = tuple[int, list[str]]

# What spreadsheets write. Rarer encodings would only be mistaken for these.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "cp949", "gb18030", "big5"),
)
_DIALECT_SAMPLE = 30_000
_FORMULA_GUARD = re.compile(r"'+[=+\-@]")


@dataclass
class Grid:
    """The lines of a file that hold anything, before a header is chosen."""

    lines: list[Line]
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)
    named: bool = False  # The format itself says that the first line is the header.


def read_csv(path: Path) -> Grid:
    import chardet
    import clevercsv

    data = path.read_bytes()
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    encoding = str(guess["encoding"])
    try:
        text = data.decode(encoding)
    except (LookupError, UnicodeError):
        raise ValueError(
            f"{path.name} is not text in a known encoding; save it as CSV UTF-8"
        ) from None
    sample = text[:_DIALECT_SAMPLE].replace("\0", "")  # `_collect` refuses NUL, with its line.
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(",;\t|")) if sample else None
    usual = "\t" if path.suffix.lower() == ".tsv" else ","
    delimiter = (dialect and dialect.delimiter) or usual
    grid = Grid(_collect(path, _csv_lines(path, text, delimiter)), delimiter)
    if delimiter != usual and _is_one_column(grid.lines):
        grid = Grid(_collect(path, _csv_lines(path, text, usual)), usual)
    if not encoding.lower().startswith(("utf", "ascii")):
        grid.notes.append(f"read as {encoding}; if letters look wrong, save the file as CSV UTF-8")
    return grid


def _is_one_column(lines: list[Line]) -> bool:
    """Tell a column of texts, some with a ";" in them, from a title above a table."""
    split = [len(cells) > 1 for _, cells in lines]
    below = split[split.index(True) :] if any(split) else []
    return not any(split[:1]) and 2 * sum(below) <= len(below)


def _csv_lines(path: Path, text: str, delimiter: str) -> Iterator[Line]:
    # Strict, because a quote that is never closed would swallow the rows below it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, [c[1:] if c[:1] == "'" and _FORMULA_GUARD.match(c) else c for c in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"a cell has more than {MAX_CELL_CHARACTERS:,} characters, or a quote is not closed"
            if "field limit" in str(error)
            else 'a quote is not closed, or one inside a quoted cell is not doubled ("")'
        )
        raise ValueError(f"{path.name}, line {line}: {cause}") from None


def read_xlsx(path: Path, expect: Sequence[str]) -> Grid:
    openpyxl = import_extra("openpyxl", "Reading xlsx")
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
        try:
            check_bytes(path, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {
                sheet.title: _collect(path, _sheet_lines(sheet))
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
        except LimitError:
            raise
        except Exception as error:  # A damaged workbook can fail in zip, XML or openpyxl's code.
            raise ValueError(f"{path.name} is not a readable xlsx workbook ({error!r})") from None
    filled = [title for title in sheets if sheets[title]]
    if not filled:
        return Grid([])
    chosen = max(filled, key=lambda title: _fitness(sheets[title], expect))
    notes = [f"read the sheet {chosen!r}, and no other of {len(filled)}"] if len(filled) > 1 else []
    return Grid(sheets[chosen], notes=notes)


def _fitness(lines: list[Line], expect: Sequence[str]) -> tuple[int, int]:
    """Rank a sheet by the expected names near its top, and then by its size."""
    top = {fold(cell) for _, cells in lines[: MAX_TITLE_LINES + 1] for cell in cells}
    return sum(fold(name) in top for name in expect), sum(len(cells) for _, cells in lines)


def _sheet_lines(sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some programs write wrong ones.
    for line, row in enumerate(sheet.iter_rows(), start=1):
        cells = [_sheet_text(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield line, cells


def _sheet_text(cell: Any) -> str:
    text = _text(cell.value).replace("_x000D_", "")  # How Excel stores a carriage return.
    if cell.data_type == "n" and text.isdigit() and set(cell.number_format) == {"0"}:
        return text.zfill(len(cell.number_format))  # The number 7, shown as 007.
    return text


def read_parquet(path: Path) -> Grid:
    parquet = import_extra("pyarrow.parquet", "Reading Parquet")
    arrow = import_extra("pyarrow", "Reading Parquet")
    with path.open("rb") as file:
        try:
            source = parquet.ParquetFile(file)
            meta = source.metadata
            check_shape(path, meta.num_rows, meta.num_columns, meta.num_rows * meta.num_columns)
            groups = range(meta.num_row_groups)
            check_bytes(path, sum(meta.row_group(i).total_byte_size for i in groups))
            names = [n for n in source.schema_arrow.names if not n.startswith("__index_level_")]
            lines = _collect(path, enumerate(chain([names], _parquet_rows(source, names)), start=1))
        except (arrow.ArrowException, OSError, OverflowError) as error:
            raise ValueError(f"{path.name} is not a readable Parquet file ({error!r})") from None
    return Grid(lines, named=True)


def _parquet_rows(source: Any, names: list[str]) -> Iterator[list[str]]:
    for batch in source.iter_batches(1_000, columns=names):
        columns = [map(_text, column.to_pylist()) for column in batch.columns]
        yield from map(list, zip(*columns, strict=True))


def _text(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _collect(path: Path, lines: Iterable[Line]) -> list[Line]:
    """Keep the lines that hold anything, and stop as soon as a limit is passed."""
    kept: list[Line] = []
    total = characters = 0
    for line, cells in lines:
        cells = [cell.strip() for cell in cells]
        if not any(cells):
            continue
        total += len(cells)
        check_shape(path, len(kept), len(cells), total)
        lengths = list(map(len, cells))
        characters += sum(lengths)  # A packed file may store a long cell once, for many rows.
        check_bytes(path, characters)
        if max(lengths) > MAX_CELL_CHARACTERS:
            raise LimitError(
                f"{path.name}, line {line}: a cell has more than {MAX_CELL_CHARACTERS:,} characters"
            )
        if "\0" in "".join(cells):
            raise ValueError(
                f"{path.name}, line {line}: a cell holds a NUL character, so the file is damaged "
                "or is not text; remove the character, or export the table again"
            )
        kept.append((line, cells))
    return kept


def read_grid(path: Path, expect: Sequence[str]) -> Grid:
    """Read a file in the format that its suffix names; any other is delimited text."""
    if not path.is_file():
        raise ValueError(f"there is no file {str(path)!r}")
    check_bytes(path, path.stat().st_size)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".json", ".jsonl", ".gz", ".zip", ".albl"):
        raise ValueError(f"{path.name}: a table must be CSV, TSV, xlsx or Parquet, not {suffix}")
    if suffix in (".xlsx", ".xlsm"):
        return read_xlsx(path, expect)
    if suffix in (".parquet", ".pq"):
        return read_parquet(path)
    return read_csv(path)
