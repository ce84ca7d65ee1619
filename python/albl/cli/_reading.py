"""The flags of every command that reads a table."""

import argparse
import re

from albl.cli._project import whole_number
from albl.tables.options import FORMATS, Reading

__all__ = ["FORMATS", "add_reading", "reading"]

_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}


def add_reading(parser: argparse.ArgumentParser, *, kinds: bool = False) -> None:
    """Add the flags; with `kinds`, also the one for commands that choose the columns' kinds."""
    group = parser.add_argument_group("reading the table", "Needed only where it is ambiguous.")
    add = group.add_argument
    add("--encoding", type=_encoding, metavar="NAME", help="such as utf-8, cp1252 or shift_jis")
    add("--delimiter", type=_character, metavar="CHAR", help="a character, tab, space or none")
    add("--quote", type=_character, metavar="CHAR", help="what encloses cells, or none")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add(
        "--header-row",
        type=whole_number(0, 10**6),
        metavar="N",
        help="the line that names the columns, from 1; 0 if there is none",
    )
    add("--skip-rows", type=_lines, action="extend", metavar="N,N-M", help="lines to leave out")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    order = group.add_mutually_exclusive_group().add_argument
    order("--dayfirst", action="store_const", const=True, help="01/02/2024 is 1 February")
    order("--monthfirst", action="store_const", const=False, dest="dayfirst", help="or 2 January")
    order("--yearfirst", action="store_true", help="24/03/01 is 1 March 2024")
    if kinds:
        add(
            "--kind",
            type=_kind,
            action="append",
            metavar="COL=KIND",
            help="read a column as number, date, category or text; repeatable",
        )
        add(
            "--text",
            type=lambda name: (name, "text"),
            action="append",
            dest="kind",
            metavar="COL",
            help="short for --kind COL=text",
        )


def reading(args: argparse.Namespace) -> Reading:
    return Reading(
        encoding=args.encoding,
        delimiter=args.delimiter,
        quote=args.quote,
        sheet=args.sheet,
        header_row=args.header_row,
        skip_rows=tuple(args.skip_rows or ()),
        decimal=args.decimal,
        dayfirst=args.dayfirst,
        yearfirst=args.yearfirst,
        kinds=tuple(getattr(args, "kind", None) or ()),
    )


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f"there is no encoding {name!r}") from None
    return name


def _character(text: str) -> str:
    character = _NAMED.get(text.lower(), text)
    if len(character) > 1 or character in ("\r", "\n"):
        raise argparse.ArgumentTypeError("must be one character, or tab, space or none")
    return character


def _lines(text: str) -> list[range]:
    spans = [re.fullmatch(r" *([1-9]\d*)(?:-([1-9]\d*))? *", part) for part in text.split(",")]
    lines = [range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span]
    if len(lines) < len(spans) or not all(lines):
        raise argparse.ArgumentTypeError("must be line numbers from 1, such as 2,3 or 2-5")
    return lines


def _kind(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError("must be a column and its kind, such as zip=category")
    return name, kind.strip().lower()
