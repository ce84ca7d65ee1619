"""Write every row with a label: the project's own rows, or those of a new file."""

import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from albl._embedding.columns import with_vectors
from albl._embedding.image_tables import keep_readable
from albl._embedding.pictures import read_picture
from albl._files import restrict
from albl._messages import listing, printable
from albl.labeling.embedded import embedding_of, image_columns, later_table
from albl.labeling.finding import sought
from albl.labeling.ledger import Ledger
from albl.labeling.measurements import rank
from albl.labeling.model import ProjectModel
from albl.labeling.pools import as_written, feature_columns, measured, new_pool
from albl.labeling.project import ROW, Project
from albl.labeling.records import Lines, every_line
from albl.labeling.reference_files import is_reference_file, reference_file
from albl.labeling.sheets import check_no_input, check_output, write_bytes, write_rows, write_sheet
from albl.labeling.source_columns import heading
from albl.labeling.suggestions import stored_sources
from albl.labeling.tasks import CLASSES, WRITTEN_DIGITS, Task
from albl.labeling.vectors import read_new_vectors
from albl.tables.kinds import Column
from albl.tables.labels import (
    CHANCE,
    CONFIDENCE,
    DUPLICATE_OF,
    GIVEN,
    HIGH,
    LABEL,
    LOW,
    MARGIN,
    PREDICTED,
    SOURCE,
)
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
    Where the best number is sought, it goes by the labels.
    """
    _check_output(path, project.path)
    _check_probabilities(project.task, probabilities)
    settings, task = project.settings, project.task
    if sort and not (settings.find or settings.best):
        raise ValueError("--sort goes by what `albl init --find` or `--best` seeks")
    model, added, ranking = model or ProjectModel(project), {}, []
    try:
        ledger = model.update() if predictions else project.ledger()
        if predictions and model.can_predict:
            added = _predictions(model, task, probabilities or sort)
        elif predictions:
            _logger.warning(f"note: nothing is predicted until {task.first_model}")
            has_lead = model.sources or sought(settings, ledger) in ledger.labels.values()
            if sort and settings.find and has_lead:
                ranking = model.ranking()
    except Exception as error:
        ledger, cause = project.ledger(), str(error) or type(error).__name__
        _logger.warning(
            printable(f"note: only given labels are written; the model failed: {cause}")
        )
    size = len(added[LABEL]) if added else project.size
    added = added or {name: [""] * size for name in (LABEL, SOURCE, MARGIN)}
    for row, label in ledger.labels.items():
        added[LABEL][row], added[SOURCE][row] = label, GIVEN
        if CONFIDENCE in added:
            added[CONFIDENCE][row] = added[f"{CHANCE}{label}"][row]
        if LOW in added:
            added[LOW][row] = added[HIGH][row] = ""
    lines = every_line(project)
    rows = lines.cells.index.tolist()
    order = [at for at, row in enumerate(rows) if row < size]  # More may have come meanwhile.
    if sort and (aim := settings.best):
        order.sort(key=lambda at: rank(aim, added[LABEL][rows[at]]))
    elif sort:
        label = sought(settings, ledger) or ""
        chances = list(map(float, added.get(f"{CHANCE}{label}", [0] * size)))
        for place, row in enumerate(ranking):
            chances[row] = -place
        groups = {row: -1 if given == label else 1 for row, given in ledger.labels.items()}
        order.sort(key=lambda at: (groups.get(rows[at], 0), -chances[rows[at]], rows[at]))
    added = {name: [column[rows[at]] for at in order] for name, column in added.items()}
    _write_lines(project, lines.take(order), added, path, ledger)
    return Counter(added[SOURCE])


def _check_output(path: Path, *inputs: Path) -> None:
    (check_no_input if is_reference_file(path) else check_output)(path, *inputs)


def _check_probabilities(task: Task, wanted: bool) -> None:
    if wanted and task.is_numeric:
        raise ValueError(
            f"--probabilities is for classes and tags; a number's interval is {LOW} to {HIGH}"
        )


def _write_lines(
    project: Project, lines: Lines, added: dict[str, list[str]], path: Path, ledger: Ledger
) -> None:
    settings, ids = project.settings, project.ids
    firsts = [ids[row] for row in lines.cells.index]
    if firsts != lines.ids:
        added[DUPLICATE_OF] = [a * (a != b) for a, b in zip(firsts, lines.ids, strict=True)]
    if is_reference_file(path):
        noted = added if settings.id_column else {ROW: lines.ids, **added}
        is_ours = settings.label_column == LABEL
        data = reference_file(path, lines.cells, lines.texts, noted, labels_are_ours=is_ours)
        write_bytes(project, data, path, ledger)
    else:
        suggested = {
            heading(project, name): [source.text(row, ledger.task) for row in lines.cells.index]
            for name, source in stored_sources(project, ledger, len(ids)).items()
        }
        write_rows(
            project, lines.cells, added, path, ids=lines.ids, exported=ledger, suggested=suggested
        )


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
    _check_output(path, project.path, new)
    _check_probabilities(project.task, probabilities)
    known = feature_columns(measured(project))
    model = ProjectModel(project)
    model.update()
    model.check_can_predict()
    table = later_table(project, new, [column.name for column in known], reading)
    if table.records:  # Its columns are the fields that its references happen to have.
        table.cells = table.cells.assign(**{c.name: "" for c in known if not table.find(c.name)})
    images = image_columns(known)
    paths = keep_readable(table, table.require_all(images), new, read_picture)
    columns = as_written(table, known)
    rows: object = read_new_vectors(project, features, table)
    if rows is None:
        files = paths.set_axis(images, axis=1).reset_index(drop=True)
        frame = new_pool(table, known, columns).assign(**files)
        rows = with_vectors(frame, embedding_of(project).vectors(frame, known))
        _note_unfamiliar(table, [column.name for column in columns], known, project.cells())
    added = _predictions(model, project.task, probabilities, model.prepared(rows))
    if (name := table.find(LABEL)) and not any(table.cells[name]):
        del table.cells[name]
    if is_reference_file(path):
        texts = [table.records.get(line, "") for line in table.cells.index]
        write_bytes(project, reference_file(path, table.cells, texts, added), path)
        restrict(path, [new])
    else:
        write_sheet(project, table.cells, columns, added, path, sources=[new])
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
    model: ProjectModel, task: Task, probabilities: bool, rows: object = None
) -> dict[str, list[str]]:
    """Return the columns that the model adds."""
    labels, margins = model.predict(rows, WRITTEN_DIGITS), model.learner.margins(rows).tolist()
    if len(set(model.learner.labels.values())) < 2:
        has_sources = any(source.rows for source in model.sources.values())
        ground = "suggestions" if has_sources else f"{task.nouns}' names and descriptions"
        _logger.warning(
            f"note: until {task.first_model}, the predictions rest on the {ground}; "
            "an audit measures them"
        )
    added = {LABEL: labels, SOURCE: [PREDICTED] * len(labels), MARGIN: _decimals(margins)}
    if task.is_numeric:
        for name, bounds in zip((LOW, HIGH), model.learner.predict_interval(rows), strict=True):
            added[name] = [task.text(bound, WRITTEN_DIGITS) for bound in bounds.tolist()]
    elif probabilities:
        chances = model.probabilities(rows)
        if task is CLASSES:
            added[CONFIDENCE] = _decimals(chances.max(axis=1), 6)
        added |= {f"{CHANCE}{name}": _decimals(chances[name], 6) for name in chances}
    return added


def _decimals(numbers: Iterable[float], places: int = 4) -> list[str]:
    return [f"{number:.{places}f}" for number in numbers]
