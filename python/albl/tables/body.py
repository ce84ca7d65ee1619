"""Refuse lines below the header that are no rows: totals, and the rest of a broken cell."""

import re
from itertools import islice, pairwise
from math import isclose

from albl._messages import quoted
from albl.tables.table import Line, Table
from albl.tables.values import MISSING, is_number, number

_TOTAL = re.compile(
    r"((grand |sub)?tota?al[est]?|sum(m[ae])?|gesamt(ergebnis)?|итого|合計|总计):?|\(\d+ rows\)",
    re.IGNORECASE,
)


def check_no_totals(table: Table, body: list[Line]) -> None:
    for at in range(len(body))[-3:]:  # A source or a date may stand below the totals.
        rows, (line, cells) = body[:at], body[at]
        word, *rest = filter(None, cells)
        is_named = _TOTAL.fullmatch(word) and (rest or word[0] == "(") and all(map(is_number, rest))
        above = [_summands(cell, rows, n) for n, cell in enumerate(cells) if is_number(cell)]
        sums = len(above) - above.count(0)
        is_no_chance = sums + (not cells[0]) > 1 or max(above, default=0) > 7
        if is_named or (2 * sums >= len(above) and is_no_chance):
            raise table.line_error(line, f"{quoted(word)} looks like a line of totals")


def _summands(cell: str, above: list[Line], column: int) -> int:
    """Return how many numbers above add up to the cell, if at least three do, or else 0."""
    for mark in ".,":
        parts = (number("".join(cells[column : column + 1]), mark) for _, cells in above)
        total, found = number(cell, mark), [part for part in islice(parts, 200) if abs(part) > 0]
        if len(above) <= 200 or 2 * abs(total) > sum(map(abs, found)) > 0:  # Or it is a mere row.
            found += (part for part in parts if abs(part) > 0)
            if len(found) > 2 and isclose(sum(found), total, rel_tol=1e-4):
                return len(found)
    return 0


def check_no_broken_text(table: Table, body: list[Line]) -> None:
    """Find words among the ids of the first column, below a line that ends in a sentence."""
    ids = [cells[0] for _, cells in body if re.fullmatch(r"\S*\d\S*", cells[0])]
    if not table.delimiter or len(set(ids)) < max(len(ids), 8, 0.6 * len(body)):
        return
    for (_, above), (line, (first, *_)) in pairwise(body):
        is_words = first.lower() not in MISSING and not re.fullmatch(r"\S*\d\S*", first)
        if is_words and above[1:] and above[-1].count(" ") > 1:
            raise table.error(
                line,
                f"{quoted(first)} stands among ids, as if a cell above went on here; quote cells "
                f"that hold line breaks, or pass --header-row {table.header_line} if this is a row",
            )
