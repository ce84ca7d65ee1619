"""What `--embed` and `--image` mean for the columns of a table."""

from collections.abc import Sequence

from albl._embedding.columns import names_images
from albl._embedding.pretrained import Choice, choose
from albl._embedding.setup import Embedding
from albl.tables.kinds import Column, chosen_kinds
from albl.tables.table import Table

NAMES_IMAGES = "it names image files; --image reads them"


def named_images(table: Table) -> list[str]:
    return [name for name, kind in chosen_kinds(table).items() if kind == "image"]


def without_file_names(table: Table, columns: Sequence[Column]) -> list[Column]:
    """Keep the names of image files from being embedded as if they were the text to label."""
    return [
        Column(column.name, "unused", NAMES_IMAGES)
        if column.kind == "text" and names_images(table.cells[column.name])
        else column
        for column in columns
    ]


def embedding_for(table: Table, columns: Sequence[Column], embed: Choice | None) -> Embedding:
    """Choose the models. Images are always embedded, and text if `embed` is given."""
    wanted = {"image"} if embed is None else {"image", "text"}
    kinds = sorted(wanted & {column.kind for column in columns})
    if embed is not None and not kinds:
        raise ValueError(
            f"--embed: {table.name} has no text or images; name a column with --text or --image"
        )
    return Embedding(choose(True if embed is None else embed, kinds))
