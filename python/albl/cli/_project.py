"""The arguments that the labeling commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path


def add_project(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT", help="the project file")


def add_output(parser: argparse.ArgumentParser, *, required: bool = True, more: str = "") -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=required,
        metavar="FILE",
        help=f"the .csv, .tsv, .xlsx, .parquet or .jsonl file to write{more}",
    )


def add_by(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        type=name,
        default="",
        metavar="NAME",
        help="who answers; each name gets rows of its own",
    )


def add_probabilities(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--probabilities",
        action="store_true",
        help="add a column p_NAME for each class or tag, and for classes the confidence",
    )


def add_suggested(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--suggested", action="append", metavar="COL", help=f"{purpose}; repeatable"
    )


def add_new_features(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--features",
        type=Path,
        metavar="FILE.npy",
        help="the new rows' features, if the project was made with --features",
    )


def name(text: str) -> str:
    plain = " ".join(text.split())
    if len(plain) > 200 or not plain.isprintable():
        raise argparse.ArgumentTypeError("must be a name of up to 200 printable characters")
    return plain


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {most}")
        return int(text)

    return parse
