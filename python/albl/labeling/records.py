"""Each reference as it came. Duplicates have one row between them, and a record each."""

import json
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albl._messages import listing
from albl._references import DECISION
from albl.labeling.project import Project
from albl.labeling.store import Writer
from albl.tables.labels import LABEL
from albl.tables.spelling import fold
from albl.tables.table import Table


class Lines(NamedTuple):
    """Cells with their rows as the index, their ids, and their RIS or PubMed texts, if any."""

    cells: pd.DataFrame
    ids: list[str]
    texts: list[str]

    def take(self, places: list[int]) -> "Lines":
        ids, texts = ([part[at] for at in places] for part in (self.ids, self.texts))
        return Lines(self.cells.iloc[places], ids, texts)


def every_line(project: Project) -> Lines:
    """Return all that the project was given, in that order, and with the duplicates."""
    cells, ids = project.cells(), project.ids
    found = [r for r in _stored(project, "row, id, cells, text") if r[0] < len(cells)]
    if not found:
        return Lines(cells, ids[: len(cells)], [""] * len(cells))
    # The other rows came before the project kept records, though they may have duplicates since.
    plain = cells.drop(index=[row for row, name, *_ in found if name == ids[row]])
    width = cells.shape[1]  # Columns may have come since.
    padded = [(json.loads(r[2]) + [""] * width)[:width] for r in found]
    own = pd.DataFrame(padded, [r[0] for r in found], cells.columns, object)
    return Lines(
        pd.concat([plain, own]),
        [*(ids[row] for row in plain.index), *(r[1] for r in found)],
        [*[""] * len(plain), *(r[3] for r in found)],
    )


def rows_by_id(project: Project) -> dict[str, int]:
    """Return the row of every id, those of duplicates included."""
    return {name: row for row, name in enumerate(project.ids)} | dict(_stored(project, "id, row"))


def additions(project: Project) -> int:
    """Return how often `add` has changed the project."""
    [(count,)] = project.store.read("SELECT count(*) FROM log WHERE action = 'add'")
    return int(count)


def has_records(project: Project) -> bool:
    return bool(_stored(project, "1", most=1))


def _stored(project: Project, fields: str, most: int = -1) -> list[Any]:
    if not project.store.read("SELECT 1 FROM sqlite_master WHERE name = 'records'"):
        return []  # The project has an older format.
    return project.store.read(f"SELECT {fields} FROM records ORDER BY place LIMIT ?", most)


def write_records(
    writer: Writer, table: Table, cells: pd.DataFrame, ids: Iterable[str], rows: NDArray[np.intp]
) -> None:
    """Keep these lines of the table, which are given with the project's columns."""
    lines = zip(rows.tolist(), ids, cells.to_numpy().tolist(), cells.index, strict=True)
    writer.execute(
        "INSERT INTO records (row, id, cells, text) VALUES (?, ?, ?, ?)",
        (
            (row, name, json.dumps(texts, ensure_ascii=False), table.records.get(line, ""))
            for row, name, texts, line in lines
        ),
    )


def note_duplicates(table: Table, references: int, rows: int) -> None:
    if rows < references:
        table.notes.append(
            f"{references - rows:,} of its {references:,} references are duplicates, by DOI or by "
            "title and year; each is asked once, and its copies share the decision"
        )


def decisions_in(table: Table, ignored: Collection[str | None]) -> str | None:
    """Return the column of the decisions that albl or ASReview left in the references' notes."""
    if not (table.records and DECISION in table.cells) or DECISION in ignored:
        return None
    table.notes.append(f"{sum(table.cells[DECISION] != ''):,} references come with a decision")
    if (
        LABEL in table.cells
        and LABEL not in ignored
        and table.cells[LABEL].equals(table.cells[DECISION])
    ):
        del table.cells[DECISION]  # albl writes it in both places.
        return LABEL
    return DECISION


def labels_by_row(table: Table, labels: pd.Series, rows: NDArray[np.intp]) -> dict[int, int]:
    """Return the line of each row's label. A row whose copies disagree gets none, and is asked."""
    lines, disputed = dict[int, int](), dict[int, str]()
    texts = labels.to_dict()
    for line, row in zip(labels.index, rows.tolist(), strict=False):
        if texts[line] and fold(texts[lines.setdefault(row, line)]) != fold(texts[line]):
            disputed[row] = f"{lines[row]} and {line}"
    if disputed:
        table.notes.append(
            f"left out the labels of {len(disputed):,} references whose copies disagree, on the "
            f"lines {listing(list(disputed.values()), 5)}"
        )
    return {row: line for row, line in lines.items() if row not in disputed}
