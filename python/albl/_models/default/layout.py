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
    parts: Sequence[tuple[str, Any, slice]] = ()  # Form, column and features, if there are several.
    places: Doubles = field(default_factory=lambda: np.empty((0, 0)))  # As in a ``Space``.
    is_vague: bool = False  # Whether the descriptions look as if they say nothing of these rows.


def layout_of(encoder: Any, descriptions: Sequence[Array] = ()) -> Layout | None:
    if not (parts := getattr(encoder, "parts_", ())):
        return None if encoder is None else Layout(encoder.numbers_, parts=_texts_apart(encoder))
    places = _SHARPNESS * encoder.places_of(descriptions) if descriptions else np.empty((0, 0))
    is_vague = bool(descriptions) and encoder.are_vague(descriptions)
    if "table" not in encoder.tables_:
        return Layout(slice(0, 0), 1.0, parts, places, is_vague)
    table, scale = encoder.tables_["table"]
    start = next(part.features.start for part in parts if part.form == "table")
    numbers = slice(start + table.numbers_.start, start + table.numbers_.stop)
    return Layout(numbers, float(scale) ** 2, parts, places, is_vague)


def _texts_apart(encoder: Any) -> list[tuple[str, Any, slice]]:
    parts = [("words", name, features) for name, features in encoder.texts_.items()]
    if len(encoder.columns) > len(parts):
        parts.append(("table", None, slice(encoder.numbers_.start, None)))
    return parts if len(parts) > 1 else []
