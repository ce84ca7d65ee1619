"""Write every row with a label: the project's own rows, or those of a new file."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from albl.labeling.model import Model
from albl.labeling.project import Project
from albl.labeling.sheets import check_output, write_rows, write_sheet
from albl.labeling.vectors import read_vectors
from albl.tables.kinds import FEATURE_KINDS, Column, settle_styles, typed_frame
from albl.tables.labels import GIVEN, LABEL, MARGIN, PREDICTED, SOURCE
from albl.tables.messages import listing
from albl.tables.options import UNGUIDED, Reading
from albl.tables.read import read_table
from albl.tables.spelling import fold
from albl.tables.table import Table

_logger = logging.getLogger("albl")


def export(project: Project, path: Path) -> Counter[str]:
    """Write the project's rows, and return how many labels each source gave."""
    check_output(path, project.path)
    model, count = Model(project), project.size
    given = model.update().labels
    labels, sources, margins = [""] * count, [""] * count, [""] * count
    if model.can_predict:
        labels, margins = _predictions(model)
        sources = [PREDICTED] * count
    else:
        _logger.warning("note: nothing is predicted until rows of two classes are labelled")
    for row, label in given.items():
        labels[row], sources[row] = label, GIVEN
    added = {LABEL: labels, SOURCE: sources, MARGIN: margins}
    write_rows(project, project.cells(), added, path)
    return Counter(sources)


def predict(
    project: Project,
    new: Path,
    path: Path,
    features: Path | None = None,
    reading: Reading = UNGUIDED,
) -> int:
    """Write the rows of `new` with predicted labels, and return their number."""
    check_output(path, project.path, new)
    if project.settings.own_features != (features is not None):
        raise ValueError(
            f"{project.path.name} was made without --features, so it predicts from the columns"
            if features
            else f"{project.path.name} was made with --features; pass those of the new rows too"
        )
    known = [column for column in project.settings.columns if column.kind in FEATURE_KINDS]
    table = read_table(new, [column.name for column in known], reading)
    columns = [replace(column, name=table.require(column.name)) for column in known]
    columns = settle_styles(table, columns, known=True)
    if features:
        rows: object = read_vectors(features, table)
    else:
        names = {now.name: first.name for now, first in zip(columns, known, strict=True)}
        renamed = [replace(column, name=names[column.name]) for column in columns]
        rows = typed_frame(table.cells[list(names)].rename(columns=names), renamed)
        _note_unfamiliar(table, names, known, project.cells())
    model = Model(project)
    model.update()
    labels, margins = _predictions(model, rows)
    if (name := table.find(LABEL)) and not any(table.cells[name]):
        del table.cells[name]
    added = {LABEL: labels, SOURCE: [PREDICTED] * len(labels), MARGIN: margins}
    write_sheet(project, table.cells, columns, added, path)
    table.log_notes()
    return len(labels)


def _note_unfamiliar(
    table: Table, names: dict[str, str], known: list[Column], pool: pd.DataFrame
) -> None:
    """Note the cells of a new table from which the model can take nothing."""
    for name, column in zip(names, known, strict=True):
        cells = table.cells[name][table.cells[name] != ""]
        if cells.empty:
            table.notes.append(f"column {name!r} is empty")
        elif column.kind == "category":
            seen = set(map(fold, pool[column.name].unique()))
            if unseen := [text for text in cells.unique() if fold(text) not in seen]:
                table.notes.append(f"column {name!r} has new categories: {listing(unseen, 3)}")


def _predictions(model: Model, rows: object = None) -> tuple[list[str], list[str]]:
    labels, margins = model.predict(rows)
    return labels, [f"{margin:.4f}" for margin in margins]
