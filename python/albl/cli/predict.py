"""Label a new table with a project's model."""

import argparse
from pathlib import Path

from albl.cli._project import add_new_features, add_output, add_probabilities, add_project
from albl.cli._reading import add_reading, reading


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "new",
        type=Path,
        metavar="NEW",
        help="a table with the project's columns, or a folder of images",
    )
    add_output(parser, more=", or .ris or .nbib for a reference manager")
    add_probabilities(parser)
    add_new_features(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.project import Project
    from albl.labeling.results import predict

    rows = predict(
        Project(args.project),
        args.new,
        args.output,
        args.features,
        reading(args),
        probabilities=args.probabilities,
    )
    wording.show(wording.predicted(args.output, rows))
    return 0
