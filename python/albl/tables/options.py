"""What a user can say about a file, where the file itself leaves doubt."""

from dataclasses import dataclass

FORMATS = "CSV, TSV, xlsx, Parquet, JSON Lines, RIS or PubMed"


@dataclass(frozen=True)
class Reading:
    """The reading flags of a command. None leaves the choice to the reader.

    Attributes
    ----------
    quote
        The character that encloses cells, or "" if none does.
    header_row, skip_rows
        Line numbers, from 1. A `header_row` of 0 says that there is no header.
    kinds
        Pairs of a column's name and its kind.
    """

    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    skip_rows: tuple[range, ...] = ()
    decimal: str | None = None
    dayfirst: bool | None = None
    yearfirst: bool = False
    kinds: tuple[tuple[str, str], ...] = ()


UNGUIDED = Reading()
