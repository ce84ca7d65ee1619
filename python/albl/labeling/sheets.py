"""Write rows, with columns added, for people to open."""

import hashlib
import itertools
import logging
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from albl._files import replacing
from albl.labeling.ledger import Entry
from albl.labeling.project import ROW, Project
from albl.labeling.review import CURRENT, DOUBT
from albl.tables.kinds import Column
from albl.tables.labels import LABEL, SOURCE
from albl.tables.messages import printable
from albl.tables.spelling import fold
from albl.tables.write import check_writable, write_table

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
    replaceable: Callable[[Path], bool] = lambda _: False,
    choices: Sequence[str] = (),
) -> None:
    """Write rows of a project with their ids; see `write_sheet`."""
    first = {} if project.settings.id_column else {ROW: [str(row) for row in cells.index]}
    columns = project.settings.columns
    write_sheet(
        project, cells, columns, added, path, replaceable=replaceable, first=first, choices=choices
    )


def write_sheet(
    project: Project,
    cells: pd.DataFrame,
    columns: Sequence[Column],
    added: Mapping[str, Sequence[str]],
    path: Path,
    *,
    replaceable: Callable[[Path], bool] = lambda _: False,
    first: Mapping[str, Sequence[str]] | None = None,
    choices: Sequence[str] = (),
) -> None:
    """Write the columns `first`, `cells` and `added`.

    A file that is in the way is kept under another name, unless it is just as this project
    wrote it, or `replaceable`.
    """
    first = first or {}
    names = free_names(list(cells.columns), [*first, *added])
    sheet = {**first, **{names[name]: cells[name].to_numpy() for name in cells.columns}, **added}
    plain = {column.name for column in columns if column.style in (".", ".¤")}
    numbers = [names[name] for name in names if name in plain]
    numbers += [*first, *(name for name in added if name not in (LABEL, SOURCE, CURRENT, DOUBT))]
    frame = pd.DataFrame(sheet, dtype=object)
    with _keeping(project, path, replaceable) as backup:
        write_table(frame, path, numbers=numbers, choices=choices, backup=backup)


def write_bytes(project: Project, data: bytes, path: Path) -> None:
    """Write a file that is no table, with the same care for one that is in the way."""
    with _keeping(project, path, lambda _: False) as backup, replacing(path) as partial:
        partial.write_bytes(data)
        if backup:
            shutil.copy2(path, backup)


@contextmanager
def _keeping(
    project: Project, path: Path, replaceable: Callable[[Path], bool]
) -> Iterator[Path | None]:
    """Yield where to keep the file at `path`, if anywhere, and note what takes its place."""
    backup = _backup_path(path) if _is_worth_keeping(project, path, replaceable) else None
    yield backup
    # A project that is read-only or full can still be exported; that only costs a backup later.
    with suppress(OSError), project.writing() as writer:
        writer.append([Entry("file", "write", file=_digest(path))])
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
