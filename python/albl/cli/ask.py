"""Write the rows to label next to a file."""

import argparse

from albl.cli._project import add_output, add_project, whole_number


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "-n",
        type=whole_number(1, 10**6),
        default=10,
        help="how many rows, pending ones included (default: 10)",
    )
    add_output(parser)
    parser.add_argument("--audit", action="store_true", help="draw at random, to measure accuracy")


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.project import Project
    from albl.labeling.questions import ask

    rows, again = ask(Project(args.project), args.n, args.output, audit=args.audit)
    wording.show(wording.asked(args.output, rows, again, args.audit))
    return 0
