"""Delimited text. Its dialect is the one that gives the most lines one width."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from albl.tables.limits import MAX_CELL_CHARACTERS, collect
from albl.tables.options import Reading
from albl.tables.table import Grid, Line

_QUOTED = re.compile(r'(?<![^,;\t|\r\n ])"(?:[^"]++|"")*+"(?![^,;\t|\r\n])')
_FORMULA_GUARD = re.compile(r"'+[=+\-@]")
_DELIMITERS = "\t;|,"  # If several fit, the one that is rarest in names and texts is meant.
# How many cells each other mark must make, for it to seem a delimiter.
_RARE_DELIMITERS = dict.fromkeys("~^¦§\x01\x1f", 2) | dict.fromkeys(":# ", 3)


def read_delimited(path: Path, text: str, reading: Reading, usual: str) -> Grid:
    source = io.StringIO(text, newline="")
    above = "\n" * len(list(islice(source, max(0, (reading.header_row or 0) - 1))))
    text = above + source.read()
    delimiter = _delimiter(path, text, usual) if reading.delimiter is None else reading.delimiter
    delimiter = delimiter or "\0"
    quotes = _quotes(text, delimiter) if reading.quote is None else [reading.quote]
    dialects = [(q, e) for q in quotes for e in ("", "\\") if not e or (q and e in text)]

    def misfits(dialect: tuple[str, str]) -> float:
        try:
            widths = Counter(len(c) for _, c in _lines(path, text, delimiter, *dialect) if c)
        except ValueError:
            return float("inf")
        return widths.total() - max(widths.values(), default=0)

    quote, escape = min(dialects, key=misfits) if dialects[1:] else dialects[0]
    grid = Grid(collect(path, _lines(path, text, delimiter, quote, escape)), delimiter)
    if reading.quote is None and quote != '"':
        how = f"cells as enclosed in {quote}" if quote else "quotation marks as part of the text"
        grid.notes.append(f"read {how}; if that is wrong, pass --quote")
    is_from_r = delimiter == " " or (delimiter == "\t" and text.startswith('"'))
    if is_from_r and {len(c) - len(grid.lines[0][1]) for _, c in grid.lines[1:]} == {1}:
        grid.lines[0][1].insert(0, "")
        grid.notes.append("the header is one name short, so the first column has none, as in R")
    return grid


def _delimiter(path: Path, text: str, usual: str) -> str:
    if re.match(r'("[^"\n]*" )+"[^"\n]*"\r?\n', text):  # As R writes a table.
        return " "
    lines = re.findall(r"[^\r\n]+", _QUOTED.sub("", text[:500_000]))[:2_000]
    counts = {mark: Counter(line.count(mark) for line in lines) for mark in _DELIMITERS}
    if usual == "\t" and any(counts[usual]):
        return usual
    fits = [  # A line may lack its last cell, which nobody typed.
        (seen[count] + seen[count - 1] * (count > 1), seen[count], mark)
        for mark, seen in counts.items()
        for count in seen
        if count and (2 * seen[0] <= len(lines) or (mark in lines[0] and usual not in lines[0]))
    ]
    if fits:
        return max(fits, key=lambda fit: fit[:2])[2]
    for mark, least in _RARE_DELIMITERS.items():
        widths = [len(line.split(mark.strip(" ") or None)) for line in lines]
        if len(set(widths[1:])) == 1 and least <= widths[0] <= widths[1] <= widths[0] + 1:
            raise ValueError(
                f"{path.name}: every line holds {mark!r}; pass --delimiter {mark!r} if that "
                "separates the cells, or --delimiter none if each line is one text"
            )
    return usual


def _quotes(text: str, delimiter: str) -> list[str]:
    """Depart from double quotes only on evidence, since a wrong guess would change cells."""
    mark, text = re.escape(delimiter), re.sub("\r\n?", "\n", text[:20_000_000]).strip("\n")
    if re.match(rf"'[^'=+@-][^']*'({mark}'|\n)", text):  # They enclose the names.
        return ["'", '"']
    rest, whole = _QUOTED.subn("", text.replace(delimiter, ",") if delimiter == " " else text)
    if is_bare_tsv := delimiter == "\t" and not text.startswith('"'):  # Few cells need quotes.
        needy = [cell for cell in _QUOTED.findall(text) if re.search('[\t\n"]', cell[1:-1])]
        whole, tabs = len(needy), {line.count("\t") for line in text.split("\n") if line}
        if len(tabs) == 1 and any("\t" in cell and "\n" in cell for cell in needy):
            return [""]  # Every line is a whole row, and two stray quotes would merge some.
    # A broken quote among whole ones is damage, as is one in a last line that was cut off.
    broken = re.findall(f'(?m)(^|{mark})"', rest if is_bare_tsv else rest.rpartition("\n")[0])
    encloses = "'" in rest and re.search(rf"(?m)(^|{mark})'[^'\n]*{mark}[^'\n]*'({mark}|$)", rest)
    return ['"', *[""] * (len(broken) > whole), *["'"] * bool(encloses)]


def _lines(path: Path, text: str, delimiter: str, quote: str, escape: str) -> Iterator[Line]:
    if escape:  # The csv module would also drop a backslash that escapes nothing.
        escaped = rf"\\([\\\r\n{re.escape(quote + delimiter)}])?"
        text = re.sub(escaped, lambda match: match[0] if match[1] else "\\\\", text)
    line = 1
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quotechar=quote or None,
        escapechar=escape or None,
        skipinitialspace=True,
        strict=True,  # A quote that is never closed would swallow the rows below it.
    )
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
