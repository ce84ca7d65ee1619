"""Show a project's counts, accuracy and advice on stopping."""

import argparse
import json

from albl.cli._project import add_project


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from albl.labeling import status_wording, wording
    from albl.labeling.project import Project
    from albl.labeling.status import status

    found = status(Project(args.project))
    wording.show(
        json.dumps(found, indent=2).splitlines() if args.json else status_wording.standing(found)
    )
    return 0
