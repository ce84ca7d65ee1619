"""The formats that name each field themselves: Parquet, JSON Lines, RIS and PubMed's."""

import datetime
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

from albl import _references
from albl.tables.extra import import_extra
from albl.tables.limits import check_bytes, check_shape, collect
from albl.tables.table import Grid, Line

Record = tuple[int, dict[str, Any]]


def as_text(value: object) -> str:
    if isinstance(value, str):  # Half of a surrogate pair could never be written again.
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, bytes):  # Parquet's older writers do not mark text as such.
        text = value.decode(errors="replace")
        return value.hex() if "\ufffd" in text or "\0" in text else text
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, list):
        return as_text(json.dumps(value, ensure_ascii=False, default=_in_json))
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime.date) else str(value)


def _in_json(value: object) -> float | str:
    return float(value) if isinstance(value, Decimal) else as_text(value)


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        else:
            yield prefix + name, as_text(value)


def _grid(path: Path, records: Iterable[Record]) -> Grid:
    names: dict[str, None] = {}

    def lines() -> Iterator[Line]:
        for line, record in records:
            fields = dict(_fields(record))
            names.update(dict.fromkeys(fields))
            yield line, [fields.get(name, "") for name in names]

    body = collect(path, lines())
    check_shape(path, len(body), len(names), len(body) * len(names))
    return Grid([(1, [as_text(name).strip() for name in names]), *body], named=True)


def read_json_lines(path: Path, text: str) -> Grid:
    def records() -> Iterator[Record]:
        for line, source in enumerate(io.StringIO(text, newline=""), start=1):
            try:  # A Decimal keeps the number's spelling.
                yield line, {**json.loads(source.strip() or "{}", parse_float=Decimal)}
            except (ValueError, TypeError, RecursionError) as error:
                cause = getattr(error, "msg", "it holds another value")
                raise ValueError(
                    f"{path.name}, line {line}: not one JSON object: {cause}"
                ) from None

    return _grid(path, records())


def read_references(path: Path, text: str) -> Grid:
    import_extra("rispy", "Reading references")
    records = dict(_references.records_in(path.name, text))
    grid = _grid(path, zip(records, map(_references.cells_of, records.values()), strict=True))
    aside = [name for name in grid.lines[0][1] if name not in _references.CONTENT]
    return replace(grid, aside=aside, records=records)


def read_parquet(path: Path) -> Grid:
    arrow = import_extra("pyarrow", "Reading Parquet")
    import_extra("pandas.core.arrays.arrow.extension_types", "Reading Parquet")  # Periods.
    with path.open("rb") as file:
        try:
            source = import_extra("pyarrow.parquet", "Reading Parquet").ParquetFile(file)
            meta = source.metadata
            check_shape(path, meta.num_rows, meta.num_columns, meta.num_rows * meta.num_columns)
            groups = range(meta.num_row_groups)
            check_bytes(path, sum(meta.row_group(i).total_byte_size for i in groups))
            return Grid(collect(path, enumerate(_parquet_rows(source, arrow), start=1)), named=True)
        except (arrow.ArrowException, OSError, OverflowError) as error:
            raise ValueError(f"{path.name} is not a readable Parquet file ({error!r})") from None


def _values(column: Any) -> Any:
    return column.to_pandas() if "<pandas." in str(column.type) else column.to_pylist()


def _parquet_rows(source: Any, arrow: Any) -> Iterator[list[str]]:
    # pandas keeps an index that counts up in the metadata alone, and calls an unnamed one so.
    indexes = (source.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    counters = [index for index in indexes if isinstance(index, dict) and index["name"]]
    counts = [map(str, range(c["start"], c["stop"], c["step"])) for c in counters]
    batches = (arrow.table(batch) for batch in source.iter_batches(1_000))
    for number, table in enumerate(chain([source.schema_arrow.empty_table()], batches)):
        while any(map(arrow.types.is_struct, table.schema.types)):
            table = table.flatten()
        columns = [
            (name.replace("__index_level_0__", "index"), map(as_text, _values(column)))
            for name, column in zip(table.column_names, table.columns, strict=True)
            if not (name.startswith("__index_level_") and arrow.types.is_integer(column.type))
        ]
        if not number:
            yield [*(str(counter["name"]) for counter in counters), *(name for name, _ in columns)]
        for row in zip(*(cells for _, cells in columns), strict=True):
            yield [*(next(count, "") for count in counts), *row]
