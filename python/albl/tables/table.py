"""A table of text cells that remembers where each came from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from albl._messages import listing, printable
from albl.tables.options import UNGUIDED, Reading
from albl.tables.spelling import fold

Line = tuple[int, list[str]]


@dataclass
class Grid:
    """The lines of a file that hold anything, before a header is chosen."""

    lines: list[Line]
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)
    named: bool = False  # The format itself says that the first line is the header.
    aside: list[str] = field(default_factory=list)
    unsaved: set[int] = field(default_factory=set)  # Columns with formulas that have no value.
    shown_as_percent: set[int] = field(default_factory=set)
    records: dict[int, str] = field(default_factory=dict)


@dataclass
class Table:
    """The cells of one file.

    Attributes
    ----------
    name
        The file's name, for messages.
    cells
        Strings, empty where the file has nothing. The index holds line numbers.
    delimiter
        What separated the fields, if the file was text.
    notes
        What the reader decided that its user should hear of.
    aside
        The columns that the format knows to say nothing about a row's content.
    header_given
        Whether the format or a flag said where the header is.
    records
        The text of each reference as it came, by its first line.
    shown_as_percent
        The columns in which a spreadsheet shows 0.05 as 5%.
    """

    name: str
    cells: pd.DataFrame
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)
    header_line: int = 1
    reading: Reading = UNGUIDED
    aside: list[str] = field(default_factory=list)
    header_given: bool = False
    records: dict[int, str] = field(default_factory=dict)
    shown_as_percent: list[str] = field(default_factory=list)

    def find(self, name: str) -> str | None:
        """Return the column that is called `name`, apart from case and spaces."""
        return next((str(c) for c in self.cells.columns if fold(c) == fold(name)), None)

    def require(self, name: str) -> str:
        """Return the column that is called `name`, or raise an error that lists the others."""
        found = self.find(name)
        if found is None:
            raise self.error(
                self.header_line,
                f"there is no column {name!r}; the header has {listing(list(self.cells.columns))}",
            )
        return found

    def require_all(self, options: Sequence[str]) -> list[str]:
        """Return the columns that repeated or comma-separated options name."""
        names = [n for text in options for n in ([text] if self.find(text) else text.split(","))]
        return list(dict.fromkeys(map(self.require, names)))

    def error(self, line: int, message: str) -> ValueError:
        notes = "".join(f" (note: {printable(note)})" for note in self.notes)
        return ValueError(f"{self.name}, line {line}: {message}{notes}")

    def line_error(self, line: int, message: str) -> ValueError:
        """Return the error for a line that the table might do without."""
        return self.error(line, f"{message}; to leave the line out, pass --skip-rows {line}")

    def log_notes(self) -> None:
        for note in self.notes:
            logging.getLogger("albl").warning(printable(f"note: {self.name}: {note}"))
