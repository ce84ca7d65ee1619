"""Read the answers in a file into a project."""

import argparse
from pathlib import Path

from albl.cli._project import add_project
from albl.cli._reading import add_reading, reading


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="a table of ids and labels")
    parser.add_argument("--new-classes", action="store_true", help="accept unknown labels")
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.answers import tell
    from albl.labeling.project import Project

    told = tell(
        Project(args.project), args.file, new_classes=args.new_classes, reading=reading(args)
    )
    wording.show(wording.told(told))
    return 0
