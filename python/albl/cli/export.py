"""Write every row of a project with its given or predicted label."""

import argparse

from albl.cli._project import add_output, add_probabilities, add_project


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add_output(parser, more=", or .ris or .nbib for a reference manager")
    either = parser.add_mutually_exclusive_group()
    add_probabilities(either)
    either.add_argument("--no-predictions", action="store_true", help="build no model")
    parser.add_argument(
        "--sort",
        action="store_true",
        help="after init --find or --best: the finds or the best rows first",
    )


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.project import Project
    from albl.labeling.results import export

    sources = export(
        Project(args.project),
        args.output,
        probabilities=args.probabilities,
        predictions=not args.no_predictions,
        sort=args.sort,
    )
    wording.show(wording.exported(args.output, sources))
    return 0
