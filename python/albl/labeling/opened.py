"""A project as a Python program sees it."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from albl.labeling.model import ProjectModel
from albl.labeling.pools import feature_columns, measured
from albl.labeling.project import Project
from albl.labeling.records import every_line, rows_by_id
from albl.labeling.row_reader import RowReader


class OpenedProject:
    """The model, labels and rows of a project. Each is read when it is first used."""

    def __init__(self, path: Path) -> None:
        self._project = Project(path)

    @cached_property
    def model(self) -> Any:
        """A fitted scikit-learn estimator for rows with the project's columns, or its features."""
        model, settings = ProjectModel(self._project), self._project.settings
        model.update()
        model.check_can_predict()
        fitted = model.learner.model
        if settings.own_features:
            return fitted
        reader = RowReader(feature_columns(measured(self._project)), model.medians())
        name = "regressor" if self._project.task.is_numeric else "classifier"
        steps = fitted.steps if isinstance(fitted, Pipeline) else [(name, fitted)]
        return Pipeline([("rows", reader), *steps])

    @cached_property
    def labels(self) -> Mapping[str, Any]:
        """The given label of each labelled row, by its id, and of each of its duplicates."""
        ledger, ids = self._project.ledger(), self._project.ids
        labels = {row: ledger.task.value(label) for row, label in ledger.labels.items()}
        shared = {
            name: labels[row] for name, row in rows_by_id(self._project).items() if row in labels
        }
        return MappingProxyType({ids[row]: label for row, label in labels.items()} | shared)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every row's cells, as text, with the ids as the index."""
        lines = every_line(self._project)
        return lines.cells.set_axis(lines.ids)

    def __repr__(self) -> str:
        project = self._project
        return f"<albl project {project.path.name}: {project.size:,} rows>"


def open_project(path: str | os.PathLike[str]) -> OpenedProject:
    """Open a labeling project for its ``model``, ``labels`` and ``table``. It is not changed."""
    return OpenedProject(Path(path).absolute())
