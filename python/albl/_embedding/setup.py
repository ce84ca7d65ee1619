"""What `embed=` and the classes' descriptions come to. A saved learner and a project keep it."""

import base64
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from albl._data.encoding import Encoding
from albl._embedding.columns import kinds_to_embed, vectors_of
from albl._embedding.pretrained import Pretrained, choose
from albl._embedding.search import Search
from albl._embedding.vectors import embed
from albl.backends.interface import Indices, Mask
from albl.tables.kinds import Column
from albl.tables.vectors import as_matrix, vector_width

_WORD_BREAK = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]{2}|[^\x00-\u2fff]")  # In Chinese, one character will do.


class Description(NamedTuple):
    """What was said of a class, as a vector. A class that was merged has several."""

    label: Any
    vector: NDArray[np.float16]


@dataclass(frozen=True, eq=False)
class Embedding(Encoding):
    """The model for "text" and for "image", where the pool has them, and the descriptions."""

    models: dict[str, Pretrained]
    descriptions: tuple[Description, ...] = ()

    @classmethod
    def of(cls, embed: Any, X: Any, classes: Mapping[Any, Any]) -> "Embedding":
        """Interpret a learner's arguments. `classes` gives each label a description, or None."""
        if isinstance(embed, Embedding):
            return embed
        if embed is None or embed is False:
            return cls({})
        return cls(choose(embed, kinds_to_embed(X))).describing(classes)

    def describing(self, classes: Mapping[Any, Any]) -> Self:
        texts = {label: _text_for(label, given) for label, given in classes.items()}
        texts = {label: text for label, text in texts.items() if text}
        if "text" not in self.models or len(texts) < 2:
            return self
        vectors = embed(self.models["text"].for_queries, list(texts.values()))
        return replace(self, descriptions=tuple(map(Description, texts, vectors)))

    def vectors(
        self, cells: pd.DataFrame, columns: Sequence[Column]
    ) -> dict[str, NDArray[np.float16]]:
        """Embed those columns of a table for which there is a model. Images are given as Paths."""
        embedded = [column for column in columns if column.kind in self.models]
        return {c.name: vectors_of(cells, c.name, self.models[c.kind]) for c in embedded}

    def renamed(self, names: Mapping[Any, Any]) -> Self:
        """Keep what was said of each class, under its new name."""
        moved = (Description(names.get(old, old), vector) for old, vector in self.descriptions)
        return replace(self, descriptions=tuple(moved))

    def without(self, label: Any) -> Self:
        kept = (description for description in self.descriptions if description.label != label)
        return replace(self, descriptions=tuple(kept))

    def encoder(self, frame: pd.DataFrame, keeps_words: bool) -> Any:
        from albl._embedding.encoder import encoder_for  # Some commands need no scikit-learn.

        return encoder_for(frame, self.models, keeps_words)

    def finding_encoder(self, frame: pd.DataFrame) -> Any:
        from albl._embedding.finding import find_encoder_for

        return find_encoder_for(frame, self.models)

    def search(self, rows: Any, encoder: Any) -> Callable[[str, Mask, int], Indices]:
        return Search.of(rows, encoder).best

    def fingerprinted(self, frame: pd.DataFrame, spelled: bool) -> Iterator[bytes | memoryview]:
        for name, column in frame.items():
            if not spelled and (width := vector_width(column)):
                yield as_matrix(column, name, width).astype("<f4", copy=False).data
                continue
            cells = column.astype(object).where(column.notna(), "")
            kind = "\1" if types.is_numeric_dtype(column) else "\2"
            yield "\0".join([*map(str, cells), kind]).encode(errors="surrogatepass")

    def state(self) -> dict[str, Any]:
        """Return all of it in JSON's types."""
        return {
            "models": [asdict(model) for model in self.models.values()],
            "descriptions": [
                [label, base64.b64encode(vector.astype("<f2").tobytes()).decode()]
                for label, vector in self.descriptions
            ],
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any] | None) -> Self:
        if not state:
            return cls({})
        descriptions = (
            Description(label, np.frombuffer(base64.b64decode(vector), "<f2"))
            for label, vector in state["descriptions"]
        )
        return cls({m["kind"]: Pretrained(**m) for m in state["models"]}, tuple(descriptions))


def _text_for(label: Any, given: Any) -> str:
    """Return the description, or else the name as words. A name such as 3 or "B" has none."""
    if not isinstance(given, str | None):
        raise TypeError(f"classes: the description of {label!r} must be a string, not {given!r}")
    if given and given.strip():
        return given.strip()
    is_words = isinstance(label, str) and _WORD.search(label)
    return _WORD_BREAK.sub(" ", label).strip() if is_words else ""
