"""What the encoder of a table knows about its features, and the numbers alone would not tell."""

from dataclasses import dataclass
from typing import Any

from albl._embedding.encoder import EmbeddedFeatures, Part


@dataclass(frozen=True)
class Layout:
    """The encoder has given every feature its proper size, but wild cells may have misled it."""

    numbers: slice  # The features that it standardised,
    number_variance: float = 1.0  # and the variance that it meant each to have.
    parts: tuple[Part, ...] = ()  # If some columns are embedded.


def layout_of(encoder: Any) -> Layout | None:
    if not isinstance(encoder, EmbeddedFeatures):
        return None if encoder is None else Layout(encoder.numbers_)
    parts = tuple(encoder.parts_)
    if "table" not in encoder.tables_:
        return Layout(slice(0, 0), parts=parts)
    table, scale = encoder.tables_["table"]
    start = next(part.features.start for part in parts if part.form == "table")
    numbers = slice(start + table.numbers_.start, start + table.numbers_.stop)
    return Layout(numbers, float(scale) ** 2, parts)
