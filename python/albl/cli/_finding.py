"""The flags of the commands that may seek one class, and ``albl compare --find``."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from albl.cli._runs import finish

if TYPE_CHECKING:
    from albl.experiments._dataset import Dataset

_RECALL = 0.95
_NOT_WITH_FIND = (
    *("strategies", "estimator", "scoring_estimator", "budget", "max_pool"),
    *("standardize", "label_noise", "metric", "backend", "suggested"),
)


def add_finding(parser: argparse.ArgumentParser, purpose: str) -> None:
    add = parser.add_argument_group("finding one class").add_argument
    add("--find", metavar="CLASS", help=purpose)
    add("--recall", type=_share, metavar="P", help=f"the share of it to find (default: {_RECALL})")
    parser.set_defaults(default_of=parser.get_default)


def recall(args: argparse.Namespace) -> float:
    if args.find is None and args.recall is not None:
        raise ValueError("--recall goes with --find CLASS")
    return float(args.recall or _RECALL)


def check_compare_flags(args: argparse.Namespace) -> None:
    recall(args)
    if args.find is None:
        return
    for name in _NOT_WITH_FIND:
        given, default = getattr(args, name), args.default_of(name)
        if (",".join(given) if isinstance(given, list) else given) != default:
            raise ValueError(f"--{name.replace('_', '-')} does not apply to --find")
    if len(args.batch_size or ()) > 1:
        raise ValueError("--find takes one batch size")


def replay_search(args: argparse.Namespace, datasets: Sequence["Dataset"]) -> int:
    from albl.experiments._screening import Screening, compare_find

    (batch_size,) = args.batch_size or [None]
    how = Screening(args.find, recall(args), batch_size, args.first_labels)
    seeds = range(args.seed, args.seed + args.runs)
    return finish(*compare_find(datasets, how, seeds, args.out, args.jobs, args.scheduler))


def _share(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = 0
    if not 0 < share <= 1:
        raise argparse.ArgumentTypeError(f"must be a share such as 0.95 or 95%, not {text!r}")
    return share
