"""TF-IDF of words and of the characters within them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from albl.tables.vocabulary import Vocabulary

_MOST_CHARACTERS = 5_000
_MOST_TERMS = 100_000
_WORD = r"\w+|[^\w\s]"


class TextFeatures:
    """Turn texts into sparse rows of length one, or zero if they share nothing with another."""

    def fit_transform(self, texts: Sequence[str]) -> Any:
        counted = _counted(texts)
        self._vocabularies = [
            Vocabulary.of(terms, np.bincount(counts.indices, minlength=len(terms)), _MOST_TERMS)
            for counts, terms in counted
        ]
        blocks = self._known(counted)
        self._weights = [TfidfTransformer(sublinear_tf=True).fit(block) for block in blocks]
        return self._weighed(blocks)

    def transform(self, texts: Sequence[str]) -> Any:
        return self._weighed(self._known(_counted(texts)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_words" in state:  # Up to format 2, it held the terms in clear.
            terms = (state[kind].get_feature_names_out() for kind in ("_words", "_pieces"))
            kept = [Vocabulary(own[at]) for own, at in zip(terms, state["_kept"], strict=True)]
            state = {"_vocabularies": kept, "_weights": state["_weights"]}
        self.__dict__.update(state)

    def _known(self, counted: list[tuple[Any, list[str]]]) -> list[Any]:
        pairs = zip(counted, self._vocabularies, strict=True)
        return [counts @ vocabulary.one_hot(terms) for (counts, terms), vocabulary in pairs]

    def _weighed(self, blocks: list[Any]) -> Any:
        pairs = zip(self._weights, blocks, strict=True)
        rows = sparse.hstack([weights.transform(block) for weights, block in pairs], "csr", "f4")
        rows.sort_indices()
        return normalize(rows, copy=False)


def _counted(texts: Sequence[str]) -> list[tuple[Any, list[str]]]:
    """Return the counts and names of the words, and of their pieces. Each word is cut only once."""
    counter = CountVectorizer(token_pattern=_WORD, dtype=np.float32)
    cutter = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), dtype=np.float32)
    # The extra text keeps the vocabulary from being empty.
    counts = counter.fit_transform([*(text[:_MOST_CHARACTERS] for text in texts), "."])[:-1]
    words = list(counter.get_feature_names_out())
    pieces = counts @ cutter.fit_transform(words)
    return [(counts, words), (pieces, list(cutter.get_feature_names_out()))]


def _whole(word: str) -> list[str]:
    """Models that were pickled up to format 2 name this."""
    return [word]
