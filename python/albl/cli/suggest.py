"""Read cheap labels of unknown worth, as from rules or a language model, into a project."""

import argparse
from pathlib import Path

from albl.cli._project import add_project, name
from albl.cli._reading import add_reading, reading


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add = parser.add_argument
    file = add("file", type=Path, metavar="FILE", help="a table of ids and suggestions")
    file.required = False  # With nargs="?", Python 3.11 would not find it after a flag.
    add("--source", type=name, metavar="NAME", help="who suggests (default: the column's name)")
    add("--label", metavar="COL", help="the column of suggestions, if there is a choice")
    add("--remove", type=name, metavar="NAME", help="in place of FILE: withdraw this whole source")
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.project import Project
    from albl.labeling.suggesting import remove_source, suggest

    if bool(args.file) == bool(args.remove):
        raise ValueError("give either a FILE of suggestions, or --remove with a source's name")
    project = Project(args.project)
    if args.file:
        results = suggest(
            project, args.file, source=args.source, label=args.label, reading=reading(args)
        )
        wording.show(map(wording.suggested, results))
    else:
        removed = remove_source(project, args.remove)
        wording.show([f"Removed the source {removed!r} and all its suggestions."])
    return 0
