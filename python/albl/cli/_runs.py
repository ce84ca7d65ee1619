"""What ``compare`` and ``paper`` share: where runs execute, and how they end."""

import argparse
import sys


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def add_workers(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=int, metavar="N", help="cores to use (default: all)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def finish(text: str, failed: Exception | None) -> int:
    print(text)
    if failed:
        print(f"albl: error: {failed}", file=sys.stderr)
    return 1 if failed else 0
