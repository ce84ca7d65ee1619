"""Log which state each export shows, so that `albl tell` can see what was edited in it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from albl.labeling.entries import Entry
from albl.labeling.ledger import Ledger

_MARGINS = 32


class Export(NamedTuple):
    """A few of its `margins`, by row, tell an export from another with nearly the same labels."""

    basis: int
    name: str
    margins: dict[int, float]


def export_entry(
    ledger: Ledger, path: Path, rows: Sequence[int] = (), margins: Sequence[str] = ()
) -> Entry:
    pairs = sorted((int(row), float(text)) for row, text in zip(rows, margins, strict=True) if text)
    detail = {"name": path.name, "margins": pairs[:: len(pairs) // _MARGINS + 1]}
    return Entry("file", "write", detail=json.dumps(detail), basis=ledger.length)


def exports(ledger: Ledger) -> list[Export]:
    """Return the exports, oldest first. Up to format 2, any written file may have been one."""
    found = []
    for entry in ledger.writes:
        if entry.basis is None:
            found.append(Export(entry.number, "", {}))
        elif entry.detail:
            detail = json.loads(entry.detail)
            found.append(Export(entry.basis, detail["name"], dict(detail["margins"])))
    return found
