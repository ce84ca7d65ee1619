"""The ``albl`` command.

Each command is a module with ``configure(parser)`` and ``run(args) -> int``. The first line of
its docstring is its help text.
"""

import argparse
import gc
import importlib
import logging
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import albl

_COMMANDS = (
    *("compare", "paper"),
    *("init", "add", "label", "ask", "tell", "suggest", "rename", "status", "export", "predict"),
    "info",
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="albl", description=albl.__doc__)
    parser.add_argument("--version", action="version", version=f"albl {albl.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = importlib.import_module(f"albl.cli.{name}")
        description = module.__doc__ or ""
        command = commands.add_parser(
            name, help=description.partition("\n")[0], description=description
        )
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    args = _parser().parse_args(argv)
    logger, handler = logging.getLogger("albl"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with _leaving_nothing() if "project" in args else nullcontext():
            return int(args.run(args))
    except BrokenPipeError:  # Its reader has had enough, as `head` has. The exit would flush again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError, ImportError) as error:
        print(f"albl: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("albl: interrupted", file=sys.stderr)
        return 130
    finally:
        logger.removeHandler(handler)


@contextmanager
def _leaving_nothing() -> Iterator[None]:
    """Put all temporary files, libraries' too, where the next command removes them after a kill."""
    from albl._caches import expire
    from albl._files import work_folder

    expire()
    usual = tempfile.gettempdir()
    with work_folder(Path(usual)) as folder:
        tempfile.tempdir = str(folder)
        try:
            yield
        finally:
            tempfile.tempdir = usual


def program() -> int:
    """Run as a process of its own."""
    # Looking for cycles among all that the libraries define, as they load and again at the exit,
    # would take a fifth of a short command.
    gc.set_threshold(100_000)
    try:
        return main()
    finally:
        gc.freeze()
