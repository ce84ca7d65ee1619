"""A table's column of labels, as `albl init`, `tell` and `compare` all read it."""

from collections import Counter

import pandas as pd

from albl.tables.messages import listing
from albl.tables.spelling import fold
from albl.tables.table import Table

SKIP = "?"
LABEL, SOURCE, MARGIN = "label", "source", "margin"
CONFIDENCE, CHANCE = "confidence", "p_"  # The second comes before the name of a class.
GIVEN, PREDICTED = "given", "predicted"


def take_labels(table: Table, column: str) -> pd.Series:
    """Remove the column from the table and return it, without any predictions of albl's own."""
    labels, source = table.cells.pop(column), table.find(SOURCE)
    sources = set(map(fold, table.cells[source].unique())) - {""} if source else set()
    if fold(column) != LABEL or not sources or not sources <= {GIVEN, PREDICTED}:
        return labels
    predicted = table.cells[source].map(fold) == PREDICTED
    table.cells = table.cells.drop(columns=[source, *_model_columns(table)])
    if predicted.any():
        table.notes.append(
            f"left out {predicted.sum():,} labels whose source is {PREDICTED!r}; "
            "empty that cell where you checked or changed the label"
        )
    return labels.where(~predicted, "")


def _model_columns(table: Table) -> list[str]:
    """Return an export's columns of margins and chances, which would give its labels away."""
    names, margin = list(table.cells.columns), table.find(MARGIN)
    after = names[names.index(margin) + 1 :] if margin else []
    doubts = [name for name in after if name == CONFIDENCE or name.startswith(CHANCE)]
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
