"""A table of text cells that remembers where each came from."""

import importlib
import logging
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import ModuleType

import pandas as pd

MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_CELL_CHARACTERS = 131_072  # The csv module's own limit.
MAX_BYTES = 500_000_000
MAX_TITLE_LINES = 20

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?")  # Three zeros would be a thousand.
_SPACE = re.compile(r"[\s\u200b\ufeff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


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
    """

    name: str
    cells: pd.DataFrame
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)
    header_line: int = 1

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

    def log_notes(self) -> None:
        for note in self.notes:
            logging.getLogger("albl").warning(printable(f"note: {self.name}: {note}"))


def fold(text: str) -> str:
    """Return a key that is equal for spellings which differ in case, spaces or a final ``.0``."""
    key = _SPACE.sub("", unicodedata.normalize("NFKC", text).casefold())
    whole = _WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def quoted(text: str) -> str:
    """Quote the start of a user's text, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(texts: list[str], most: int = 12) -> str:
    """Quote the first few of a user's texts, for a message."""
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(quoted(text) for text in texts[:most]) + rest


def import_extra(module: str, purpose: str) -> ModuleType:
    """Import a module of the ``label`` extra, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs the extra 'label': pip install flask openpyxl pyarrow waitress"
        ) from error
