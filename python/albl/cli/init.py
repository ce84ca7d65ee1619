"""Make a labeling project from tables or references, or from a folder of images."""

import argparse
import re
from pathlib import Path

from albl.cli._embedding import add_embedding
from albl.cli._finding import add_finding, recall
from albl.cli._project import add_project, add_suggested, whole_number
from albl.cli._reading import FORMATS, add_reading, reading


def configure(parser: argparse.ArgumentParser) -> None:
    # Or `--classes -1,1` would be an option. argparse has no public way to say so.
    parser._negative_number_matcher = re.compile(r"-\d")  # noqa: SLF001
    add = parser.add_argument
    add("data", type=Path, nargs="+", metavar="DATA", help=f"{FORMATS} files, or image folders")
    add_project(parser)
    add("--id", metavar="COL", help="the column that identifies a row (default: its position)")
    add("--label", metavar="COL", help="a partly filled column of labels to import")
    add_suggested(parser, "a column of cheap labels, as from rules or a language model")
    add(
        "--task",
        choices=["classes", "tags", "number"],
        help="what a label is: one class (the default), any number of tags, or a number",
    )
    add("--best", choices=["high", "low"], help="seek the rows of the highest or lowest number")
    add("--classes", action="append", metavar="A,B", help="the classes or tags that you know of")
    add("--describe", type=Path, metavar="FILE", help="a table of classes and their descriptions")
    add("--ignore", action="append", metavar="COL", help="do not learn from it; repeatable")
    add("--features", type=Path, metavar="FILE.npy", help="learn from this array, not the columns")
    add(
        "--budget",
        type=whole_number(1, 10**6),
        default=100,
        metavar="N",
        help="how many labels you plan to give (default: 100)",
    )
    add(
        "--seed",
        type=whole_number(0, 2**32 - 1),
        default=0,
        metavar="N",
        help="the seed of all random draws (default: 0)",
    )
    add_finding(parser, "seek the rows of this class, likeliest first")
    add_embedding(parser)
    add_reading(parser, kinds=True)


def run(args: argparse.Namespace) -> int:
    from albl.labeling import wording
    from albl.labeling.create import create_from_all

    project = create_from_all(
        args.data,
        args.project,
        id_column=args.id,
        label_column=args.label,
        task_name=args.task,
        best=args.best,
        classes=",".join(args.classes or ()),
        suggested=args.suggested or (),
        ignore=args.ignore or (),
        features=args.features,
        embed=args.embed,
        describe=args.describe,
        find=args.find,
        recall=recall(args),
        budget=args.budget,
        seed=args.seed,
        reading=reading(args),
    )
    wording.show(wording.created(project))
    return 0
