"""xlsx, with each cell as the spreadsheet shows it."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from albl._messages import listing
from albl.tables.extra import import_extra
from albl.tables.formats.records import as_text
from albl.tables.limits import MAX_TITLE_LINES, LimitError, check_bytes, collect
from albl.tables.spelling import fold
from albl.tables.table import Grid, Line

_SHARED = "xl/sharedStrings.xml"
_ESCAPE = re.compile("_x000D_(?=\n)|_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)


def read_workbook(path: Path, expect: Sequence[str], wanted: str | None) -> Grid:
    import_extra("openpyxl", "Reading xlsx")
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
        try:
            sheets = [s for s in _book(path, file, True).worksheets if s.sheet_state == "visible"]
            grids = {
                s.title: _grid(path, s) for s in sheets if fold(wanted or s.title) == fold(s.title)
            }
            title = max(grids, key=lambda title: _fitness(grids[title].lines, expect), default="")
            if (grid := grids.get(title)) and grid.unsaved:  # Which of them are formulas?
                rows = _rows(_book(path, file, False)[title])
                grid.unsaved &= {c.column - 1 for row in rows for c in row if c.data_type == "f"}
        except LimitError:
            raise
        except Exception as error:  # A damaged workbook can fail in zip, XML or openpyxl's code.
            raise ValueError(f"{path.name} is not a readable xlsx workbook ({error!r})") from None
    if grid is None:
        raise ValueError(
            f"{path.name} has no such sheet, only {listing([s.title for s in sheets])}"
        )
    if (filled := sum(bool(other.lines) for other in grids.values())) > 1:
        grid.notes.append(f"read the sheet {title!r}, and no other of {filled}; see --sheet")
    return grid


def _book(path: Path, file: Any, values: bool) -> Any:
    excel = import_extra("openpyxl.reader.excel", "Reading xlsx")
    reader = excel.ExcelReader(file, read_only=True, data_only=values)
    check_bytes(path, sum(part.file_size for part in reader.archive.infolist()))
    reader.read()
    # openpyxl undoes the escape of an underscore alone, and so makes false escapes of the rest.
    if _SHARED in reader.valid_files and b"_x005F_" in (xml := reader.archive.read(_SHARED)):
        reader.shared_strings[:] = excel.read_string_table(
            io.BytesIO(xml.replace(b"_x005F_", b"_x005f_"))
        )
    return reader.wb


def _fitness(lines: list[Line], expect: Sequence[str]) -> tuple[int, int]:
    """Rank a sheet by the expected names near its top, and then by its size."""
    top = {fold(cell) for _, cells in lines[: MAX_TITLE_LINES + 1] for cell in cells}
    return sum(fold(name) in top for name in expect), sum(len(cells) for _, cells in lines)


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs write wrong ones.
    return sheet.iter_rows()


def _grid(path: Path, sheet: Any) -> Grid:
    def lines() -> Iterator[Line]:
        for line, row in enumerate(_rows(sheet), start=1):
            stored = (cell for cell in row if cell.value is None and hasattr(cell, "column"))
            grid.unsaved.update(cell.column - 1 for cell in stored if cell.data_type == "n")
            numbers = (cell for cell in row if isinstance(cell.value, int | float))
            grid.shown_as_percent.update(c.column - 1 for c in numbers if "%" in c.number_format)
            cells = list(map(_shown, row))
            while cells and not cells[-1]:
                cells.pop()
            yield line, cells

    grid = Grid([])
    grid.lines = collect(path, lines())
    return grid


def _shown(cell: Any) -> str:
    if isinstance(cell.value, str):
        return as_text(_ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else "", cell.value))
    text = as_text(cell.value)
    padded = text.isdigit() and set(cell.number_format) == {"0"}  # The number 7, shown as 007.
    return text.zfill(len(cell.number_format)) if padded else text
