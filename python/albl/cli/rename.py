"""Rename a class or tag, merge it into another, or remove an empty one."""

import argparse

from albl.cli._project import add_project


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("old", metavar="OLD", help="the class or tag")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("new", nargs="?", metavar="NEW", help="its new name, or the class to merge it into")
    add("--remove", action="store_true", help="remove the class, which no row may have")


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.project import Project
    from albl.labeling.renaming import remove, rename

    project = Project(args.project)
    if args.new:
        wording.show(wording.renamed(rename(project, args.old, args.new, "file")))
    else:
        name = remove(project, args.old, "file")
        wording.show([f"Removed the empty {project.task.noun} {name!r}."])
    return 0
