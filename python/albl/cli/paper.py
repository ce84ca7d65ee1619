"""Run the experiments of the ALBL paper again, on the bundled data sets.

Writes its four figures, its Table 1 beside the published one, tidy CSV and report.html. Finished
runs are kept in the output folder, so the same command resumes after an interruption.
"""

import argparse
from pathlib import Path

from albl.cli._runs import add_workers, finish, names


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for all results")
    add("--runs", type=int, default=10, metavar="N", help="runs per strategy (default: 10)")
    add(
        "--datasets",
        type=names,
        default="breast,diabetes,heart,liver,sonar,vehicle",
        metavar="A,B",
        help="the bundled sets to run (default: all six)",
    )
    add(
        "--fixed-split",
        type=int,
        nargs="?",
        const=0,
        metavar="SEED",
        help="give all runs one pool and test set, those of SEED (default: 0); "
        "only the first labels and the draws then differ",
    )
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    from albl.experiments._paper import reproduce

    where = args.out, args.jobs, args.scheduler
    return finish(*reproduce(args.datasets, args.runs, args.fixed_split, *where))
