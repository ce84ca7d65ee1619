"""How large a table may be."""

from pathlib import Path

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
