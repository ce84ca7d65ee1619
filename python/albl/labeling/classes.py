"""Match typed names to classes or tags."""

import difflib
import re
from collections.abc import Iterable

from albl._messages import quoted
from albl.labeling.ledger import Ledger
from albl.labeling.tasks import CLASSES, Task
from albl.tables.labels import SKIP
from albl.tables.spelling import fold, unjoined

MAX_CLASSES = 1_000
MAX_LABEL_CHARACTERS = 200

_DIGITS = re.compile(r"\d+")
_TYPO_SIMILARITY = 0.75


class Classes:
    """The known classes, found by any spelling that differs only in case or spaces."""

    def __init__(self, names: Iterable[str] = (), task: Task = CLASSES) -> None:
        self.task = task
        self._names = {fold(name): name for name in names}

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    def find(self, text: str) -> str | None:
        """Return the class or the skip that `text` stands for."""
        key = fold(text)
        return SKIP if key == SKIP else self._names.get(key)

    def twin(self, text: str) -> str | None:
        """Return another class whose name differs only in how its words are joined."""
        others = (name for key, name in self._names.items() if key != fold(text))
        return next((name for name in others if unjoined(name) == unjoined(text)), None)

    def meant_by(self, text: str) -> str | None:
        """Return the class of which `text` looks like a misspelling."""
        near = (name for key, name in self._names.items() if _is_typo(fold(text), key))
        return self.twin(text) or next(near, None)

    def add(self, text: str) -> str:
        """Return what `text` stands for, as a new class if need be."""
        if found := self.find(text):
            return found
        noun, nouns = self.task.noun, self.task.nouns
        if not fold(text):
            raise ValueError(f"a {noun} needs a name")
        self.task.check_name(text, self.find)
        if len(text) > MAX_LABEL_CHARACTERS:
            raise ValueError(
                f"{quoted(text)} is too long for a {noun}: "
                f"the limit is {MAX_LABEL_CHARACTERS} characters"
            )
        if len(self._names) >= MAX_CLASSES:
            raise ValueError(
                f"{quoted(text)} is one {noun} too many: the limit is {MAX_CLASSES:,} {nouns}"
            )
        self._names[fold(text)] = name = " ".join(text.split())
        return name


def _is_typo(text: str, name: str) -> bool:
    """Words that begin differently, as "included" and "excluded" do, tend to be opposites."""
    if text == name or _DIGITS.findall(text) != _DIGITS.findall(name):
        return False
    if text[:1] != name[:1]:
        return len(name) > 4 and name[1:] in (text, text[1:], text[:1] + text[2:])
    return difflib.SequenceMatcher(None, text, name).ratio() >= _TYPO_SIMILARITY


def twin_warnings(old: Iterable[str], new: Iterable[str], task: Task) -> list[str]:
    """Name the new classes that look like another one."""
    known, warnings = Classes(old), []
    for name in new:
        if twin := known.twin(name):
            warnings.append(
                f"the new {task.noun} {quoted(name)} looks like {quoted(twin)}; "
                "if they are the same, `albl rename` merges them"
            )
        known.add(name)
    return warnings


def successor(ledger: Ledger, text: str) -> str | None:
    """Return the class that was once called `text`: habits outlive a rename."""
    for entry in reversed(ledger.class_changes):
        if entry.action == "rename" and fold(entry.label) == fold(text):
            name = ledger.name_now(entry.detail, since=entry.number)
            return name if name in ledger.classes else None
    return None
