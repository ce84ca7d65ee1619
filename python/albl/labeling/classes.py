"""Match typed labels to classes."""

from collections.abc import Iterable

from albl.tables.labels import SKIP
from albl.tables.messages import quoted
from albl.tables.spelling import fold

MAX_CLASSES = 1_000
MAX_LABEL_CHARACTERS = 200


class Classes:
    """The known classes, found by any spelling that differs only in case or spaces."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = {fold(name): name for name in names}

    @property
    def names(self) -> list[str]:
        return list(self._names.values())

    def find(self, text: str) -> str | None:
        """Return the class or the skip that `text` stands for."""
        key = fold(text)
        return SKIP if key == SKIP else self._names.get(key)

    def add(self, text: str) -> str:
        """Return what `text` stands for, as a new class if need be."""
        if found := self.find(text):
            return found
        if not fold(text):
            raise ValueError("a class needs a name")
        if len(text) > MAX_LABEL_CHARACTERS:
            raise ValueError(
                f"{quoted(text)} is too long for a class: "
                f"the limit is {MAX_LABEL_CHARACTERS} characters"
            )
        if len(self._names) >= MAX_CLASSES:
            raise ValueError(
                f"{quoted(text)} is one class too many: the limit is {MAX_CLASSES:,} classes"
            )
        self._names[fold(text)] = name = " ".join(text.split())
        return name
