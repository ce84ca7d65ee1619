"""Search a project's rows. It needs no model, and sees the columns that are no features too."""

import threading

import numpy as np

from albl._embedding.columns import with_vectors
from albl._embedding.search import Search
from albl.labeling import holds, records
from albl.labeling.embedded import embedding_of, stored_vectors
from albl.labeling.excerpts import Match, match_of
from albl.labeling.project import Project

_KINDS = ("text", "category", "unused", "id")


def has_text(project: Project) -> bool:
    return any(column.kind in ("text", "category", "unused") for column in project.settings.columns)


class ProjectSearch:
    """Any thread may use it."""

    def __init__(self, project: Project) -> None:
        self._project, self._lock = project, threading.Lock()
        self._size, self._additions = 0, 0
        self._search: Search | None = None

    def matches(self, text: str, count: int) -> list[Match]:
        """Return the best matches without an answer, but for other people's and audits' rows."""
        project = self._project
        if not has_text(project):
            raise ValueError(f"{project.path.name} has no column of text to search")
        with self._lock:
            ledger = project.ledger()
            additions = records.additions(project)
            if self._search is None or self._additions != additions:
                self._size, self._search = self._built()
                self._additions = additions
            held = holds.of_others(project, ledger)
            is_free = np.ones(self._size, bool)
            is_free[[*ledger.answers, *held, *ledger.pending_audit]] = False
            rows, terms = self._search.best(text, is_free, count).tolist(), self._search.terms(text)
        cells = project.cells(rows)
        # Text says most about a row, so it comes first.
        columns = sorted(project.settings.columns, key=lambda column: column.kind != "text")
        shown = [column.name for column in columns if column.kind not in ("vector", "image")]
        searched = [column.name for column in columns if column.kind in _KINDS]
        lines = cells[shown].iterrows()
        return [match_of(row, line.to_dict(), searched, terms) for row, line in lines]

    def _built(self) -> tuple[int, Search]:
        project = self._project
        cells, columns = project.cells(), project.settings.columns
        cells = cells[[column.name for column in columns if column.kind in _KINDS]]
        if not (model := embedding_of(project).models.get("text")):
            return len(cells), Search(cells)
        texts = [column.name for column in columns if column.kind == "text"]
        frame = with_vectors(cells, stored_vectors(project, len(cells)))
        return len(cells), Search(frame, model, texts)
