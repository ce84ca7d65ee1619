"""Write the rows to label next to a file."""

import argparse

from albl.cli._project import add_by, add_output, add_project, whole_number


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
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--search", metavar="TEXT", help="the rows that match these words best")
    instead("--audit", action="store_true", help="draw at random, to measure accuracy")
    instead("--cancel-audit", action="store_true", help="give up the open audit; needs no file")
    instead("--suspects", action="store_true", help="review disagreements and doubtful labels")
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> int:
    if not args.output and not args.cancel_audit:
        args.refuse("the following arguments are required: -o/--output")

    from albl.labeling import wording
    from albl.labeling.audits import cancel_audit
    from albl.labeling.project import Project
    from albl.labeling.questions import ask, ask_by_search, ask_for_review

    project, path = Project(args.project, args.by), args.output
    if args.cancel_audit:
        rows = wording.counted(cancel_audit(project, "file"), "row")
        wording.show([f"Cancelled the audit, with {rows} to go. The labels that it got stay."])
    if args.suspects:
        wording.show(wording.asked_for_review(path, ask_for_review(project, args.n, path)))
    elif args.search is not None:
        matches = ask_by_search(project, args.search, args.n, path)
        wording.show(wording.searched(path, matches, args.search))
    elif path:
        wording.show(wording.asked(path, ask(project, args.n, path, audit=args.audit), args.audit))
    return 0
