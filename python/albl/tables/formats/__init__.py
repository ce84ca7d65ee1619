"""Turn each file format into numbered lines of text cells."""

import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

from albl._references import holds_references
from albl.tables import limits
from albl.tables.formats.delimited import read_delimited
from albl.tables.formats.records import read_json_lines, read_parquet, read_references
from albl.tables.formats.workbook import read_workbook
from albl.tables.options import FORMATS, Reading
from albl.tables.table import Grid


def read_grid(path: Path, expect: Sequence[str], reading: Reading) -> Grid:
    """Read a file in the format that its suffix names. References are known by their content."""
    if not path.is_file():
        raise ValueError(f"there is no file {str(path)!r}")
    limits.check_bytes(path, path.stat().st_size)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".xls", ".ods", ".numbers", ".json", ".zip", ".albl"):
        raise ValueError(f"{path.name}: a table must be {FORMATS}, not {suffix}")
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, expect, reading.sheet)
    if suffix in (".parquet", ".pq"):
        return read_parquet(path)
    text, notes = _decoded(path, reading.encoding)
    if suffix in (".jsonl", ".ndjson"):
        grid = read_json_lines(path, text)
    elif holds_references(text):
        grid = read_references(path, text)
    else:
        grid = read_delimited(path, text, reading, "\t" if suffix in (".tsv", ".tab") else ",")
    grid.notes += notes
    return grid


def _decoded(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    from chardet import EncodingEra, detect

    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            data = file.read(limits.MAX_BYTES + 1)
        limits.check_bytes(path, len(data))
        era = EncodingEra.MODERN_WEB  # Among older ones, Windows' is often taken for DOS's.
        name = encoding or detect(data, encoding_era=era, max_bytes=len(data) + 1)["encoding"]
        text = data.decode(name or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path.name} is damaged, or needs --encoding: {error}") from None
    sure = encoding or not name or name.lower().startswith(("utf", "ascii"))
    return text, [] if sure else [f"read as {name}; if letters look wrong, pass --encoding"]
