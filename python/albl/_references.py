"""The records of RIS and of PubMed's format, which tables are read from and projects write back."""

import io
import re
from collections.abc import Iterator

CONTENT = ("title", "abstract", "keywords", "year")
DECISION = "decision"
_RIS_FIELD = re.compile(r"\s*([A-Z][A-Z0-9])(?:\s{2}-|\s-(?=\s|$))\s*(.*)")
OUR_DECISION = re.compile(r"albl: (?:row \d+, )?label (.*), source given")

_START = re.compile(r"(?m)(?:^|\r)[ \t]*(TY {1,2}- \w|PMID- ?\d)")
_JOINT = re.compile(r"(?m)(?:\ufeff|(?<=^ER  -) *)(?=[A-Z][A-Z0-9]  - |PMID-)")  # Of two files.
_PUBMED_FIELD = re.compile(r"(?m)^(?=.{4}-)([A-Z]+)\s*-")
_PUBMED_TAGS = {"TI": "TI", "AB": "AB", "OAB": "N2", "FAU": "AU", "CN": "AU", "DP": "PY"}
_PUBMED_TAGS |= {"JT": "JO", "TA": "J2", "BTI": "T2", "VI": "VL", "IP": "IS", "PG": "SP"}
_PUBMED_TAGS |= {"MH": "KW", "OT": "KW", "PMID": "AN", "AD": "AD", "LA": "LA", "IS": "SN"}
_SYNONYMS = {"T1": "title", "N2": "abstract", "Y1": "year", "A1": "authors"}
_ONE_A_LINE = ("AU", "A1", "A2", "A3", "A4", "KW", "UR", "L1", "L2")  # As EndNote writes them.


def holds_references(text: str) -> bool:
    """Tell whether a record begins near the top, and not within a quoted cell."""
    start = _START.search(text, 0, 20_000)
    return start is not None and text.count('"', 0, start.start()) % 2 == 0


def records_in(name: str, text: str) -> Iterator[tuple[int, str]]:
    """Yield each record with its first line. Between records stand numbers and banners."""
    first, tags, lines = 0, list[str](), list[str]()
    for number, whole in enumerate([*io.StringIO(text, newline=None), "PMID-"], start=1):
        for line in _JOINT.sub("\n", whole.rstrip("\n")).replace("\ufeff", "").split("\n"):
            field = _RIS_FIELD.match(line)
            tag = "PMID" if line.startswith("PMID-") else field[1] if field else ""
            if tags[:1] == ["PMID"] and tag in ("PMID", "TY"):
                yield first, "\n".join(lines).rstrip()
                tags, lines = [], []
            if tags and (tag == "PMID" or (tag == "TY" and tag in tags)):
                raise ValueError(f"{name}, line {first}: a record must run from 'TY  -' to 'ER  -'")
            if tag or tags:
                first, tags, lines = first if tags else number, [*tags, tag], [*lines, line]
            if field and tag == "ER" and tags[0] != "PMID" and not field[2]:
                yield first, "\n".join(lines)
                tags, lines = [], []


def as_ris(record: str) -> str:
    """Return a record of PubMed's as RIS. A field that RIS has no tag for becomes a note."""
    if not record.startswith("PMID-"):
        return record
    parts = [" ".join(part.split()) for part in _PUBMED_FIELD.split(record)]
    fields = list(zip(parts[1::2], parts[2::2], strict=True))
    has = dict(fields)
    tags = _PUBMED_TAGS | {"AU": "" if "FAU" in has else "AU", "BTI": "T2" if "TI" in has else "TI"}
    lines = [
        f"{tags.get(tag) or 'N1'}  - {f'{tag}: ' * (not tags.get(tag))}{v}" for tag, v in fields
    ]
    dois = [f"DO  - {text[:-6]}" for _, text in fields if text.endswith(" [doi]")]
    return "\n".join([f"TY  - {'BOOK' if 'BTI' in has else 'JOUR'}", *lines, *dois[:1], "ER  - "])


def cells_of(record: str) -> dict[str, str]:
    """Return a record's fields by name, as a table shows them."""
    import rispy

    fields: list[list[str]] = []
    for line in filter(None, map(str.strip, as_ris(record).split("\n")[:-1])):
        field = _RIS_FIELD.match(line)
        if field and field[1] != "ER":
            fields.append(list(field.groups()))
        elif fields and fields[-1][0] not in _ONE_A_LINE:
            fields[-1][1] += f" {line}"
        else:
            fields.append([fields[-1][0] if fields else "N1", line])
    # rispy would drop what comes before the type, keep one of a repeated field, and split links.
    kind = next((text for tag, text in fields if tag == "TY"), "")
    lines = [f"TY  - {kind}", *(f"{tag}  - {text}" for tag, text in fields if tag != "TY"), "ER  -"]
    names = {tag: tag for tag, _ in fields} | rispy.TAG_KEY_MAPPING | _SYNONYMS
    options = {"mapping": names, "list_tags": [*names], "delimiter_tags_mapping": {}}
    [parsed] = rispy.loads("\n".join(lines), **options)
    cells = {"type_of_reference": parsed.pop("type_of_reference")}
    for name, parts in parsed.items():
        is_prose = name in ("title", "abstract")  # Some databases give these under two tags.
        cells[name] = " ".join(dict.fromkeys(parts)) if is_prose else "; ".join(parts)
    year = re.search(r"\d{4}", cells.get("year") or cells.get("date", ""))  # 2019/03//
    cells["year"] = year[0] if year else cells.get("year", "")
    notes = "\n".join(parsed.get("notes", ()))
    if decision := OUR_DECISION.search(notes) or re.search(r"ASReview_((?:ir)?relevant)", notes):
        cells[DECISION] = decision[1]
    return cells
