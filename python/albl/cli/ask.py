"""Write the rows to label next to a file."""

import argparse
import sys

from albl.cli._project import add_by, add_output, add_project, name, whole_number


def configure(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "-n",
        type=whole_number(1, 10**6),
        default=10,
        help="how many rows, pending ones included (default: 10)",
    )
    add_output(parser, required=False, more=", or .json for Label Studio")
    add_by(parser)
    parser.add_argument(
        "--take-over",
        type=name,
        metavar="NAME",
        help='first free the rows that this name holds, as in a lost file; "" is no name',
    )
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--search", metavar="TEXT", help="the rows that match these words best")
    instead("--audit", action="store_true", help="draw at random, to measure accuracy")
    instead("--cancel-audit", action="store_true", help="end the open audit early; needs no file")
    instead("--suspects", action="store_true", help="review disagreements and doubtful labels")
    parser.add_argument("--yes", action="store_true", help="cancel an audit without asking")
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> int:
    if not (args.output or args.cancel_audit or args.take_over is not None):
        args.refuse("the following arguments are required: -o/--output")

    from albl.labeling import audits, holds, questions, wording
    from albl.labeling.project import Project

    project, path, count = Project(args.project, args.by), args.output, args.n
    if path:
        questions.check_questions_file(project, path)
    if args.cancel_audit:
        ledger = project.ledger()
        if not args.yes:
            _confirm(wording.cancelling(*audits.progress(ledger)))
        rows = wording.counted(audits.cancel_audit(project, "file", ledger.length), "row")
        wording.show([f"Cancelled the audit, with {rows} to go. Its labels stay, as its result."])
    if args.take_over is not None:
        rows = wording.counted(holds.take_over(project, args.take_over, "file"), "row")
        wording.show([f"Freed {rows} of {wording.person(args.take_over)}."])
    if not path:
        return 0
    task = project.task
    if args.suspects:
        said = wording.asked_for_review(path, questions.ask_for_review(project, count, path))
    elif args.audit:
        said = wording.asked_for_audit(task, path, questions.ask_for_audit(project, count, path))
    elif args.search is not None:
        matches = questions.ask_by_search(project, args.search, count, path)
        said = wording.searched(task, path, matches, args.search)
    else:
        said = wording.asked(task, path, questions.ask(project, count, path))
    wording.show(said)
    return 0


def _confirm(consequence: str) -> None:
    """Ask a person at a terminal. A script has said what it wants by its flag."""
    if not sys.stdin.isatty():
        return
    print(f"{consequence} Cancel it? [y/N] ", end="", flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise ValueError("the audit stays open")
