"""Make a project from a table, or from a folder of images."""

import csv
import secrets
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl._embedding.flags import embedding_for, named_images, without_file_names
from albl._embedding.image_tables import FILE, folder_table
from albl._embedding.pretrained import Choice
from albl._files import replacing
from albl._messages import listing, quoted
from albl.labeling import duplicates, records
from albl.labeling.additions import add
from albl.labeling.classes import Classes, twin_warnings
from albl.labeling.descriptions import read_descriptions
from albl.labeling.embedded import new_rows
from albl.labeling.entries import Entry, answer_entry
from albl.labeling.finding import rejection
from albl.labeling.ids import distinct_ids
from albl.labeling.project import ROW, Project
from albl.labeling.settings import ProjectSettings
from albl.labeling.source_columns import by_row, note_left_out
from albl.labeling.store import Writer, check_new, create_store
from albl.labeling.suggestions import write_suggestions
from albl.labeling.tasks import CLASSES, NUMBER, TASKS, Task
from albl.labeling.vectors import read_vectors
from albl.tables.kinds import FEATURE_KINDS, Column, chosen_kinds, read_columns
from albl.tables.labels import (
    LABEL,
    MARGIN,
    SKIP,
    SOURCE,
    apparent_task,
    in_one_spelling,
    leave_export,
    take_labels,
)
from albl.tables.options import UNGUIDED, Reading
from albl.tables.read import read_table
from albl.tables.spelling import fold
from albl.tables.suggested import take_suggestions
from albl.tables.table import Table
from albl.tables.values import present


def create_from_all(sources: Sequence[Path], path: Path, **options: Any) -> Project:
    """Make a project of the first source, with `create_project`'s options, and add the rest."""
    first, *others = sources
    if not others:
        return create_project(first, path, **options)
    if options["features"]:
        raise ValueError("--features goes with one file; `albl add` takes the others, with theirs")
    check_new(path)
    with replacing(path, sources) as unfinished:
        project = create_project(first, unfinished, **options)
        for data in others:
            add(project, data, new_classes=not options["classes"], reading=options["reading"])
        check_new(path)
    return Project(path)


def create_project(
    data: Path,
    path: Path,
    *,
    id_column: str | None = None,
    label_column: str | None = None,
    task_name: str | None = None,
    best: str | None = None,
    classes: str | None = None,
    suggested: Sequence[str] = (),
    ignore: Sequence[str] = (),
    features: Path | None = None,
    embed: Choice | None = None,
    describe: Path | None = None,
    find: str | None = None,
    recall: float = 0.95,
    budget: int = 100,
    seed: int = 0,
    reading: Reading = UNGUIDED,
) -> Project:
    """Read `data` and store it at `path`. `classes` is a comma-separated list."""
    if not (data.is_file() or data.is_dir()):
        raise ValueError(f"there is no file {str(data)!r}; DATA comes before PROJECT")
    check_new(path)
    task = _task(task_name, best, find, names_classes=bool(classes or describe))
    declared = _declared_classes(classes, task)
    descriptions = read_descriptions(describe, declared, task) if describe else {}
    if data.is_dir():
        table, id_column, images = folder_table(data), id_column or FILE, [FILE]
    else:
        expected = [id_column, label_column, *(name for name in suggested if "," not in name)]
        table = read_table(data, list(filter(None, expected)), reading)
        images = named_images(table)
    if features and (images or embed is not None):
        raise ValueError("--features stands in for the columns, so none of them can be embedded")
    id_column = table.require(id_column) if id_column is not None else None
    kinds, ignore = chosen_kinds(table), table.require_all(ignore)
    suggested = table.require_all(suggested)
    taken = [*kinds, *ignore, *images, *suggested]
    label_column = _label_column(table, label_column, taken=[id_column, *taken])
    _check_roles(id_column, label_column, ignore, suggested, kinds)
    _check_id_name(table, id_column, taken=[label_column, *taken])

    suggestions = take_suggestions(table, {name: name for name in suggested}, task.name)
    labels = pd.Series([], dtype=object)
    if label_column:
        if not (task_name or best):
            _check_are_classes(table, label_column, Classes(declared or descriptions))
        labels = task.read(table, take_labels(table, label_column, task.name))
    for name in ignore:
        leave_export(table, name)
    ignore = [name for name in ignore if name in table.cells]
    vectors = read_vectors(features, table) if features else None
    columns = _columns(table, id_column, ignore, images, own_features=vectors is not None)
    if embed is not None:
        columns = without_file_names(table, columns)
    embedding = embedding_for(table, columns, embed)
    with new_rows() as new:
        new.read_images(table, images, data)
        lines = cells = table.cells
        ids = distinct_ids(table, id_column) if id_column else list(map(str, range(len(lines))))
        rows = np.arange(len(lines), dtype=np.intp)
        if are_references := table.records or duplicates.are_references(columns, find is not None):
            rows = duplicates.rows_for(lines, lines[:0], 0)
        firsts = np.unique(rows, return_index=True)[1]
        if len(firsts) < len(rows):
            records.note_duplicates(table, len(rows), len(firsts))
            cells = duplicates.merged(lines, rows).set_axis(lines.index[firsts])
            vectors = None if vectors is None else vectors[firsts]
        labels = labels[labels.index.isin(lines.index)]
        suggestions = {name: texts[lines.index] for name, texts in suggestions.items()}
        entries = _first_entries(table, task, labels, rows, declared, descriptions)
        sought = None if find is None else _sought(table, find, entries, bool(declared))
        new.embed(cells, columns, embedding)
        named = {entry.label: entry.detail for entry in entries if entry.action == "class"}
        settings = ProjectSettings(
            columns=columns,
            id_column=id_column,
            label_column=label_column,
            own_features=vectors is not None,
            budget=budget,
            seed=seed,
            token=secrets.token_hex(16),
            embedding=embedding.describing(named).state() if embedding.models else None,
            find=sought,
            recall=recall,
            task=task.name,
            best=best,
        )
        if sought and len(named) == 1:
            entries.insert(1, Entry("init", "class", label=rejection(sought)))

        def fill(writer: Writer) -> None:
            new.write(writer, cells.index, 0)
            if are_references:
                records.write_records(writer, table, lines, ids, rows)
            for name, texts in suggestions.items():
                entry = Entry("init", "suggest", file=table.name, detail=name, basis=0)
                write_suggestions(writer, entry, by_row(texts, rows.tolist()))

        stored = zip((ids[at] for at in firsts), cells.to_numpy().tolist(), strict=True)
        sources = [data, *filter(None, [features]), *new.files]
        create_store(path, asdict(settings), stored, vectors, entries, fill, sources)
    project = Project(path)
    if suggestions:
        note_left_out(table, project.ledger(), suggestions.values())
    table.log_notes()
    return project


