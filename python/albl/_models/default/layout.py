"""What the encoder of a table knows about its features, and the numbers alone would not tell."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from albl.backends.interface import Array, Doubles

_SHARPNESS = 8.0  # On a row's cosines with the descriptions.


@dataclass(frozen=True, eq=False)
class Layout:
    """The encoder has given every feature its proper size, but wild cells may have misled it."""

    numbers: slice  # The features that it standardised,
    number_variance: float = 1.0  # and the variance that it meant each to have.
    parts: Sequence[tuple[str, Any, slice]] = ()  # Form, column and features, if some are embedded.
    places: Doubles = field(default_factory=lambda: np.empty((0, 0)))  # As in a ``Space``.


def layout_of(encoder: Any, descriptions: Sequence[Array] = ()) -> Layout | None:
    if not (parts := getattr(encoder, "parts_", ())):
        return None if encoder is None else Layout(encoder.numbers_)
    places = _SHARPNESS * encoder.places_of(descriptions) if descriptions else np.empty((0, 0))
    if "table" not in encoder.tables_:
        return Layout(slice(0, 0), parts=parts, places=places)
    table, scale = encoder.tables_["table"]
    start = next(part.features.start for part in parts if part.form == "table")
    numbers = slice(start + table.numbers_.start, start + table.numbers_.stop)
    return Layout(numbers, float(scale) ** 2, parts, places)
