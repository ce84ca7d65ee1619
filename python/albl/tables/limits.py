"""How large a table may be."""

from collections.abc import Iterable
from pathlib import Path

from albl.tables.table import Line

MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_CELL_CHARACTERS = 131_072  # The csv module's own limit.
MAX_BYTES = 500_000_000
MAX_TITLE_LINES = 20


class LimitError(ValueError):
    pass


def check_shape(path: Path, rows: int, columns: int, cells: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or cells > MAX_CELLS:
        raise LimitError(
            f"{path.name} is too large: a table may have {MAX_ROWS:,} rows, "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        )


def check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(
            f"{path.name} is too large: a table may take {MAX_BYTES // 10**6} MB, unpacked"
        )


def collect(path: Path, lines: Iterable[Line]) -> list[Line]:
    """Keep the lines that hold anything, and stop as soon as a limit is passed."""
    kept: list[Line] = []
    total = characters = 0
    for line, cells in lines:
        cells = [cell.strip() for cell in cells]
        if not (text := "".join(cells)):
            continue
        total += len(cells)
        characters += len(text)  # A packed file may store a long cell once, for many rows.
        check_shape(path, len(kept), len(cells), total)
        check_bytes(path, characters)
        if max(map(len, cells)) > MAX_CELL_CHARACTERS:
            raise LimitError(
                f"{path.name}, line {line}: a cell has more than {MAX_CELL_CHARACTERS:,} characters"
            )
        if "\0" in text:
            raise ValueError(
                f"{path.name}, line {line}: a cell holds a NUL character, so the file is damaged "
                "or is not text; remove the character, or export the table again"
            )
        kept.append((line, cells))
    return kept
