"""Write references for a reference manager: each as it came, with albl's decision added."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from albl._references import OUR_DECISION, as_ris
from albl.tables.extra import import_extra
from albl.tables.labels import LABEL, PREDICTED, SOURCE

_TAG = re.compile("(?!ER|UK|TY)[A-Z][A-Z0-9]")
_NOTE = "albl: "
_EARLIER_NOTE = re.compile(rf"(?m)^\s*(?:N1|GN) +- (?:GN: )?{_NOTE}.*\n")
_LABEL_FIELD = re.compile(r"(?m)^[ \t]*LB +-(.*)\n")


def is_reference_file(path: Path) -> bool:
    return path.suffix.lower() in (".ris", ".nbib")


def reference_file(
    path: Path,
    cells: pd.DataFrame,
    texts: Sequence[str],
    added: Mapping[str, Sequence[str]],
    *,
    labels_are_ours: bool = False,
) -> bytes:
    """Return the file's bytes. A line without a text of its own is written from its cells.

    `labels_are_ours` says that the field LB was imported, so that a decision takes its place.
    """
    is_pubmed = path.suffix.lower() == ".nbib"
    if is_pubmed and not all(text.startswith("PMID-") for text in texts):
        raise ValueError(f"{path.name}: not every reference came in PubMed's format; write .ris")
    records = []
    for at, (text, line) in enumerate(zip(texts, cells.to_dict("records"), strict=True)):
        ours = {name: _one_line(column[at]) for name, column in added.items() if column[at]}
        said = ", ".join(f"{_one_line(name)} {value}" for name, value in ours.items())
        note = _NOTE + said if LABEL in ours else ""
        if is_pubmed:
            records.append(_EARLIER_NOTE.sub("", f"{text}\n") + f"GN  - {note}\n" * bool(note))
        else:
            # A guess must not pass for a decision.
            label = "" if ours.get(SOURCE) == PREDICTED else ours.get(LABEL, "")
            record = as_ris(text) if text else _from_cells(line)
            records.append(_decided(record, label, note, labels_are_ours))
    return "\n".join(records).replace("\n", "\r\n").encode()


def _decided(record: str, label: str, note: str, labels_are_ours: bool) -> str:
    """Add the note, and the label too unless the record has one of its owner's."""
    earlier, field = OUR_DECISION.search(record), _LABEL_FIELD.search(record)
    fields, _, end = _EARLIER_NOTE.sub("", record).rpartition("\n")
    fields += "\n"
    own = field[1].strip() if field else ""
    if own and own != label and (labels_are_ours or (earlier and earlier[1] == own)):
        fields, own = _LABEL_FIELD.sub("", fields), ""
    fields += f"LB  - {label}\n" * bool(label and not own) + f"N1  - {note}\n" * bool(note)
    return f"{fields}{end}\n"


def _from_cells(line: Mapping[str, str]) -> str:
    """A column that is named like a field goes there, and any other into a note."""
    rispy = import_extra("rispy", "Writing RIS")
    tags = {name: tag for tag, name in rispy.TAG_KEY_MAPPING.items() if tag not in ("ER", "UK")}
    tags |= {"author": "AU", "journal": "JO", "url": "UR"}
    fields: dict[str, list[str]] = {}
    # The rest of a cell after a line break could pass for another field.
    for name, text in ((_one_line(n), _one_line(t)) for n, t in line.items() if t.strip()):
        tag = tags.get(name.lower()) or (name if _TAG.fullmatch(name) else None)
        if tag and tag in rispy.LIST_TYPE_TAGS:
            fields.setdefault(tag, []).extend(text.split("; "))
        elif tag and tag not in (*fields, "LB"):
            fields[tag] = [text]
        else:
            fields.setdefault("N1", []).append(f"{name}: {text}")
    fields = {"TY": ["JOUR"], **fields, "ER": [""]}
    return "\n".join(f"{tag}  - {text}" for tag, texts in fields.items() for text in texts)


def _one_line(text: str) -> str:
    return " ".join(text.splitlines()).strip()
