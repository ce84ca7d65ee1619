"""Writing a file so that it is either whole or as it was, and no more readable than its source."""

import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from albl import _processes

_WORK_FOLDER = re.compile(rf"\.albl-({_processes.NAME})-[0-9a-f]{{8}}")
# On Windows, a file would keep a private folder's access list after it has moved out.
_PRIVATE = 0o777 if os.name == "nt" else 0o700


@contextmanager
def replacing(path: Path, sources: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of ``path`` if the block succeeds.

    Nobody else can read it until then, and afterwards only those who can read all ``sources``.
    """
    target = path.resolve()
    try:
        with work_folder(target.parent) as folder:
            yield (partial := folder / path.name)
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, partial)
            restrict(partial, sources, target.parent)
            partial.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """Yield a private folder. If this process is killed, the next to work there removes it."""
    remove_leftovers(parent)
    folder = parent / f".albl-{_processes.this_process()}-{secrets.token_hex(4)}"
    folder.mkdir(_PRIVATE)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_leftovers(parent: Path) -> None:
    """Remove the work folders of processes that have ended."""
    with suppress(OSError):
        for match in filter(None, map(_WORK_FOLDER.fullmatch, os.listdir(parent))):
            if _processes.is_running(match[1]) is False:
                shutil.rmtree(parent / match[0], ignore_errors=True)


def restrict(path: Path, sources: Iterable[Path], folder: Path | None = None) -> bool:
    """Close a file to those who cannot read all of ``sources``, and tell whether it was open.

    A closed folder protects a source too, unless the file's own ``folder`` lies within it.
    """
    found, folder = path.stat(), folder or path.resolve().parent
    needs = {source.resolve(): 0o4 for source in sources}
    above = {parent for source in needs for parent in source.parents} - {folder, *folder.parents}
    mode = before = stat.S_IMODE(found.st_mode)
    for source, needed in (dict.fromkeys(above, 0o1) | needs).items():
        status = source.stat()
        if not status.st_mode & needed:
            mode &= ~0o007
        if not status.st_mode >> (3 if status.st_gid == found.st_gid else 0) & needed:
            mode &= ~0o070
    if mode != before:
        path.chmod(mode)
    return mode != before
