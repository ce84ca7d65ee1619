"""Write rows, with columns added, for people to open."""

import hashlib
import itertools
import logging
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from albl._files import replacing
from albl._messages import printable
from albl.labeling.entries import Entry
from albl.labeling.exports import export_entry
from albl.labeling.ledger import Ledger
from albl.labeling.project import ROW, Project
from albl.labeling.review import CURRENT
from albl.tables.kinds import Column
from albl.tables.labels import CHANCE, CONFIDENCE, HIGH, LABEL, LOW, MARGIN
from albl.tables.spelling import fold
from albl.tables.write import check_writable, write_table

_WRITE = Entry("file", "write")

_logger = logging.getLogger("albl")


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse an output that cannot be written or that is an input, before any work is done."""
    check_writable(path)
    check_no_input(path, *inputs)


def check_no_input(path: Path, *inputs: Path) -> None:
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"{path.name} is an input of this command; write to another file")


def write_rows(
    project: Project,
    cells: pd.DataFrame,
    added: Mapping[str, Sequence[str]],
    path: Path,
    *,
    ids: Sequence[str] | None = None,
    exported: Ledger | None = None,
    replaceable: Callable[[Path], bool] = lambda _: False,
    choices: Sequence[str] = (),
    suggested: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write rows of a project with their ids. `exported` is the state whose labels they show.

    A file that is in the way is kept under another name, unless it is just as this project
    wrote it, or `replaceable`.
    """
    first = {}
    if not project.settings.id_column:
        first[ROW] = list(map(project.id_of, cells.index)) if ids is None else list(ids)
    noted = export_entry(exported, path, cells.index, added[MARGIN]) if exported else _WRITE
    with _keeping(project, path, noted, replaceable) as partial:
        _write(project, partial, first, cells, project.settings.columns, added, choices, suggested)


def write_sheet(
    project: Project,
    cells: pd.DataFrame,
    columns: Sequence[Column],
    added: Mapping[str, Sequence[str]],
    path: Path,
    sources: Iterable[Path] = (),
) -> None:
    """Write other rows than the project's, which came from `sources`, with the same care."""
    with _keeping(project, path, sources=sources) as partial:
        _write(project, partial, {}, cells, columns, added)


def write_bytes(project: Project, data: bytes, path: Path, exported: Ledger | None = None) -> None:
    """Write a file that is no table, with the same care."""
    with _keeping(project, path, export_entry(exported, path) if exported else _WRITE) as partial:
        partial.write_bytes(data)


def _write(
    project: Project,
    path: Path,
    first: Mapping[str, Sequence[str]],
    cells: pd.DataFrame,
    columns: Sequence[Column],
    added: Mapping[str, Sequence[str]],
    choices: Sequence[str] = (),
    suggested: Mapping[str, Sequence[str]] | None = None,
) -> None:
    names, suggested = free_names(list(cells.columns), [*first, *added]), suggested or {}
    own = {names[name]: cells[name].to_numpy() for name in cells.columns}
    sheet = {**first, **own, **added, **suggested}
    plain = {column.name for column in columns if column.style in (".", ".¤")}
    numbers = [*first, *(names[name] for name in names if name in plain)]
    ours = [MARGIN, CONFIDENCE, *[LABEL, CURRENT, LOW, HIGH] * project.task.is_numeric]
    numbers += [name for name in added if name in ours or name.startswith(CHANCE)]
    numbers += list(suggested) * project.task.is_numeric
    write_table(pd.DataFrame(sheet, dtype=object), path, numbers=numbers, choices=choices)


@contextmanager
def _keeping(
    project: Project,
    path: Path,
    noted: Entry = _WRITE,
    replaceable: Callable[[Path], bool] = lambda _: False,
    sources: Iterable[Path] = (),
) -> Iterator[Path]:
    """Yield where to write. Then keep the file at `path` if need be, and log its successor."""
    backup = _backup_path(path) if _is_worth_keeping(project, path, replaceable) else None
    with replacing(path, [project.path, *sources]) as partial:
        yield partial
        if backup:
            with replacing(backup, [path]) as copy:
                shutil.copy2(path, copy)
    # A project that is read-only or full can still be exported; that only costs a backup later.
    with suppress(OSError), project.writing() as writer:
        basis = noted.basis if noted.detail else project.ledger().length
        writer.append([noted._replace(file=_digest(path), basis=basis)])
    if backup:
        _logger.warning(
            printable(f"note: {path.name} was not as albl wrote it, and is kept as {backup.name}")
        )


def free_names(names: list[str], reserved: Collection[str]) -> dict[str, str]:
    """Rename the user's columns that are called like one of ours."""
    reserved = set(map(fold, reserved))
    taken, free = {*map(fold, names), *reserved}, {}
    for name in names:
        new = name
        while fold(name) in reserved and fold(new) in taken:
            new += "_original"
        free[name] = new
    return free


def _is_worth_keeping(project: Project, path: Path, replaceable: Callable[[Path], bool]) -> bool:
    if not path.exists() or not path.stat().st_size or project.store.has_written(_digest(path)):
        return False
    try:
        return not replaceable(path)
    except ValueError:
        return True


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _backup_path(path: Path) -> Path:
    paths = (path.with_stem(f"{path.stem}.old-{number}") for number in itertools.count(1))
    return next(backup for backup in paths if not backup.exists())
