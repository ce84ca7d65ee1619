"""Tell which references are the same one: by DOI, or by title and year."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl.tables.kinds import FEATURE_KINDS, Column
from albl.tables.spelling import fold
from albl.tables.table import Table

# What databases and reference managers call each field in a table, without case and spaces.
_NAMES = {
    "title": ("title", "articletitle", "documenttitle"),
    "abstract": ("abstract", "abstractnote"),
    "year": ("year", "publicationyear", "publishedyear"),
    "doi": ("doi",),
    "keywords": ("keywords", "authorkeywords"),
    "authors": ("authors", "author"),
    "journal": ("journal", "journalname"),
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names}
_DOI = re.compile(r"10\.\d{4,9}/\S*[^\s.,;]")
_MARKUP = re.compile(r"</?(?:i|b|em|su[bp]|inf|italic|scp)>|[\u0300-\u036f]")


def field_of(name: str) -> str | None:
    return _FIELDS.get(fold(name).replace("_", ""))


def under_known_names(table: Table, columns: Sequence[Column]) -> None:
    """Rename a later table's fields that the project has under another database's name."""
    for column in columns:
        field = field_of(column.name)
        others = [name for name in table.cells if field_of(name) == field]
        if field and others and not table.find(column.name):
            table.cells = table.cells.rename(columns={others[0]: column.name})


def are_references(columns: Sequence[Column], is_search: bool) -> bool:
    """Tell a table of references from one that only cites them, as one of sentences may."""
    fields = {field_of(column.name) for column in columns}
    has_more = any(c.kind in FEATURE_KINDS and not field_of(c.name) for c in columns)
    if "title" not in fields or any(column.kind == "image" for column in columns):
        return False
    return bool(fields & {"abstract", "doi"}) and (is_search or not has_more)


class _Reference(NamedTuple):
    title: str
    abstract: str
    year: str
    doi: str

    def is_same_as(self, other: "_Reference") -> bool:
        """Of two with one title and year. Many an "Editorial" has those, but a DOI of its own."""
        if self.abstract and self.abstract == other.abstract:
            return True
        return not (self.doi and other.doi) and bool(self.year or self.abstract == other.abstract)


def rows_for(cells: pd.DataFrame, known: pd.DataFrame, size: int) -> NDArray[np.intp]:
    """Return the row of each new reference: that of an earlier copy, or the next from `size` on.

    `known` holds the project's references, with their rows as its index.
    """
    references = [*_references(known), *_references(cells)]
    groups = [*known.index, *range(size, size + len(cells))]
    by_doi: dict[str, int] = {}
    by_title = defaultdict[tuple[str, str], dict[_Reference, int]](dict)
    # Those without a DOI come last, so that they can match under any title that a DOI has.
    for at in sorted(range(len(groups)), key=lambda at: (at >= len(known), not references[at].doi)):
        one = references[at]
        alike = by_title[one.title, one.year] if one.title else {}
        if at >= len(known):
            same = (group for other, group in alike.items() if one.is_same_as(other))
            groups[at] = by_doi[one.doi] if one.doi in by_doi else next(same, groups[at])
        # A copy without a DOI must not join another DOI to its group.
        if one.doi or groups[at] not in alike.values():
            alike.setdefault(one, groups[at])
        if one.doi:
            by_doi.setdefault(one.doi, groups[at])
    rows = np.array(groups[len(known) :], np.intp)
    rows[rows >= size] = size + pd.factorize(rows[rows >= size])[0]
    return rows


def merged(cells: pd.DataFrame, rows: NDArray[np.intp]) -> pd.DataFrame:
    """Return the first filled cell of each row's copies, since a database may lack the abstract."""
    return cells.where(cells != "").groupby(rows).first().fillna("").astype(object)


def _references(cells: pd.DataFrame) -> Iterator[_Reference]:
    def texts(field: str) -> list[str]:
        lines = cells[[name for name in cells if field_of(name) == field]].to_numpy()
        return [next(filter(None, line), "").casefold() for line in lines]

    for title, abstract, year, doi in zip(*map(texts, _Reference._fields), strict=True):
        year, doi = (
            "".join(found[:1]) for found in (re.findall(r"\d{4}", year), _DOI.findall(unquote(doi)))
        )
        yield _Reference(_letters(title), _letters(abstract), year, doi)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", _MARKUP.sub("", unicodedata.normalize("NFKD", html.unescape(text))))
