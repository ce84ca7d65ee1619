"""The flags of the commands that may embed texts and images."""

import argparse


def add_embedding(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "pretrained models", "These need the extra 'embed'."
    ).add_argument
    add(
        "--embed",
        nargs="?",
        const=True,
        metavar="MODEL",
        help="embed the text columns, with the default model or with this name or folder",
    )
    add(
        "--image",
        type=lambda name: (name, "image"),
        action="append",
        dest="kind",  # It is short for --kind COL=image.
        metavar="COL",
        help="embed the image files that this column names; repeatable",
    )
