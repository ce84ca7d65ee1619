"""Log which state each export shows."""

import json
from collections.abc import Sequence
from pathlib import Path

from albl.labeling.ledger import Entry, Ledger

_MARGINS = 32


def export_entry(
    ledger: Ledger, path: Path, rows: Sequence[int] = (), margins: Sequence[str] = ()
) -> Entry:
    """Return the entry for an export. A few of its margins tell it from one with like labels."""
    pairs = sorted((int(row), text) for row, text in zip(rows, margins, strict=True) if text)
    detail = {"name": path.name, "margins": pairs[:: len(pairs) // _MARGINS + 1]}
    return Entry("file", "write", detail=json.dumps(detail), basis=ledger.length)
