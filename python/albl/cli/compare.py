"""Compare strategies on labelled data, by replaying its labels.

Prints a table, and writes curves.csv, curves.png and report.html. Finished runs are kept in the
output folder, so the same command resumes an interrupted comparison.
"""

import argparse
from pathlib import Path

from albl.cli._reading import FORMATS, add_reading, reading
from albl.cli._runs import add_workers, finish, names


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data",
        metavar="DATA",
        help=f"a table ({FORMATS}), a LIBSVM or .npy file, or a bundled set: "
        "breast, diabetes, heart, liver, sonar, vehicle",
    )
    add("--label", metavar="COL", help="the table's column of classes (default: label)")
    add("--labels", type=Path, metavar="FILE", help="a .npy file with the classes of a .npy DATA")
    add("--text", action="append", default=[], metavar="COL", help="read a column as free text")
    add("--ignore", action="append", default=[], metavar="COL", help="leave a column out")
    add(
        "--strategies",
        type=names,
        default="auto,albl,uncertain,quire,psds,random",
        metavar="A,B",
        help="names, or module:name for your own (default: %(default)s)",
    )
    add("--estimator", metavar="MODULE:NAME", help="a classifier (default: the library's SVM)")
    add("--budget", type=int, default=100, metavar="N", help="labels per run (default: 100)")
    add("--batch-size", type=int, default=1, metavar="N", help="labels per question (default: 1)")
    add("--label-noise", type=float, default=0.0, metavar="P", help="share of wrong answers")
    add("--runs", type=int, default=10, metavar="N", help="runs per strategy (default: 10)")
    add("--seed", type=int, default=0, metavar="N", help="the first run's seed (default: 0)")
    add(
        "--metric",
        choices=["accuracy", "balanced_accuracy", "macro_f1"],
        default="accuracy",
        help="the score in the table and the figure (default: accuracy)",
    )
    add(
        "--backend",
        type=names,
        default="native",
        metavar="A,B",
        help="native, numpy, or both to compare their times (default: native)",
    )
    add(
        "--out",
        type=Path,
        default="albl-compare",
        metavar="DIR",
        help="the folder for all results (default: %(default)s)",
    )
    add_workers(parser)
    add_reading(parser, kinds=True)


def run(args: argparse.Namespace) -> int:
    from albl.experiments import Protocol
    from albl.experiments._compare import compare
    from albl.experiments._sources import read

    protocol = Protocol(
        budget=args.budget, batch_size=args.batch_size, label_noise=args.label_noise
    )
    data = read(
        args.data,
        label=args.label,
        labels=args.labels,
        text=args.text,
        ignore=args.ignore,
        reading=reading(args),
    )
    text, failed = compare(
        data,
        args.strategies,
        protocol=protocol,
        runs=args.runs,
        seed=args.seed,
        estimator=args.estimator,
        backends=args.backend,
        metric=args.metric,
        out=args.out,
        n_jobs=args.jobs,
        scheduler=args.scheduler,
    )
    return finish(text, failed)
