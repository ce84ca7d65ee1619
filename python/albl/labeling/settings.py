"""What `albl init` decided."""

from dataclasses import dataclass
from typing import Any, Self

from albl.tables.kinds import Column


@dataclass(frozen=True)
class ProjectSettings:
    """A project's settings. Those that an earlier format lacks have defaults.

    Attributes
    ----------
    columns
        The stored columns in their first order: all but the label column.
    own_features
        Whether the model learns from a stored array in place of the columns.
    token
        Tells this project's pages from those of another that was served at the same address.
    embedding
        The pretrained models, and the vectors of the classes' descriptions, if there are any.
    find, recall
        The first name of the sought class, if there is one, and the share of it to find.
    task, best
        The name of the task, and "high" or "low" if the project seeks the best number.
    """

    columns: list[Column]
    id_column: str | None
    label_column: str | None
    own_features: bool
    budget: int
    seed: int
    token: str
    embedding: dict[str, Any] | None = None
    find: str | None = None
    recall: float = 0.95
    task: str = "classes"
    best: str | None = None

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        stored.pop("rows", None)  # Format 1 had a fixed number.
        stored["columns"] = [Column(**column) for column in stored["columns"]]
        return cls(**stored)
