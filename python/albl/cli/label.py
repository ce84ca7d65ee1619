"""Label a project's rows in the browser."""

import argparse

from albl.cli._project import add_by, add_project, whole_number


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "--port",
        type=whole_number(0, 65535),
        metavar="N",
        help="the port on 127.0.0.1; 0 is any free one (default: 8765 if it is free)",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_by(parser)


def run(args: argparse.Namespace) -> int:
    from albl.labeling.project import Project
    from albl.labeling.server import serve

    serve(Project(args.project, args.by), args.port, browser=not args.no_browser)
    return 0
