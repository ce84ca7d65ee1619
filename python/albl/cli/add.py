"""Add the rows of another table to a project."""

import argparse
from pathlib import Path

from albl.cli._project import add_new_features, add_project
from albl.cli._reading import FORMATS, add_reading, reading


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help=f"a {FORMATS} file, or a folder of images")
    add("--label", metavar="COL", help="a column of labels to import (default: that of init)")
    add("--new-classes", action="store_true", help="accept unknown classes or tags")
    add_new_features(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.additions import add
    from albl.labeling.project import Project

    added = add(
        Project(args.project),
        args.data,
        label=args.label,
        new_classes=args.new_classes,
        features=args.features,
        reading=reading(args),
    )
    wording.show(wording.added(added))
    return 0
