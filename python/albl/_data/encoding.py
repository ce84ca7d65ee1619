"""What the core needs of whoever reads a pool that is more than numbers."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, Self

import pandas as pd

from albl.backends.interface import Array, Indices, Mask


class Encoding:
    """This one serves arrays. Tables, texts and images have theirs outside the core."""

    descriptions: Sequence[tuple[Any, Array]] = ()  # What was said of a class, as a vector.

    @property
    def described(self) -> Collection[Any]:
        return {label for label, _ in self.descriptions}

    def encoder(self, frame: pd.DataFrame, keeps_words: bool) -> Any:
        """Return an unfitted transformer of such frames into features."""
        raise NotImplementedError

    def finding_encoder(self, frame: pd.DataFrame) -> Any:
        raise NotImplementedError

    def fingerprinted(self, frame: pd.DataFrame, spelled: bool) -> Iterator[bytes | memoryview]:
        """Yield what stands for an encoded frame's values."""
        raise NotImplementedError

    def search(self, rows: Any, encoder: Any) -> Callable[[str, Mask, int], Indices]:
        raise ValueError("there is no text to search: that needs a table with a column of it")

    def renamed(self, names: Mapping[Any, Any]) -> Self:
        return self

    def without(self, label: Any) -> Self:
        return self

    def state(self) -> dict[str, Any]:
        return {"models": [], "descriptions": []}
