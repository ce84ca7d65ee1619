"""Read the answers in a file into a project."""

import argparse
from pathlib import Path

from albl.cli._project import add_project


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="a table of ids and labels")
    parser.add_argument("--new-classes", action="store_true", help="accept unknown labels")


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.answers import tell
    from albl.labeling.project import Project

    wording.show(wording.told(tell(Project(args.project), args.file, new_classes=args.new_classes)))
    return 0
