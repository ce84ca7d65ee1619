"""Compare strategies on labelled data, by replaying its labels.

Says which strategy to use, and writes report.html with tables and figures. Finished runs are kept
in the output folder, so the same command resumes an interrupted comparison.
"""

import argparse
from pathlib import Path

from albl.cli._embedding import add_embedding
from albl.cli._finding import add_finding, check_compare_flags, replay_search
from albl.cli._project import add_suggested
from albl.cli._reading import FORMATS, add_reading, reading
from albl.cli._runs import add_workers, finish, names

_STRATEGIES = {
    "classes": "auto,albl,uncertain,quire,psds,random",
    **dict.fromkeys(["tags", "number"], "auto,albl,uncertain,quire,random"),
    "best": "best,random",
    "suggested": "auto,random",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data",
        nargs="+",
        metavar="DATA",
        help=f"a table ({FORMATS}), a LIBSVM, .npy or .npz file, a folder of such files, "
        "a bundled set (breast, diabetes, heart, liver, sonar, vehicle), "
        "or made-up rows and columns, as in synthetic:1000000x32",
    )
    add("--label", metavar="COL", help="the table's column of labels (default: label)")
    add("--labels", type=Path, metavar="FILE", help="a .npy file with the labels of a .npy DATA")
    add(
        "--task",
        choices=["classes", "tags", "number"],
        help="what a label is: one class (the default), any number of tags, or a number",
    )
    add(
        "--best",
        choices=["high", "low"],
        help="replay a search for the highest or lowest numbers, and judge by what is found",
    )
    add("--ignore", action="append", default=[], metavar="COL", help="leave a column out")
    add_suggested(parser, "a column of cheap labels: run each strategy with and without it")
    add(
        "--strategies",
        type=names,
        metavar="A,B",
        help=f"names, or module:name for your own (default: {_STRATEGIES['classes']}; "
        f"for tags and numbers, without psds; with --best, {_STRATEGIES['best']}; "
        f"with --suggested, {_STRATEGIES['suggested']})",
    )
    add(
        "--estimator",
        type=names,
        default="default",
        metavar="A,B",
        help="the models: default, svm, or module:name for your own (default: default)",
    )
    add("--scoring-estimator", metavar="NAME", help="score this model, not the one that asks")
    add("--budget", type=int, metavar="N", help="labels per run (default: 100; with --best, 200)")
    add(
        "--batch-size",
        type=_sizes,
        metavar="N,M",
        help="labels per question; several sizes are compared apart (default: 1; "
        "with --find, 10, or more in a large table)",
    )
    add(
        "--first-labels",
        type=int,
        default=1,
        metavar="N",
        help="labels at the start, of each class if there are classes; may be 0 (default: 1)",
    )
    add("--max-pool", type=int, metavar="N", help="use a random N rows as the pool")
    add("--standardize", action="store_true", help="scale each feature on the pool")
    add("--label-noise", type=float, default=0.0, metavar="P", help="share of wrong answers")
    add("--runs", type=int, default=10, metavar="N", help="runs per strategy (default: 10)")
    add("--seed", type=int, default=0, metavar="N", help="the first run's seed (default: 0)")
    add(
        "--metric",
        metavar="NAME",
        help="for classes accuracy (the default), balanced_accuracy, macro_f1, roc_auc or "
        "log_loss; for tags micro_f1 (the default), macro_f1, hamming_loss, exact_match, roc_auc "
        "or log_loss; for numbers relative_rmse (the default), rmse, mae or r2; "
        "or a scorer of scikit-learn's or as module:name",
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
    add_finding(parser, "replay a search for this class, and report the share that was read")
    add_embedding(parser)
    add_workers(parser)
    add_reading(parser, kinds=True)


def run(args: argparse.Namespace) -> int:
    from albl.experiments import Protocol
    from albl.experiments._compare import compare, plan_comparison
    from albl.experiments._sources import read_all

    check_compare_flags(args)
    task = _task(args)
    purpose = "best" if args.best else "suggested" if args.suggested else task or "classes"
    usual = names(_STRATEGIES[purpose])
    protocols = [
        Protocol(
            budget=(200 if args.best else 100) if args.budget is None else args.budget,
            batch_size=size,
            label_noise=args.label_noise,
            first_labels=args.first_labels,
            max_pool=args.max_pool,
            standardize=args.standardize,
        )
        for size in dict.fromkeys(args.batch_size or [1])
    ]
    datasets = read_all(
        args.data,
        labels=args.labels,
        task=task,
        label=args.label,
        ignore=args.ignore,
        suggested=args.suggested or (),
        embed=args.embed,
        reading=reading(args),
    )
    if args.find is not None:
        return replay_search(args, datasets)
    experiment = plan_comparison(
        datasets,
        usual if args.strategies is None else args.strategies,
        protocols=protocols,
        runs=args.runs,
        seed=args.seed,
        estimators=args.estimator,
        scoring_estimator=args.scoring_estimator,
        backends=args.backend,
        metric=args.metric,
        best=args.best,
    )
    return finish(*compare(datasets, experiment, args.metric, args.out, args.jobs, args.scheduler))


def _task(args: argparse.Namespace) -> str | None:
    """Return None if no flag says, so that the labels are checked for looking like classes."""
    if args.best and args.task not in (None, "number"):
        raise ValueError(f"--best seeks numbers, and cannot go with --task {args.task}")
    task: str | None = "number" if args.best else args.task
    if args.find is not None and task not in (None, "classes"):
        raise ValueError("--find seeks a class, and cannot go with --best, tags or numbers")
    return task


def _sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("must be whole numbers, such as 10 or 1,10") from None
