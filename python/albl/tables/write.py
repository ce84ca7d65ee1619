"""Write a table so that every cell stays what it is: no live formula, no lost zero."""

import csv
import io
import json
import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from albl._files import replacing
from albl.tables.extra import import_extra

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
_LIBRARIES = {".xlsx": "openpyxl", ".parquet": "pyarrow"}
_FORMULA = re.compile(r"'*[=+\-@]")
_HARMLESS = re.compile(r"-|[-+][\d.,]+([eE][-+]?\d+)?")  # A dash, or a signed number.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?", re.ASCII)
# What XML cannot hold or would change, and an underscore that would be taken for an escape.
_XLSX_ESCAPED = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|(?<=\r)\n|_(?=[xX][0-9A-Fa-f]{4})")
_XLSX_CELL_CHARACTERS = 32_767
_json = partial(json.dumps, ensure_ascii=False)


def check_writable(path: Path) -> None:
    """Refuse a path that `write_table` could not write, before any work is done."""
    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"{path.name}: the name must end in one of {', '.join(_SUFFIXES)}")
    if module := _LIBRARIES.get(path.suffix.lower()):
        import_extra(module, f"Writing {path.suffix}")
    if path.is_dir():
        raise ValueError(f"{str(path)!r} is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {str(path.parent)!r}")


def write_table(
    cells: pd.DataFrame,
    path: Path,
    *,
    numbers: Collection[str] = (),
    choices: Sequence[str] = (),
) -> None:
    """Write text cells in the format that the suffix names, whole or not at all.

    Parameters
    ----------
    numbers
        Columns to store as numbers, where the format has them and the cells are plain ones.
    choices
        What the drop-down in the last column of an xlsx file offers.
    """
    check_writable(path)
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        data = _xlsx(cells, numbers, choices)
    elif suffix == ".parquet":
        data = _parquet(cells, numbers)
    elif suffix == ".jsonl":
        data = _json_lines(cells, numbers)
    else:
        data = _csv(cells, "\t" if suffix == ".tsv" else ",")
    with replacing(path) as unfinished:
        unfinished.write_bytes(data)


def _csv(cells: pd.DataFrame, delimiter: str) -> bytes:
    buffer = io.StringIO()
    # With few quotes, a separator in a name or a tab in a cell could be taken for the delimiter.
    has_tabs = delimiter == "\t" and any("\t" in "".join(row) for row in cells.to_numpy())
    quote_all = has_tabs or not set("".join(cells.columns)).isdisjoint(";|\t")
    writer = csv.writer(
        buffer, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    )
    writer.writerow(map(_inert, cells.columns))
    writer.writerows(map(_inert, row) for row in cells.to_numpy())
    text = buffer.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the BOM.


def _inert(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run. The reader takes it off again."""
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def _parquet(cells: pd.DataFrame, numbers: Collection[str]) -> bytes:
    frame = cells.where(cells != "", None)
    for name in numbers:
        if all(map(_PLAIN_NUMBER.fullmatch, frame[name].dropna())):
            frame[name] = pd.to_numeric(frame[name])
    return bytes(frame.to_parquet(index=False))


def _json_lines(cells: pd.DataFrame, numbers: Collection[str]) -> bytes:
    def field(name: str, text: str) -> str:
        bare = name in numbers and _PLAIN_NUMBER.fullmatch(text)  # As spelled: 1.50 stays 1.50.
        return f"{_json(name)}: {text if bare else _json(text or None)}"

    rows = (", ".join(map(field, cells.columns, row)) for row in cells.to_numpy())
    return "".join(f"{{{row}}}\n" for row in rows).encode()


def _escaped(text: str) -> str:
    return _XLSX_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _xlsx(cells: pd.DataFrame, numbers: Collection[str], choices: Sequence[str]) -> bytes:
    openpyxl = import_extra("openpyxl", "Writing xlsx")
    for name in cells.columns:
        if max(map(len, map(_escaped, cells[name])), default=0) > _XLSX_CELL_CHARACTERS:
            raise ValueError(
                f"column {name!r} has a cell of more than {_XLSX_CELL_CHARACTERS:,} characters, "
                "which xlsx cannot hold; write CSV instead"
            )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("rows")
    sheet.freeze_panes = "A2"
    letter = openpyxl.utils.get_column_letter

    def cell(text: str, number: bool = False) -> Any:
        if number and _PLAIN_NUMBER.fullmatch(text):
            return float(text)
        if number and not text:
            return None  # The spreadsheet reads what is typed here, by its own decimal mark.
        written = openpyxl.cell.WriteOnlyCell(sheet, _escaped(text) or None)
        if text:
            written.data_type = "s"  # Even if it starts with "=".
        written.number_format = "@"  # So that a typed 007 or 1-2 stays as typed.
        return written

    for position, name in enumerate(cells.columns, start=1):
        offered = choices if position == cells.shape[1] else ()
        longest = max(map(len, [name, *cells[name].iloc[:200], *offered]))
        sheet.column_dimensions[letter(position)].width = min(80, longest + 3)
    if choices:
        lists = book.create_sheet("classes")
        lists.sheet_state = "hidden"
        for choice in choices:
            lists.append([cell(choice)])
        drop_down = openpyxl.worksheet.datavalidation.DataValidation(
            type="list", formula1=f"classes!$A$1:$A${len(choices)}", allow_blank=True
        )
        drop_down.add("{0}2:{0}{1}".format(letter(cells.shape[1]), len(cells) + 2))
        sheet.data_validations.append(drop_down)
    numeric = [name in numbers for name in cells.columns]
    sheet.append([cell(name) for name in cells.columns])
    for row in cells.to_numpy():
        sheet.append(list(map(cell, row, numeric)))
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
