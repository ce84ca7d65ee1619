"""Write every row of a project with its given or predicted label."""

import argparse

from albl.cli._project import add_output, add_project


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add_output(parser)


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.project import Project
    from albl.labeling.results import export

    wording.show(wording.exported(args.output, export(Project(args.project), args.output)))
    return 0
