"""A table's column of labels, as `albl init`, `tell` and `compare` all read it."""

import re
from collections import Counter
from typing import Literal

import pandas as pd

from albl._messages import listing, quoted
from albl.tables.kinds import Column
from albl.tables.spelling import fold
from albl.tables.styles import numbers_in
from albl.tables.table import Table
from albl.tables.tags import listed, mixture_in
from albl.tables.values import best_readings, is_number, present, styles_for, unit_of

SKIP = "?"
LABEL, SOURCE, MARGIN = "label", "source", "margin"
CONFIDENCE, CHANCE = "confidence", "p_"  # The second comes before the name of a class.
LOW, HIGH = "label_low", "label_high"
GIVEN, PREDICTED = "given", "predicted"
DUPLICATE_OF = "duplicate_of"
SUGGESTED = "suggested"  # The end of the name of a source's column.
LARGEST = 1e99  # A learner refuses 1e100.

# As JSON or Python writes a list of no label or of one.
_LIST = re.compile(r"""\[\s*(?:"([^"\\]*)"|'([^'\\]*)'|(-?\d+))?\s*\]""")
_FEW_VALUES = 20


def take_labels(table: Table, column: str, task: str = "classes") -> pd.Series:
    """Remove the column from the table and return it, without any predictions of albl's own."""
    labels = table.cells.pop(column)
    if task != "tags":
        labels = _out_of_lists(table, labels)
    if (predicted := leave_export(table, column)) is None:
        return labels
    if predicted.any():
        table.notes.append(
            f"left out {predicted.sum():,} labels whose source is {PREDICTED!r}; "
            "empty that cell where you checked or changed the label"
        )
    return labels.where(~predicted, "")


def leave_export(table: Table, column: str) -> pd.Series | None:
    """If the column is an export's, drop what albl added, and mark its predictions."""
    if fold(column) != LABEL or not (source := table.find(SOURCE)):
        return None
    sources = set(map(fold, table.cells[source].unique())) - {""}
    # People write their own words into an export's column, such as "checked".
    if not (sources <= {GIVEN, PREDICTED} or (PREDICTED in sources and table.find(MARGIN))):
        return None
    if suggested := list(filter(is_suggested, _after(table, source))):
        table.notes.append(f"left out the export's suggestions, {listing(suggested)}")
        table.cells = table.cells.drop(columns=suggested)
    if not sources:
        return None
    predicted = table.cells[source].map(fold) == PREDICTED
    table.cells = table.cells.drop(columns=[source, *_model_columns(table)])
    return predicted


def _out_of_lists(table: Table, labels: pd.Series) -> pd.Series:
    lists = {text: match for text in labels.unique() if (match := _LIST.fullmatch(text))}
    labels = labels.map(lambda t: "".join(lists[t].groups("")).strip() if t in lists else t)
    if len(several := labels[labels.str.match(r"""\[\s*["'].*,.*["']\s*\]$""")]):
        raise table.error(several.index[0], f"a row takes one label, not {quoted(several.iloc[0])}")
    return labels


def _model_columns(table: Table) -> list[str]:
    """Return an export's columns of margins and chances, which would give its labels away."""
    if not (margin := table.find(MARGIN)):
        return []
    ours = (CONFIDENCE, LOW, HIGH, DUPLICATE_OF)
    doubts = [name for name in _after(table, margin) if name in ours or name.startswith(CHANCE)]
    return [margin, *doubts]


def _after(table: Table, column: str) -> list[str]:
    """An export's own columns come before those that albl adds, whatever they are called."""
    names = list(table.cells.columns)
    return names[names.index(column) + 1 :]


def is_suggested(name: str) -> bool:
    return fold(name).endswith(SUGGESTED)


def in_one_spelling(table: Table, labels: pd.Series) -> pd.Series:
    """Give each class its commonest spelling, and note which were merged."""
    classes: dict[str, list[str]] = {}
    for spelling, _ in Counter(labels).most_common():
        classes.setdefault(fold(spelling), []).append(spelling)
    for spellings in classes.values():
        if len(spellings) > 1:
            table.notes.append(f"the labels {listing(spellings)} count as one class")
    return labels.map({one: spellings[0] for spellings in classes.values() for one in spellings})


def read_numbers(table: Table, cells: pd.Series, *, typed: bool = False) -> pd.Series:
    """Return the number in each cell, without the empty ones, the skips and the likes of "n/a".

    `typed` says that people wrote them beside columns whose decimal mark need not be theirs.
    """
    given = present(cells)
    if len(absent := cells[~cells.isin(["", SKIP])].drop(given.index)):
        table.notes.append(
            f"a cell such as {quoted(absent.iloc[0])} on line {absent.index[0]} holds no number, "
            f"and counts as empty ({len(absent):,} of the labels)"
        )
    if given.empty:
        return given.astype(float)
    _check_units(table, given)
    return numbers_in(table, given, Column(str(cells.name), "number"), alone=typed)


def _check_units(table: Table, cells: pd.Series) -> None:
    """A column of features may mix units. Labels that do would be wrong by their ratio."""
    if (units := (each := cells.map(unit_of))[each != ""]).empty:
        return
    if len(others := units[units != units.iloc[0]]):
        first, other = quoted(cells[units.index[0]]), quoted(cells[others.index[0]])
        raise table.error(others.index[0], f"{other} has another unit than {first}")
    if units.iloc[0] != "%":
        table.notes.append(f"column {cells.name!r}: the unit {quoted(units.iloc[0])} is dropped")
    elif len(bare := cells[(each == "") & cells.str.contains("[1-9]")]):
        cause = "has no percent sign, unlike others in its column"
        raise table.error(bare.index[0], f"{quoted(bare.iloc[0])} {cause}")


def apparent_task(cells: pd.Series) -> Literal["tags", "number"] | None:
    """Return the task of a column of labels that plainly holds no classes."""
    given = present(cells)
    texts = list(given.unique())
    if any(len(listed(text) or ()) > 1 and text[0] != "(" for text in texts):
        return "tags"
    # A few labels may share no tag. Unlike paths in a tree, they then begin in many ways.
    lengths, firsts = {t.count(";") for t in texts}, {t.partition(";")[0] for t in texts}
    marks = ";" if all(map(is_number, texts[:100])) else ";,|"  # A comma may be a decimal mark.
    if any(mixture_in(texts, mark) for mark in marks) or (
        len(lengths) > 2 and 2 * len(firsts) > len(texts)
    ):
        return "tags"
    return "number" if len(texts) > 2 and _are_measurements(given) else None


def _are_measurements(cells: pd.Series) -> bool:
    """Classes may be numbered, or be ratings or codes. Those repeat, or count up from the start."""
    readings = best_readings(cells, "number", styles_for(cells, "number"))
    numbers = next(iter(readings.values())).dropna()
    if len(numbers) < 0.9 * len(cells) or cells.str.match(r"0\d").any():
        return False
    distinct = numbers.nunique()
    rarely_repeat = distinct > 0.7 * len(numbers)
    if (numbers % 1 != 0).any():
        return bool(distinct > _FEW_VALUES or rarely_repeat)
    are_spread = numbers.max() - numbers.min() > 5 * distinct
    return bool(are_spread and distinct > _FEW_VALUES * (1 if rarely_repeat else 5))
