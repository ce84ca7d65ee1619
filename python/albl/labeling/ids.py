"""Find rows by their ids, as files bring them back."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from albl._messages import listing, quoted
from albl.labeling.project import Project
from albl.labeling.records import rows_by_id
from albl.tables.spelling import fold
from albl.tables.table import Table

_DECIMAL = re.compile(r"0*(\d+)(?:[.,](\d*?)0*)?")
_SPARE_ZERO = re.compile(r"0\d+([.,]\d+)?|\d+[.,]\d*[1-9]0+")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


class Ids:
    """Finds a row by its id or a duplicate's, even if a spreadsheet took the id for a number."""

    def __init__(self, project: Project, texts: Iterable[str]) -> None:
        ledger, ids, self._rows = project.ledger(), project.ids, rows_by_id(project)
        self._pending = {ids[row] for row in (*ledger.pending, *ledger.in_review)}
        self._zeros_survived = any(map(_SPARE_ZERO.fullmatch, texts))

    @cached_property
    def _loose(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self._rows:
            names[loose_id(name)].append(name)
        return names

    def row(self, text: str) -> int:
        return self._rows[self.name(text)]

    def name(self, text: str) -> str:
        """Return the id as the project spells it."""
        if not text:
            raise ValueError("this line has no id; fill it in, or delete the line")
        is_exact = text in self._rows
        if is_exact and (text in self._pending or self._zeros_survived):
            return text
        alike = self._loose.get(loose_id(text), [])
        # "7" is taken at its word, unless it is "007" that was asked for.
        if is_exact and (not _DECIMAL.fullmatch(text) or self._pending.isdisjoint(alike)):
            return text
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise ValueError(
                f"the id {quoted(text)} could be any of {listing(alike)}; xlsx keeps ids intact"
            )
        hint = "; a spreadsheet rounded it, which xlsx avoids" if _ROUNDED.fullmatch(text) else ""
        raise ValueError(f"unknown id {quoted(text)}{hint}")


def loose_id(text: str) -> str:
    return as_number(fold(text).lstrip("'"))


def as_number(text: str) -> str:
    """Return one spelling for all that a spreadsheet takes for the same number."""
    number = _DECIMAL.fullmatch(text.lstrip("'"))
    return f"{number[1]}.{number[2] or ''}" if number else text


def distinct_ids(table: Table, name: str) -> list[str]:
    """Return a column of ids for new rows, or refuse it."""
    lines: dict[str, int] = {}
    for line, text in table.cells[name].items():
        if not text:
            raise table.error(line, "this line has no id; fill it in, or delete the line")
        if lines.setdefault(text, line) != line:
            raise table.error(line, f"duplicate id {quoted(text)}: it is on line {lines[text]} too")
    return list(lines)
