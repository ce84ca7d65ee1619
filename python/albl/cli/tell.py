"""Read the answers in a file into a project."""

import argparse
from pathlib import Path

from albl.cli._project import add_by, add_project
from albl.cli._reading import add_reading, reading


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a table of ids and labels, or Label Studio's JSON"
    )
    parser.add_argument("--label", metavar="COL", help="the column of answers (default: label)")
    parser.add_argument("--new-classes", action="store_true", help="accept unknown classes or tags")
    add_by(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.project import Project
    from albl.labeling.telling import tell

    project = Project(args.project, args.by)
    told = tell(
        project,
        args.file,
        label=args.label,
        new_classes=args.new_classes,
        reading=reading(args),
    )
    wording.show(wording.told(project.task, told))
    return 0
