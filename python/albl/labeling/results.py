"""Write every row with a label: the project's own rows, or those of a new file."""

import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from albl._embedding.columns import with_vectors
from albl._embedding.image_tables import keep_readable
from albl._embedding.pictures import read_picture
from albl.labeling.embedded import embedding_of, image_columns, later_table
from albl.labeling.finding import sought
from albl.labeling.model import ProjectModel
from albl.labeling.pools import as_written, feature_columns, new_pool
from albl.labeling.project import Project
from albl.labeling.sheets import check_output, write_rows, write_sheet
from albl.labeling.vectors import read_new_vectors
from albl.tables.kinds import Column
from albl.tables.labels import CHANCE, CONFIDENCE, GIVEN, LABEL, MARGIN, PREDICTED, SOURCE
from albl.tables.messages import listing, printable
from albl.tables.options import UNGUIDED, Reading
from albl.tables.spelling import fold
from albl.tables.table import Table

_logger = logging.getLogger("albl")


def export(
    project: Project,
    path: Path,
    *,
    probabilities: bool = False,
    predictions: bool = True,
    sort: bool = False,
    model: ProjectModel | None = None,
) -> Counter[str]:
    """Write the project's rows, and return how many labels each source gave.

    The given labels are written whatever happens to the model. `sort` puts the finds first, then
    the rows without a label by their chance of being one, and then the other labelled rows.
    """
    check_output(path, project.path)
    if sort and not project.settings.find:
        raise ValueError("--sort goes by the chance of the class that `albl init --find` names")
    model, added = model or ProjectModel(project), {}
    try:
        ledger = model.update() if predictions else project.ledger()
        if predictions and model.can_predict:
            added = _predictions(model, probabilities or sort)
        elif predictions:
            _logger.warning("note: nothing is predicted until rows of two classes are labelled")
    except Exception as error:
        ledger, cause = project.ledger(), str(error) or type(error).__name__
        _logger.warning(
            printable(f"note: only given labels are written; the model failed: {cause}")
        )
    cells = project.cells()
    added = added or {name: [""] * len(cells) for name in (LABEL, SOURCE, MARGIN)}
    for row, label in ledger.labels.items():
        added[LABEL][row], added[SOURCE][row] = label, GIVEN
    rows = list(range(len(added[LABEL])))
    if sort:
        label = sought(project.settings, ledger) or ""
        chances = list(map(float, added.get(f"{CHANCE}{label}", [0] * len(rows))))
        groups = {row: -1 if given == label else 1 for row, given in ledger.labels.items()}
        rows.sort(key=lambda row: (groups.get(row, 0), -chances[row]))
        added = {name: [column[row] for row in rows] for name, column in added.items()}
    write_rows(project, cells.iloc[rows], added, path)
    return Counter(added[SOURCE])


def predict(
    project: Project,
    new: Path,
    path: Path,
    features: Path | None = None,
    reading: Reading = UNGUIDED,
    *,
    probabilities: bool = False,
) -> int:
    """Write the rows of `new` with predicted labels, and return their number."""
    check_output(path, project.path, new)
    known = feature_columns(project.settings.columns)
    model = ProjectModel(project)
    model.update()
    model.check_can_predict()
    table = later_table(project, new, [column.name for column in known], reading)
    images = image_columns(known)
    paths = keep_readable(table, table.require_all(images), new, read_picture)
    columns = as_written(table, known)
    rows: object = read_new_vectors(project, features, table)
    if rows is None:
        files = paths.set_axis(images, axis=1).reset_index(drop=True)
        frame = new_pool(table, known, columns).assign(**files)
        rows = with_vectors(frame, embedding_of(project).vectors(frame, known))
        _note_unfamiliar(table, [column.name for column in columns], known, project.cells())
    added = _predictions(model, probabilities, model.prepared(rows))
    if (name := table.find(LABEL)) and not any(table.cells[name]):
        del table.cells[name]
    write_sheet(project, table.cells, columns, added, path)
    table.log_notes()
    return len(table.cells)


def _note_unfamiliar(
    table: Table, names: list[str], known: list[Column], pool: pd.DataFrame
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


def _predictions(
    model: ProjectModel, probabilities: bool, rows: object = None
) -> dict[str, list[str]]:
    """Return the columns that the model adds."""
    labels, margins = model.predict(rows)
    if len(set(model.learner.labels.values())) < 2:
        _logger.warning(
            "note: until two classes have labels, the predictions rest on the classes' names and "
            "descriptions; an audit measures them"
        )
    added = {LABEL: labels, SOURCE: [PREDICTED] * len(labels), MARGIN: _decimals(margins)}
    if probabilities:
        chances = model.probabilities(rows)
        added[CONFIDENCE] = _decimals(chances.max(axis=1), 6)
        added |= {f"{CHANCE}{name}": _decimals(chances[name], 6) for name in chances}
    return added


def _decimals(numbers: Iterable[float], places: int = 4) -> list[str]:
    return [f"{number:.{places}f}" for number in numbers]
