"""Delimited text. DuckDB finds the dialect, and the csv module reads every line or says why not."""

import csv
import io
import re
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from albl.tables.limits import MAX_CELL_CHARACTERS, MAX_TITLE_LINES, check_shape, collect
from albl.tables.options import Reading
from albl.tables.spelling import holds
from albl.tables.table import Grid, Line

_SAMPLE = 500_000
_QUOTED = re.compile(r'(?<![^,;\t|\n ])"(?:[^"]++|"")*+"(?![^,;\t|\n])')
_FORMULA_GUARD = re.compile(r"'+[=+\-@]")
_SNIFF = (
    "SELECT Delimiter, Quote, Escape FROM sniff_csv(?, all_varchar = true, header = true, "
    "skip = 0, comment = '', ignore_errors = true, buffer_size = 5000000, max_line_size = 4500000"
)


def read_delimited(
    path: Path, text: str, expect: Sequence[str], reading: Reading, usual: str
) -> Grid:
    source = io.StringIO(text, newline="")
    above = "\n" * len(list(islice(source, max(0, (reading.header_row or 0) - 1))))
    text = above + source.read()
    sample, shown = _below_titles(text, expect)
    header = _QUOTED.sub("", sample).partition("\n")[0]
    check_shape(path, 0, max(map(header.count, shown), default=0), 0)
    delimiter, quote, escape = _dialect(sample, shown, reading, usual)
    if escape:  # The csv module would also drop a backslash that escapes nothing.
        text = re.sub(rf"\\([\\\r\n{re.escape(quote + delimiter)}])?", _kept_backslash, text)
    lines = _lines(path, text, delimiter=delimiter, quotechar=quote or None, escapechar=escape)
    grid = Grid(collect(path, lines), delimiter)
    if reading.quote is None and quote != '"':
        how = f"cells as enclosed in {quote}" if quote else "quotation marks as part of the text"
        grid.notes.append(f"read {how}; if that is wrong, pass --quote")
    return grid


def _kept_backslash(match: re.Match[str]) -> str:
    return match[0] if match[1] else "\\\\"


def _dialect(text: str, shown: str, reading: Reading, usual: str) -> tuple[str, str, str | None]:
    """Return the delimiter, the quote and the escape. `shown` holds the header's separators."""
    # A suffix or a header that leaves only one delimiter outranks what the cells hold.
    given = "\t" if usual == "\t" and usual in shown else None if shown[1:] else shown or usual
    given = given if reading.delimiter is None else reading.delimiter or "\0"
    found, quote, escape = _sniffed(text, delim=given, quote=reading.quote)
    mark = re.escape(found := given or found or usual)
    if reading.quote is not None:
        quote = reading.quote
    elif quote == "'":  # Apostrophes are common in text: they must enclose names or a delimiter.
        enclosing = rf"\A'[^'=+@-][^']*'({mark}'|\n)|(^|{mark})'[^'\n]*{mark}[^'\n]*'({mark}|$)"
        quote = "'" if re.search(enclosing, text, re.MULTILINE) else '"'
    elif quote != '"':  # One broken quote among many whole ones is damage, and is refused.
        rest, whole = _QUOTED.subn("", text)
        if found == "\t" and not text.startswith('"'):  # There, few cells need their quotes.
            whole = sum(bool(re.search('[\t\n"]', cell[1:-1])) for cell in _QUOTED.findall(text))
        quote = "" if len(re.findall(f'(?m)(^|{mark})"', rest)) > whole else '"'
    return found, quote, "\\" if quote and escape == "\\" else None


def _sniffed(text: str, **known: str | None) -> Any:
    import duckdb

    offline: Any = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=offline) as database:
        try:
            (copy := Path(folder, "sample.csv")).write_bytes(f"{text}\n".encode())
        except OSError as error:
            raise OSError(f"could not write a temporary file in {folder}: {error}") from error
        query = _SNIFF + "".join(f", {name} = ?" for name in known if known[name]) + ")"
        try:
            return database.execute(query, [str(copy), *filter(None, known.values())]).fetchone()
        except (duckdb.InvalidInputException, duckdb.BinderException):
            return None, '"', None  # No guess: the strict reading will name the line at fault.


def _below_titles(text: str, expect: Sequence[str]) -> tuple[str, str]:
    """Return the text from where the table begins, and the separators in its first line."""
    text = text[: text.find("\n", _SAMPLE) + 1 or None][: 2 * _SAMPLE].replace("\0", "")
    text = re.sub("\r\n?", "\n", text).strip("\n")
    lines = _QUOTED.sub("x", text).split("\n", 200)[:200]
    marks = [(n, set(line) & set(",;\t|")) for n, line in enumerate(lines) if line.strip()]
    for (number, here), (_, below) in pairwise(marks[: MAX_TITLE_LINES + 2]):
        rest = [there for n, there in marks if n >= number]
        named = [m for m in here if holds(lines[number].split(m), expect)]
        shared = [m for m in here & below if 2 * sum(m in there for there in rest) > len(rest)]
        if named or shared:
            return text.split("\n", number)[-1], "".join(named or shared)
    return text, "".join(marks[0][1]) if marks else ""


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