def _task(name: str | None, best: str | None, find: str | None, *, names_classes: bool) -> Task:
    task = TASKS[name] if name else NUMBER if best else CLASSES
    if best and not task.is_numeric:
        raise ValueError(f"--best seeks a number, so it does not go with --task {name}")
    if find is not None and task is not CLASSES:
        raise ValueError(f"--find seeks a class, so it does not go with --task {task.name}")
    if names_classes and task.is_numeric:
        raise ValueError("numbers have no classes, so leave out --classes and --describe")
    return task


def _check_are_classes(table: Table, column: str, declared: Classes) -> None:
    """Each measurement, or each mixture of tags, would silently become a class of its own."""
    cells = table.cells[column]
    texts = list(filter(None, cells.unique()))
    if not all(map(declared.find, texts)) and (task := apparent_task(cells)):
        content = "measurements" if task == "number" else "several tags a row"
        examples = sorted(texts[:100], key=lambda text: ";" not in text and "," not in text)[:2]
        raise ValueError(
            f"{table.name}: column {column!r} seems to hold {content}, such as "
            f"{listing(examples)}; pass --task {task}, or --task classes if each value is one class"
        )


def _declared_classes(listed: str | None, task: Task) -> list[str]:
    known = Classes(task=task)
    for name in next(csv.reader([" ".join((listed or "").split())], skipinitialspace=True), []):
        if known.find(name) == SKIP:
            raise ValueError(f"--classes: {SKIP!r} means a skip, so it cannot be a {task.noun}")
        if found := known.find(name):
            raise ValueError(
                f"--classes: {quoted(found)} and {quoted(name)} are the same {task.noun}"
            )
        if name.strip():
            known.add(name)
    if len(known.names) == 1 and ";" in known.names[0]:
        raise ValueError(f"--classes: separate the {task.nouns} by commas, not semicolons")
    return known.names


def _label_column(table: Table, name: str | None, taken: Sequence[str | None]) -> str | None:
    if name is not None:
        return table.require(name)
    if decisions := records.decisions_in(table, taken):
        return decisions
    found = table.find(LABEL)
    if found is None or found in taken:
        return None
    if (table.cells[found] != "").any():
        raise table.error(
            table.header_line,
            f"there is a column {found!r}: pass --label {found} to import its labels, "
            f"--suggested {found} if a program gave them, or --ignore {found} to leave them aside",
        )
    return found


