"""A column of suggestions, as `albl init`, `add`, `suggest` and `compare` all read it.

Programs write them, and a language model may say anything. So what is no label is left out and
counted, where a person's answer would be refused.
"""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from albl._messages import listing
from albl.tables.labels import LARGEST, SKIP, leave_export, read_numbers
from albl.tables.spelling import fold, unjoined
from albl.tables.table import Table
from albl.tables.tags import tags_of
from albl.tables.values import parse, styles_for

_AROUND = " \t\r\n\"'`*[]\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb\u300c\u300d"
_FAULTS = {
    "classes": "{} naming no class",
    "tags": "what names no tag in {}",
    "number": "{} giving no number",
}


class Names:
    """Finds a class or tag despite quotes, a final full stop, or other joints between its words."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        """`meanings` has the class for which each name stands."""
        self._exact = {fold(name): meant for name, meant in meanings.items()}
        alike: dict[str, set[str]] = {}
        for name, meant in meanings.items():
            alike.setdefault(unjoined(_bare(name)), set()).add(meant)
        self._loose = {key: meant.pop() for key, meant in alike.items() if key and len(meant) == 1}

    def find(self, text: str) -> str | None:
        return (
            self._exact.get(fold(text))
            or self._exact.get(fold(_bare(text)))
            or self._loose.get(unjoined(_bare(text)))
        )


class Meaning(NamedTuple):
    """A label as a learner takes it, or None, and the parts of the text that were left out."""

    label: Any
    strays: tuple[str, ...] = ()


def take_suggestions(table: Table, columns: Mapping[str, str], task: str) -> dict[str, pd.Series]:
    """Remove the sources' columns from the table, and return their texts."""
    texts = {source: table.cells[name].replace(SKIP, "") for source, name in columns.items()}
    table.cells = table.cells.drop(columns=list(columns.values()))
    for name in columns.values():
        leave_export(table, name)  # Its chances would give the suggestions away.
    if task != "number":
        return texts
    return {source: _respelt(table, cells) for source, cells in texts.items()}


def _respelt(table: Table, cells: pd.Series) -> pd.Series:
    """Only the file tells how to read a number."""
    bare = cells.map(_bare)
    readings = [parse(bare, "number", style) for style in styles_for(bare, "number")]
    numbers = read_numbers(table, bare[pd.concat(readings, axis=1).abs().le(LARGEST).any(axis=1)])
    return cells.mask(cells.index.isin(numbers.index), numbers.map(repr))


def meaning(text: str, task: str, names: Names) -> Meaning:
    """Return what one of those texts suggests."""
    if not text:
        return Meaning(None)
    if task == "tags":
        return _tags(text, names)
    label = _number(text) if task == "number" else names.find(text)
    return Meaning(label, (text,) * (label is None))


def note_strays(table: Table, texts: pd.Series, task: str, names: Names, advice: str = "") -> None:
    strays, rows = Counter[str](), 0
    for text, count in Counter(texts).items():
        if own := meaning(text, task, names).strays:
            strays.update(dict.fromkeys(own, count))
            rows += count
    if rows:
        what = _FAULTS[task].format(f"{rows:,} suggestion{'s' * (rows > 1)}")
        examples = listing([text for text, _ in strays.most_common(5)])
        table.notes.append(f"column {texts.name!r}: left out {what}, such as {examples}{advice}")


def _bare(text: str) -> str:
    return text.lstrip(_AROUND).rstrip(f"{_AROUND}.!\u3002")


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if abs(number := float(text)) <= LARGEST:
            return number
    return None


def _tags(text: str, names: Names) -> Meaning:
    with suppress(ValueError):
        if tags_of(text.strip("\"'`*. ")) == frozenset():
            return Meaning(frozenset())
    try:
        parts = sorted(tags_of(text) or ())
    except ValueError:  # It may be a list that was cut short, or has a full stop after it.
        parts = [text]
    found, strays = set(), []
    for part in parts:
        for piece in [part] if names.find(part) else re.split("[,;|]", part):
            if name := names.find(piece):
                found.add(name)
            elif _bare(piece):
                strays.append(piece.strip())
    if not found:  # That no tag is known does not say that none applies.
        return Meaning(None, tuple(strays or [text]))
    return Meaning(frozenset(found), tuple(strays))
