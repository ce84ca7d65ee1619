"""Write a table as RIS records, for a reference manager."""

import re
from collections.abc import Mapping

import pandas as pd
import rispy

from albl.tables.labels import CHANCE, CONFIDENCE, LABEL, MARGIN, PREDICTED, SOURCE

_TAGS = {name: tag for tag, name in rispy.TAG_KEY_MAPPING.items() if tag not in ("ER", "UK")}
_TAGS |= {"author": "AU", "journal": "JO", "url": "UR"}
_TAG = re.compile("(?!ER|UK|TY)[A-Z][A-Z0-9]")
_OURS = (LABEL, SOURCE, MARGIN, CONFIDENCE, "row")
_OUR_NOTE = "albl: "


class _Writer(rispy.RisWriter):  # type: ignore[misc]
    NEWLINE = "\r\n"

    def set_header(self, count: int) -> str:
        return ""


def ris(cells: pd.DataFrame) -> bytes:
    """A column that is named like a field goes there, and any other into a note."""
    records = [_record(row) for row in cells.to_dict("records")]
    text: str = rispy.dumps(records, implementation=_Writer)
    return text.encode()


def _record(row: Mapping[str, str]) -> dict[str, object]:
    # The rest of a cell after a line break could pass for another field.
    cells = {_one_line(name): _one_line(text) for name, text in row.items() if text.strip()}
    ours = {name: cells[name] for name in cells if name in _OURS or name.startswith(CHANCE)}
    fields: dict[str, list[str]] = {}
    for name, text in cells.items():
        tag = _TAGS.get(name.lower()) or (name if _TAG.fullmatch(name) else None)
        if name in ours:
            continue
        if tag and tag in rispy.LIST_TYPE_TAGS:
            parts = (part for part in text.split("; ") if not part.startswith(_OUR_NOTE))
            fields.setdefault(tag, []).extend(parts)
        elif tag and tag not in fields:
            fields[tag] = [text]
        else:
            fields.setdefault("N1", []).append(f"{name}: {text}")
    if LABEL in ours and ours.get(SOURCE) != PREDICTED:  # A guess must not pass for a decision.
        fields["LB"] = [ours[LABEL]]
    if ours:
        note = ", ".join(f"{name} {text}" for name, text in ours.items())
        fields.setdefault("N1", []).append(_OUR_NOTE + note)
    (kind,) = fields.pop("TY", ["JOUR"])
    return {"type_of_reference": kind, "unknown_tag": fields}


def _one_line(text: str) -> str:
    return " ".join(text.splitlines()).strip()
