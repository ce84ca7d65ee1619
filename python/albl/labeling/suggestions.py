"""A project's suggestions: how they are stored, and which labels they stand for today.

They are kept as they came, in a table of their own, and the log has one entry for a whole file.
So one that names no class yet counts as soon as there is such a class.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl.labeling.classes import Classes, successor
from albl.labeling.entries import Entry
from albl.labeling.ledger import Ledger
from albl.labeling.project import Project
from albl.labeling.schema import SUGGESTIONS
from albl.labeling.store import Writer
from albl.labeling.tasks import Task
from albl.tables.suggested import Names, meaning


@dataclass(frozen=True)
class Source:
    """By row: the text as it came, or "", and the label as the learner takes it, or None."""

    texts: NDArray[Any]
    labels: NDArray[Any]

    @cached_property
    def rows(self) -> int:
        return int(pd.notna(self.labels).sum())

    @cached_property
    def left_out(self) -> int:
        return int(np.count_nonzero(self.texts)) - self.rows

    def text(self, row: int, task: Task) -> str:
        """Return a row's label, or else what was left out."""
        return str(self.texts[row]) if self.labels[row] is None else task.text(self.labels[row])


def version(ledger: Ledger) -> Hashable:
    """Return what changes whenever a suggestion or its meaning may have."""
    return tuple(ledger.sources.values()), frozenset(ledger.classes), len(ledger.class_changes)


def stored_sources(project: Project, ledger: Ledger, size: int) -> dict[str, Source]:
    """Return each source's suggestions for the first `size` rows."""
    return {name: stored_source(project, ledger, name, size) for name in ledger.live_sources}


def stored_source(project: Project, ledger: Ledger, name: str, size: int) -> Source:
    query = "SELECT row, text, basis FROM suggestions WHERE source = ? AND row < ?"
    found = project.store.read(query, name, size) if name in ledger.sources else []
    # Many rows share a text, which is read once.
    places, distinct = np.zeros(size, np.intp), {("", 0): 0}
    places[[line[0] for line in found]] = [distinct.setdefault(x[1:], len(distinct)) for x in found]
    names = cache(partial(names_at, ledger))
    labels = (meaning(text, ledger.task.name, names(basis)).label for text, basis in distinct)
    texts = (text for text, _ in distinct)
    return Source(np.fromiter(texts, object)[places], np.fromiter(labels, object)[places])


def names_at(ledger: Ledger, basis: int) -> Names:
    """Return today's classes, by the names that they have had, as those were meant at an entry."""
    classes, meanings = Classes(ledger.classes), {}
    for name in (*(entry.label for entry in ledger.class_changes), *ledger.named):
        now = ledger.name_now(name, basis)
        if meant := classes.find(now) or successor(ledger, now):
            meanings[name] = meant
    return Names(meanings)


def write_suggestions(writer: Writer, entry: Entry, texts: Mapping[int, str]) -> None:
    """Store the rows' texts under the source that `entry` names. An empty one withdraws."""
    source, pairs = entry.detail, texts.items()
    writer.execute_once(SUGGESTIONS)  # The first files of format 3 lack the table.
    writer.execute(
        "DELETE FROM suggestions WHERE source = ? AND row = ?",
        ((source, row) for row, text in pairs if not text),
    )
    writer.execute(
        "INSERT OR REPLACE INTO suggestions VALUES (?, ?, ?, ?)",
        ((source, row, text, entry.basis) for row, text in pairs if text),
    )
    writer.append([entry])


def delete_source(writer: Writer, name: str) -> None:
    writer.execute("DELETE FROM suggestions WHERE source = ?", [[name]])
    writer.append([Entry("file", "retract", detail=name)])