def _check_id_name(table: Table, id_column: str | None, taken: Sequence[str | None]) -> None:
    if id_column and fold(id_column) in (LABEL, SOURCE, MARGIN):
        raise ValueError(f"the id column cannot be called {id_column!r}: albl writes one so named")
    if not id_column and (found := table.find(ROW)) and found not in taken:
        raise table.error(
            table.header_line,
            f"there is a column {found!r}, the name of the id that albl would add: pass "
            f"--id {found} if it identifies the rows, or else --ignore {found} or another --id",
        )


def _check_roles(
    id_column: str | None,
    label_column: str | None,
    ignore: Sequence[str],
    suggested: Sequence[str],
    kinds: dict[str, str],
) -> None:
    roles = {
        name: f"--{kind}" if kind in ("text", "image") else "--kind"
        for name, kind in kinds.items()
        if (name, kind) != (id_column, "image")  # A path may be the id.
    }
    for option, names in {
        "--id": [id_column],
        "--label": [label_column],
        "--ignore": ignore,
        "--suggested": suggested,
    }.items():
        for name in filter(None, names):
            if roles.setdefault(name, option) != option:
                raise ValueError(f"column {name!r} is named by both {option} and {roles[name]}")


def _first_entries(
    table: Table,
    task: Task,
    cells: pd.Series,
    rows: NDArray[np.intp],
    declared: list[str],
    descriptions: dict[str, str],
) -> list[Entry]:
    """Return the classes and the imported answers, with which the log begins."""
    known, meanings = Classes(declared or descriptions, task), {}
    cells = in_one_spelling(table, cells)

    def class_of(name: str) -> str:
        if declared and not known.find(name):
            raise ValueError(f"the label {quoted(name)} is not in --classes {listing(declared)}")
        return known.add(name)

    for text in filter(None, cells.unique()):
        try:
            meanings[text] = task.respelled(text, class_of)
        except ValueError as error:
            raise table.error(cells.index[cells == text][0], str(error)) from None
    doubtful = set(known.names) - set(present(pd.Series(known.names, dtype=object)))
    if doubtful and not declared:
        table.notes.append(
            f"took {listing(sorted(doubtful))} for a {task.noun}; "
            "only an empty cell means unlabelled"
        )
    table.notes += twin_warnings((), known.names, task)
    names = declared or dict.fromkeys([*descriptions, *sorted(known.names)])
    entries = [Entry("init", "class", label=n, detail=descriptions.get(n, "")) for n in names]
    lines, texts = records.labels_by_row(table, cells, rows), cells.to_dict()
    return entries + [
        answer_entry("init", row, meanings[texts[n]], table.name) for row, n in lines.items()
    ]


def _sought(table: Table, text: str, entries: list[Entry], is_declared: bool) -> str:
    """Return the class that --find names. If it is new, the log's first entries gain it."""
    known = Classes(entry.label for entry in entries if entry.action == "class")
    names, found = list(known.names), known.find(text)
    if found == SKIP or not text.strip():
        raise ValueError(f"--find needs the name of a class, not {quoted(text)}")
    if found:
        return found
    if is_declared or len(names) > 1:
        raise ValueError(
            f"--find: there is no class {quoted(text)}; the classes are {listing(names)}, "
            "and --classes can name more"
        )
    name = known.add(text)
    if names:
        table.notes.append(f"no row is labelled {quoted(name)} yet, only {listing(names)}")
    entries.insert(0, Entry("init", "class", label=name))
    return name


def _columns(
    table: Table,
    id_column: str | None,
    ignore: Sequence[str],
    images: Sequence[str],
    *,
    own_features: bool,
) -> list[Column]:
    names = list(table.cells.columns)
    reasons = dict.fromkeys(names if own_features else [], "--features stands in for it")
    reasons |= dict.fromkeys(ignore, "named by --ignore")
    columns = {name: Column(name, "unused", reason) for name, reason in reasons.items()}
    if id_column:
        columns[id_column] = Column(id_column, "id")
    columns |= {name: Column(name, "image") for name in images}
    columns |= {c.name: c for c in read_columns(table, exclude=list(columns))}
    if not own_features and not any(c.kind in FEATURE_KINDS for c in columns.values()):
        raise ValueError(
            f"{table.name} has no column to learn from: each is empty, ignored, the label or an "
            "id; name one with --text or --image, or pass --features"
        )
    return [columns[name] for name in names]
