"""Delimited text. DuckDB finds the dialect, and the csv module reads every line or says why not."""

import csv
import io
import re
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from albl.tables.limits import MAX_CELL_CHARACTERS, collect
from albl.tables.options import Reading
from albl.tables.table import Grid, Line

_SAMPLE = 500_000
_QUOTED = re.compile(r'(?<![^,;\t|\n ])"(?:[^"]++|"")*+"(?![^,;\t|\n])')
_FORMULA_GUARD = re.compile(r"'+[=+\-@]")
_SNIFF = (
    "SELECT len(Columns), SkipRows, Delimiter, Quote, Escape FROM sniff_csv(?, all_varchar = true, "
    "header = true, comment = '', buffer_size = 5000000, max_line_size = 4500000"
)
# What the file is taken for, in turn: a clean table, one below a title, and one with broken lines.
_SHAPES = (", skip = 0", "", ", skip = 0, ignore_errors = true")


def read_delimited(path: Path, text: str, reading: Reading, usual: str) -> Grid:
    source = io.StringIO(text, newline="")
    above = "\n" * len(list(islice(source, max(0, (reading.header_row or 0) - 1))))
    text = above + source.read()
    sample = text[: text.find("\n", _SAMPLE) + 1 or None][: 2 * _SAMPLE].replace("\0", "")
    sample = re.sub("\r\n?", "\n", sample).strip("\n")
    given = "\t" if usual == "\t" and usual in sample else None
    given = given if reading.delimiter is None else reading.delimiter or "\0"
    delimiter, quote, escape = _sniffed(sample, delim=given, quote=reading.quote)
    delimiter = given or delimiter or usual
    quote = _checked_quote(sample, delimiter, quote) if reading.quote is None else reading.quote
    escape = "\\" if quote and escape == "\\" else None
    if escape:  # The csv module would also drop a backslash that escapes nothing.
        escaped = rf"\\([\\\r\n{re.escape(quote + delimiter)}])?"
        text = re.sub(escaped, lambda match: match[0] if match[1] else "\\\\", text)
    lines = _lines(path, text, delimiter=delimiter, quotechar=quote or None, escapechar=escape)
    grid = Grid(collect(path, lines), delimiter)
    if reading.quote is None and quote != '"':
        how = f"cells as enclosed in {quote}" if quote else "quotation marks as part of the text"
        grid.notes.append(f"read {how}; if that is wrong, pass --quote")
    return grid


def _sniffed(sample: str, **flags: str | None) -> tuple[str | None, str, str | None]:
    """Return the delimiter, the quote and the escape. A single column has no delimiter."""
    import duckdb

    known = {name: value for name, value in flags.items() if value}
    settings = "".join(f", {name} = ?" for name in known)
    offline: Any = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    found: tuple[str | None, str, str | None] = None, '"', None
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=offline) as database:
        (copy := Path(folder, "sample.csv")).write_bytes(f"{sample}\n".encode())
        for shape in _SHAPES:
            try:
                query = database.execute(
                    f"{_SNIFF}{settings}{shape})", [str(copy), *known.values()]
                )
                [(columns, title_lines, delimiter, quote, escape)] = query.fetchall()
            except (duckdb.InvalidInputException, duckdb.BinderException):
                continue  # If no shape fits, the strict reading will name the line at fault.
            if columns > 1 and 2 * title_lines <= sample.count("\n"):
                return delimiter, quote, escape
            found = None, quote, escape
    return found


def _checked_quote(sample: str, delimiter: str, sniffed: str) -> str:
    """Depart from double quotes only on evidence, since a wrong guess would change cells."""
    mark = re.escape(delimiter)
    if sniffed == "'":  # Apostrophes are common in text: they must enclose names or a delimiter.
        enclosing = rf"\A'[^'=+@-][^']*'({mark}'|\n)|(^|{mark})'[^'\n]*{mark}[^'\n]*'({mark}|$)"
        return "'" if re.search(enclosing, sample, re.MULTILINE) else '"'
    # One broken quote among many whole ones is damage, and is refused.
    rest, whole = _QUOTED.subn("", sample)
    if delimiter == "\t" and not sample.startswith('"'):  # There, few cells need their quotes.
        whole = sum(bool(re.search('[\t\n"]', cell[1:-1])) for cell in _QUOTED.findall(sample))
    return "" if sniffed != '"' and len(re.findall(f'(?m)(^|{mark})"', rest)) > whole else '"'


def _lines(path: Path, text: str, **dialect: Any) -> Iterator[Line]:
    # Strict, because a quote that is never closed would swallow the rows below it.
    source = io.StringIO(text, newline="")
    reader, line = csv.reader(source, skipinitialspace=True, strict=True, **dialect), 1
    try:
        for cells in reader:
            yield line, [c[1:] if c[:1] == "'" and _FORMULA_GUARD.match(c) else c for c in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"a cell has more than {MAX_CELL_CHARACTERS:,} characters, or a quote is not closed"
            if "field limit" in str(error)
            else 'a quote is not closed, or one inside a quoted cell is not doubled (""); '
            "if quotation marks are part of the text, pass --quote none"
        )
        raise ValueError(f"{path.name}, line {line}: {cause}") from None
