"""The file of `--describe`: a line for each class, with its name and what it means."""

import json
import logging
import re
from pathlib import Path

from albl._messages import listing, quoted
from albl.labeling.classes import Classes
from albl.labeling.tasks import Task
from albl.tables.labels import SKIP
from albl.tables.options import Reading
from albl.tables.read import read_table
from albl.tables.spelling import fold

_NAMES = {
    "class",
    "classes",
    "label",
    "labels",
    "name",
    "category",
    "intent",
    "topic",
    "tag",
    "tags",
}
_MEANINGS = {"description", "descriptions", "meaning", "definition", "text"}
_LINE = re.compile(r"([^,;|\t:]+): *(.*)")
_FORM = "it needs two columns, class and description, or a JSON object of descriptions by class"


def read_descriptions(path: Path, declared: list[str], task: Task) -> dict[str, str]:
    """Return the descriptions by class. If any classes are `declared`, only those may appear."""
    if not path.is_file():
        raise ValueError(f"--describe: there is no file {str(path)!r}")
    is_json = path.suffix.lower() == ".json"
    pairs = _from_json(path) if is_json else _from_lines(path) or _from_table(path, declared)
    known, descriptions = Classes(declared, task), {}
    for text, description in pairs:
        if not text.strip() or known.find(text) == SKIP:
            raise ValueError(f"{path.name}: {quoted(description)} is given for no class")
        if declared and not known.find(text):
            raise ValueError(f"{path.name}: {quoted(text)} is not in --classes {listing(declared)}")
        if (name := known.add(text)) in descriptions:
            raise ValueError(f"{path.name}: the {task.noun} {quoted(name)} is described twice")
        descriptions[name] = " ".join(description.split())
    if not descriptions:
        raise ValueError(f"{path.name} describes no class: {_FORM}")
    if bare := [name for name, description in descriptions.items() if not description]:
        logging.getLogger("albl").warning(f"note: {path.name} does not describe {listing(bare)}")
    return descriptions


def _from_json(path: Path) -> list[tuple[str, str]]:
    try:
        pairs = json.loads(path.read_bytes(), object_pairs_hook=tuple)  # It keeps repeated names.
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path.name} is not JSON: {error}") from None
    if not isinstance(pairs, tuple) or not all(isinstance(text, str) for _, text in pairs):
        raise ValueError(f"{path.name} describes no class: {_FORM}")
    return list(pairs)


def _from_lines(path: Path) -> list[tuple[str, str]]:
    """Return the pairs of a text file whose lines all read `class: description`, or else none."""
    if path.suffix.lower() not in (".txt", ".yaml", ".yml"):
        return []
    lines = read_table(path, reading=Reading(delimiter="", quote="", header_row=0)).cells.iloc[:, 0]
    pairs = [(match[1], match[2]) for line in lines if (match := _LINE.fullmatch(line))]
    return pairs if len(pairs) == len(lines) else []


def _from_table(path: Path, declared: list[str]) -> list[tuple[str, str]]:
    cells = read_table(path, ["description"]).cells
    header = list(cells.columns)
    names, meanings = ([n for n in header if fold(n) in usual] for usual in (_NAMES, _MEANINGS))
    if len(names) == len(meanings) == 1:
        cells = cells[names + meanings]
    elif len(header) != 2:
        raise ValueError(f"{path.name} has the columns {listing(header)}, but {_FORM}")
    elif meanings:
        cells = cells[sorted(header, key=meanings.__contains__)]
    elif Classes(declared).find(header[0]) or header[0] not in names:
        cells = read_table(path, reading=Reading(header_row=0)).cells  # It has no header.
    return list(cells.itertuples(index=False, name=None))
