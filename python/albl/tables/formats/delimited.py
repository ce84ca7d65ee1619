"""Delimited text. DuckDB finds the dialect, and the csv module reads every line or says why not."""

import csv
import io
import re
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from albl.tables.limits import MAX_CELL_CHARACTERS, MAX_TITLE_LINES, collect
from albl.tables.options import Reading
from albl.tables.table import Grid, Line

_SAMPLE = 500_000
_QUOTED = re.compile(r'(?<![^,;\t|\n ])"(?:[^"]++|"")*+"(?![^,;\t|\n])')
_FORMULA_GUARD = re.compile(r"'+[=+\-@]")
_SNIFF = (
    "SELECT len(Columns), SkipRows, Delimiter, Quote, Escape FROM sniff_csv(?, all_varchar = true, "
    "header = true, comment = '', buffer_size = 5000000, max_line_size = 4500000"
)
_DELIMITERS = "\t;|,"  # If several fit, the one that is rarest in names and texts is meant.


def read_delimited(path: Path, text: str, reading: Reading, usual: str) -> Grid:
    source = io.StringIO(text, newline="")
    above = "\n" * len(list(islice(source, max(0, (reading.header_row or 0) - 1))))
    text = above + source.read()
    sample, quote = _start_of(text, _SAMPLE), reading.quote
    given = "\t" if usual == "\t" and usual in sample else None
    given = given if reading.delimiter is None else reading.delimiter or "\0"
    delimiter, sniffed_quote, sniffed_escape = _sniffed(sample, given, quote)
    delimiter = given or delimiter or usual
    if quote is None:  # Quotes can be rare, so the evidence comes from a longer sample.
        quote = _checked_quote(_start_of(text, 40 * _SAMPLE), delimiter, sniffed_quote)
    escape = "\\" if quote and sniffed_escape == "\\" else None
    if escape:  # The csv module would also drop a backslash that escapes nothing.
        escaped = rf"\\([\\\r\n{re.escape(quote + delimiter)}])?"
        text = re.sub(escaped, lambda match: match[0] if match[1] else "\\\\", text)
    lines = _lines(path, text, delimiter=delimiter, quotechar=quote or None, escapechar=escape)
    grid = Grid(collect(path, lines), delimiter)
    if reading.quote is None and quote != '"':
        how = f"cells as enclosed in {quote}" if quote else "quotation marks as part of the text"
        grid.notes.append(f"read {how}; if that is wrong, pass --quote")
    return grid


def _start_of(text: str, size: int) -> str:
    """Return whole lines of about this many characters, with plain line ends."""
    start = text[: text.find("\n", size) + 1 or None][: 2 * size].replace("\0", "")
    return re.sub("\r\n?", "\n", start).strip("\n")


def _sniffed(sample: str, delimiter: str | None, quote: str | None) -> tuple[str, str, str]:
    """Return the delimiter, the quote and the escape. A single column has no delimiter."""
    import duckdb

    def sniff(options: str, **known: str | None) -> Any:
        known = {name: value for name, value in {**known, "quote": quote}.items() if value}
        query = _SNIFF + options + "".join(f", {name} = ?" for name in known) + ")"
        try:
            return database.execute(query, [str(copy), *known.values()]).fetchone()
        except (duckdb.InvalidInputException, duckdb.BinderException):
            return 0, 0, "", '"', ""  # The strict reading will name the line at fault.

    offline: Any = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=offline) as database:
        try:
            (copy := Path(folder, "sample.csv")).write_bytes(f"{sample}\n".encode())
        except OSError as error:
            raise OSError(f"could not write a temporary file in {folder}: {error}") from error
        most_titles = min(2 * MAX_TITLE_LINES, sample.count("\n") - 1)  # Empty lines count.
        unquoted = _QUOTED.sub("", sample)
        tried = [sniff("", delim=mark) for mark in delimiter or _DELIMITERS if mark in unquoted]
        whole = [found for found in tried if found[0] > 1 and found[1] <= most_titles]
        columns, _, mark, enclosure, escape = (
            min(whole, key=lambda found: found[1])
            if whole
            else sniff(", skip = 0, ignore_errors = true", delim=delimiter)
        )
    return mark if columns > 1 else "", enclosure, escape


def _checked_quote(text: str, delimiter: str, sniffed: str) -> str:
    """Depart from double quotes only on evidence, since a wrong guess would change cells."""
    is_bare_tsv = delimiter == "\t" and not text.startswith('"')
    if sniffed != "'" and ('"' not in text or (sniffed == '"' and not is_bare_tsv)):
        return '"'
    mark = re.escape(delimiter)
    if sniffed == "'":  # Apostrophes are common in text: they must enclose names or a delimiter.
        enclosing = rf"\A'[^'=+@-][^']*'({mark}'|\n)|(^|{mark})'[^'\n]*{mark}[^'\n]*'({mark}|$)"
        return "'" if re.search(enclosing, text, re.MULTILINE) else '"'
    rest, whole = _QUOTED.subn("", text)
    if is_bare_tsv:  # There, few cells need their quotes.
        needy = [cell for cell in _QUOTED.findall(text) if re.search('[\t\n"]', cell[1:-1])]
        whole, tabs = len(needy), {line.count("\t") for line in text.split("\n") if line}
        if len(tabs) == 1 and any("\t" in cell and "\n" in cell for cell in needy):
            return ""  # Every line is a whole row, and two stray quotes would merge some.
    # A broken quote among whole ones is damage, as is one in a last line that was cut off.
    broken = re.findall(f'(?m)(^|{mark})"', rest if is_bare_tsv else rest.rpartition("\n")[0])
    return "" if sniffed != '"' and len(broken) > whole else '"'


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
