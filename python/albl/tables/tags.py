"""Several tags in one cell."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection

import pandas as pd

from albl._messages import listing, quoted
from albl.tables.spelling import fold
from albl.tables.table import Table

NO_TAG = "-"

_DASHES = (NO_TAG, "\u2013", "\u2014")  # A spreadsheet may correct a hyphen to a dash.
_SEPARATOR = re.compile("[;\uff1b\n]")  # Also a wide semicolon, and a line break in a cell.
_ITEM = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?\d++"""
# As JSON writes a list, or Python a list, tuple or set, or NumPy an array, which has no commas.
_LIST = re.compile(rf"(?:frozenset\(|set)?[\[({{]\s*+((?:(?:{_ITEM})[,\s]*+)*+)[\])}}]\)?")
_BROKEN_LIST = re.compile(r"""\[\s*["'{\[]""")


def tags_of(cell: str) -> frozenset[str] | None:
    """Return the tags in a cell, or None if it is empty. A dash or an empty list is no tag."""
    if not (cell := cell.strip()):
        return None
    names = listed(cell)
    if names is None:
        if _BROKEN_LIST.match(cell):
            raise ValueError(f'{quoted(cell)} is no list of tags, such as ["a", "b"]')
        names = [name for name in _SEPARATOR.split(cell) if name.strip() not in _DASHES]
    elif len(set(names)) < len(names) and set(names) <= {"0", "1"}:
        raise ValueError(f"{quoted(cell)} marks tags by 0 and 1; write their names instead")
    return frozenset(" ".join(name.split()) for name in names if fold(name))


def listed(cell: str) -> list[str] | None:
    """Return the items of a cell that is written as a list."""
    if cell == "frozenset()":
        return []
    if not (match := _LIST.fullmatch(cell)):
        return None
    try:
        return list(map(_item, re.findall(_ITEM, match[1])))
    except (ValueError, SyntaxError):
        return None


def _item(text: str) -> str:
    if text[0] == '"':
        return str(json.loads(text, strict=False))
    return str(ast.literal_eval(text)) if text[0] == "'" else text


def tags_cell(tags: Collection[str]) -> str:
    """Return the cell from which `tags_of` reads these tags."""
    names = sorted(tags)
    plain = ";".join(names) or NO_TAG
    # A spreadsheet may split the cell at ";", and would then run a part that looks like a formula.
    is_plain = all(name[:1] not in "[=+-@" for name in names) and tags_of(plain) == frozenset(names)
    return plain if is_plain else json.dumps(names, ensure_ascii=False)


def read_tags(table: Table, cells: pd.Series) -> pd.Series:
    """Return the tags of each cell that is not empty, each tag in its commonest spelling."""
    cells, read = cells[cells != ""], {}
    for text in cells.unique():
        try:
            read[text] = tags_of(text) or frozenset()
        except ValueError as error:
            raise table.error(cells.index[cells == text][0], str(error)) from None
    _check_separator(table, cells, read)
    spellings: dict[str, list[str]] = {}
    for name, _ in Counter(name for text in cells for name in sorted(read[text])).most_common():
        spellings.setdefault(fold(name), []).append(name)
    for same in spellings.values():
        if len(same) > 1:
            table.notes.append(f"the tags {listing(same)} count as one")
    if empty := sum(text.startswith("[") and not read[text] for text in cells):
        table.notes.append(
            f"an empty list says that no tag applies ({empty:,} of the labels); "
            "only an empty cell means unlabelled"
        )
    usual = {text: frozenset(spellings[fold(n)][0] for n in tags) for text, tags in read.items()}
    return pd.Series([usual[text] for text in cells], cells.index, object)


def _check_separator(table: Table, cells: pd.Series, read: dict[str, frozenset[str]]) -> None:
    """Refuse "a, b" beside "a" or "b": each mixture of tags would become a tag of its own."""
    has_several = any(len(tags) > 1 for tags in read.values())
    plain = [text for text in read if listed(text) is None]
    known = {fold(name) for tags in read.values() for name in tags}

    def joins_known(text: str, mark: str) -> bool:
        return any(mark in name and {*map(fold, name.split(mark))} <= known for name in read[text])

    for mark in ",|":
        # Where ";" is in use, a tag's name may well have a comma.
        joined = next((text for text in plain if joins_known(text, mark)), None)
        if mixture := joined if has_several else mixture_in(plain, mark):
            raise table.error(
                cells.index[cells == mixture][0],
                f"{quoted(mixture)} looks like several tags; separate them by ';', not {mark!r}, "
                "or write the cell as a JSON list",
            )


def mixture_in(texts: Collection[str], mark: str) -> str | None:
    """Return a text in which `mark` plainly separates tags.

    Tags come both first and later. The parts of a name such as "animal; dog" keep their places.
    """
    parts = {text: [key for key in map(fold, text.split(mark)) if key] for text in texts}
    firsts = {keys[0] for keys in parts.values() if keys}
    laters = {key for keys in parts.values() for key in keys[1:]}
    if (both := firsts & laters) and (len(both) > 1 or len(laters) <= 2):
        return next(text for text, keys in parts.items() if both.intersection(keys[1:]))
    return None
