"""A table's column of labels, as `albl init`, `tell` and `compare` all read it."""

import re
from collections import Counter

import pandas as pd

from albl._messages import listing, quoted
from albl.tables.spelling import fold
from albl.tables.table import Table

SKIP = "?"
LABEL, SOURCE, MARGIN = "label", "source", "margin"
CONFIDENCE, CHANCE = "confidence", "p_"  # The second comes before the name of a class.
GIVEN, PREDICTED = "given", "predicted"
DUPLICATE_OF = "duplicate_of"

# As JSON or Python writes a list of no label or of one.
_LIST = re.compile(r"""\[\s*(?:"([^"\\]*)"|'([^'\\]*)'|(-?\d+))?\s*\]""")


def take_labels(table: Table, column: str) -> pd.Series:
    """Remove the column from the table and return it, without any predictions of albl's own."""
    labels, source = _out_of_lists(table, table.cells.pop(column)), table.find(SOURCE)
    sources = set(map(fold, table.cells[source].unique())) - {""} if source else set()
    # People write their own words into an export's column, such as "checked".
    is_export = sources <= {GIVEN, PREDICTED} or (PREDICTED in sources and table.find(MARGIN))
    if fold(column) != LABEL or not sources or not is_export:
        return labels
    predicted = table.cells[source].map(fold) == PREDICTED
    table.cells = table.cells.drop(columns=[source, *_model_columns(table)])
    if predicted.any():
        table.notes.append(
            f"left out {predicted.sum():,} labels whose source is {PREDICTED!r}; "
            "empty that cell where you checked or changed the label"
        )
    return labels.where(~predicted, "")


def _out_of_lists(table: Table, labels: pd.Series) -> pd.Series:
    lists = {text: match for text in labels.unique() if (match := _LIST.fullmatch(text))}
    labels = labels.map(lambda t: "".join(lists[t].groups("")).strip() if t in lists else t)
    if len(several := labels[labels.str.match(r"""\[\s*["'].*,.*["']\s*\]$""")]):
        raise table.error(several.index[0], f"a row takes one label, not {quoted(several.iloc[0])}")
    return labels


def _model_columns(table: Table) -> list[str]:
    """Return an export's columns of margins and chances, which would give its labels away."""
    names, margin = list(table.cells.columns), table.find(MARGIN)
    after = names[names.index(margin) + 1 :] if margin else []
    doubts = [
        name for name in after if name in (CONFIDENCE, DUPLICATE_OF) or name.startswith(CHANCE)
    ]
    return [margin, *doubts] if margin else []


def in_one_spelling(table: Table, labels: pd.Series) -> pd.Series:
    """Give each class its commonest spelling, and note which were merged."""
    classes: dict[str, list[str]] = {}
    for spelling, _ in Counter(labels).most_common():
        classes.setdefault(fold(spelling), []).append(spelling)
    for spellings in classes.values():
        if len(spellings) > 1:
            table.notes.append(f"the labels {listing(spellings)} count as one class")
    return labels.map({one: spellings[0] for spellings in classes.values() for one in spellings})
