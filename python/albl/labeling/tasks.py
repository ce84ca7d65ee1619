"""What a project's labels are: one class, several tags, or a number.

Whatever the task, a label is one text in the log and in files, and equal labels have equal texts.
So undo, conflicts and reviews know nothing of tasks. The names in a label are its classes: one,
any number of tags, or none.
"""

import re
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from albl._messages import quoted
from albl.tables.labels import LARGEST, SKIP, read_numbers
from albl.tables.spelling import fold
from albl.tables.table import Table
from albl.tables.tags import read_tags, tags_cell, tags_of

SHOWN_DIGITS, WRITTEN_DIGITS = 5, 8  # Of a predicted number, for a person and in a table.

_NO_LABEL = ("", SKIP)


class Task:
    """One class a row. The other tasks say how they differ from it.

    Attributes
    ----------
    noun, nouns
        What messages call the names in a label.
    first_model
        When there is a model, as the end of a sentence.
    how_to_answer
        What one who fills in a file must know.
    """

    name, noun, nouns = "classes", "class", "classes"
    first_model = "rows of two classes are labelled"
    how_to_answer = "? skips a row"
    is_numeric = False

    def read(self, table: Table, cells: pd.Series, *, typed: bool = False) -> pd.Series:
        """Return a file's labels as texts. `typed` is as for `read_numbers`."""
        return cells

    def names(self, label: str) -> tuple[str, ...]:
        return () if label in _NO_LABEL else (label,)

    def respelled(self, label: str, spell: Callable[[str], str]) -> str:
        """Return the label with `spell` applied to each of its names."""
        return label if label in _NO_LABEL else spell(label)

    def replaced(self, label: str, old: str, new: str) -> str:
        return self.respelled(label, lambda name: new if name == old else name)

    def key(self, label: str) -> Hashable:
        """Return what the spellings of one label have in common."""
        return fold(label)

    def check_name(self, name: str, is_known: Callable[[str], object]) -> None:
        """Refuse a new name that a file could not tell from something else."""

    def value(self, label: str) -> Any:
        """Return the label as the learner has it."""
        return label

    def text(self, value: Any, digits: int | None = None) -> str:
        """Return the text of a learner's label. A number is rounded to so many digits."""
        return str(value)

    def shown(self, label: str) -> str:
        """Return the label as a person reads it."""
        return label

    def choices(self, names: Iterable[str]) -> list[str]:
        """Return the answers that a spreadsheet's drop-down offers besides the skip."""
        return list(names)

    def next_choice(self, label: str, guess: str, chances: pd.Series) -> str:
        """Return what the model would give in place of a label that it doubts."""
        return str(chances.drop(label).idxmax())


class Tags(Task):
    """The text is the sorted tags, as `tags_cell` writes them."""

    name, noun, nouns = "tags", "tag", "tags"
    first_model = "two rows are labelled with different tags"
    how_to_answer = "; separates tags, - means none, and ? skips a row"

    def read(self, table: Table, cells: pd.Series, *, typed: bool = False) -> pd.Series:
        tags = read_tags(table, cells[cells.map(fold) != SKIP])
        if len(unsure := tags.index[[SKIP in one for one in tags]]):
            cell = quoted(cells[unsure[0]])
            raise table.error(unsure[0], f"{cell}: {SKIP!r} skips a row, so it must stand alone")
        return _with_skips(tags.map(tags_cell), cells)

    def names(self, label: str) -> tuple[str, ...]:
        return () if label in _NO_LABEL else _sorted_tags(label)

    def respelled(self, label: str, spell: Callable[[str], str]) -> str:
        return label if label in _NO_LABEL else self.text(set(map(spell, self.names(label))))

    def key(self, label: str) -> Hashable:
        return label if label in _NO_LABEL else frozenset(map(fold, self.names(label)))

    def check_name(self, name: str, is_known: Callable[[str], object]) -> None:
        if tags_of(name) == frozenset():
            raise ValueError(f"{quoted(name)} means that no tag applies, so it cannot be a tag")
        if all(map(is_known, re.split("[,;|]", name.strip(",;| ")))):
            raise ValueError(
                f"{quoted(name)} consists of known tags; only ';' separates the tags of a row"
            )

    def value(self, label: str) -> frozenset[str]:
        return frozenset(self.names(label))

    def text(self, value: Any, digits: int | None = None) -> str:
        if SKIP in value:
            raise ValueError(f"{SKIP!r} means a skip, so it cannot be a tag")
        return _tags_text(frozenset(value))

    def shown(self, label: str) -> str:
        return label if label in _NO_LABEL else ", ".join(self.names(label)) or "no tag"

    def choices(self, names: Iterable[str]) -> list[str]:
        return [*(tags_cell([name]) for name in names), tags_cell([])]

    def next_choice(self, label: str, guess: str, chances: pd.Series) -> str:
        if guess != label:
            return guess
        given = self.value(label)
        return self.text(given ^ {(chances - chances.index.isin(given)).abs().idxmax()})


class Number(Task):
    """The text is the shortest that gives the float again, so 5 and 5,0 are one label."""

    name, noun, nouns = "number", "number", "numbers"
    first_model = "two rows are labelled with different numbers"
    how_to_answer = "with a number; ? skips a row"
    is_numeric = True

    def read(self, table: Table, cells: pd.Series, *, typed: bool = False) -> pd.Series:
        numbers = read_numbers(table, cells, typed=typed)
        if len(huge := numbers.index[numbers.abs() > LARGEST]):
            raise table.error(huge[0], f"{quoted(cells[huge[0]])} is too large for a label")
        return _with_skips(numbers.map(self.text), cells)

    def names(self, label: str) -> tuple[str, ...]:
        return ()

    def respelled(self, label: str, spell: Callable[[str], str]) -> str:
        return label

    def key(self, label: str) -> Hashable:
        # A spreadsheet keeps 15 digits, and saving an export in one is no edit.
        return label if label in _NO_LABEL else f"{float(label):.15g}"

    def value(self, label: str) -> float:
        if not abs(number := float(label)) <= LARGEST:
            raise ValueError(f"{quoted(label)} is too large for a label")
        return number

    def text(self, value: Any, digits: int | None = None) -> str:
        number = float(value) + 0.0  # There is no -0.
        if digits:  # Whole digits stay, since zeros in their place would be no shorter.
            number = (
                round(number, 0) if abs(number) >= 10**digits else float(f"{number:.{digits}g}")
            )
        if number and not 1e-15 < abs(number) < 1e15:
            return repr(number)
        return np.format_float_positional(number, trim="-")


CLASSES, TAGS, NUMBER = Task(), Tags(), Number()
TASKS = {task.name: task for task in (CLASSES, TAGS, NUMBER)}

# Many rows share a label.
_tags_text = lru_cache(10_000)(tags_cell)


@lru_cache(10_000)
def _sorted_tags(label: str) -> tuple[str, ...]:
    return tuple(sorted(tags_of(label) or ()))


def _with_skips(labels: pd.Series, cells: pd.Series) -> pd.Series:
    """Give the cells that have no label their skip, or else an empty text."""
    given = labels.to_dict()
    texts = [given.get(line) or SKIP * (fold(cell) == SKIP) for line, cell in cells.items()]
    return pd.Series(texts, cells.index, object)
