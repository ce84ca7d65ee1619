"""Make the learner's X: from a project's own rows, and from the rows of a later table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from albl._embedding.columns import with_vectors
from albl.labeling.embedded import stored_vectors
from albl.labeling.project import Project
from albl.tables.kinds import FEATURE_KINDS, Column, convert, settle_styles, typed_frame
from albl.tables.percent import magnitude
from albl.tables.table import Table


def stored_pool(project: Project) -> Any:
    if project.settings.own_features:
        return project.store.features()
    frame = typed_frame(project.cells(), project.settings.columns)
    return with_vectors(frame, stored_vectors(project, len(frame)))


def feature_columns(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if column.kind in FEATURE_KINDS]


def measured(project: Project) -> list[Column]:
    """Return the project's columns, with the size of the numbers where it was not stored."""
    columns = project.settings.columns
    if not (unknown := [one for one in columns if one.kind == "number" and one.largest is None]):
        return columns
    cells = project.cells()
    sizes = {one: magnitude(convert(cells[one.name], one)) for one in unknown}
    return [replace(one, largest=sizes.get(one, one.largest)) for one in columns]


def as_written(table: Table, known: Sequence[Column]) -> list[Column]:
    """Return a project's columns with the names and styles that they have in a later table."""
    columns = [replace(column, name=table.require(column.name)) for column in known]
    return settle_styles(table, columns, known=True)


def new_pool(table: Table, known: Sequence[Column], written: Sequence[Column]) -> pd.DataFrame:
    """Return a later table's rows. `written` is what `as_written` made of the `known` columns."""
    names = {now.name: first.name for now, first in zip(written, known, strict=True)}
    renamed = [replace(column, name=names[column.name]) for column in written]
    return typed_frame(table.cells[list(names)].rename(columns=names), renamed)
