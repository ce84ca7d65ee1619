"""TF-IDF of words and of the characters within them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

_MOST_CHARACTERS = 5_000
_MOST_TERMS = 100_000
_WORD = r"\w+|[^\w\s]"


class TextFeatures:
    """Turn texts into sparse rows of length one (or zero, for an empty text)."""

    def fit_transform(self, texts: Sequence[str]) -> Any:
        self._pieces = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), dtype=np.float32)
        counts, words = _count_words(texts)
        self._words = CountVectorizer(analyzer=_whole, vocabulary=words, dtype=np.float32)
        blocks = [counts, counts @ self._pieces.fit_transform(words)]
        self._kept = [_commonest(block) for block in blocks]
        self._weights = [
            TfidfTransformer(sublinear_tf=True).fit(block[:, kept])
            for block, kept in zip(blocks, self._kept, strict=True)
        ]
        return self._weigh(blocks)

    def transform(self, texts: Sequence[str]) -> Any:
        counts, words = _count_words(texts)
        return self._weigh([counts @ v.transform(words) for v in (self._words, self._pieces)])

    def _weigh(self, blocks: list[Any]) -> Any:
        parts = zip(blocks, self._kept, self._weights, strict=True)
        weighted = [weights.transform(block[:, kept]) for block, kept, weights in parts]
        rows = sparse.hstack(weighted, format="csr", dtype=np.float32)
        rows.sort_indices()
        return normalize(rows, copy=False)


def _count_words(texts: Sequence[str]) -> tuple[Any, list[str]]:
    """Count each text's words, so that each distinct word is cut into pieces only once."""
    counter = CountVectorizer(token_pattern=_WORD, dtype=np.float32)
    # The extra text keeps the vocabulary from being empty.
    counts = counter.fit_transform([*(text[:_MOST_CHARACTERS] for text in texts), "."])
    return counts[:-1], list(counter.get_feature_names_out())


def _whole(word: str) -> list[str]:
    return [word]


def _commonest(counts: Any) -> Any:
    texts_with_term = np.bincount(counts.tocsr().indices, minlength=counts.shape[1])
    return np.sort(np.argsort(-texts_with_term, kind="stable")[:_MOST_TERMS])
