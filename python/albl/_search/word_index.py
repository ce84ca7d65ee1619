"""Search by words, through SQLite's FTS5."""

import sqlite3
import weakref
from collections.abc import Iterable
from itertools import groupby, pairwise

import numpy as np

from albl.backends.interface import Doubles
from albl.tables.words import is_unspaced, words

# The texts arrive cut into words. FTS5 is left to drop accents and English endings.
_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* M* N* S* C*'"
_MOST_TERMS = 64
_LEAST_PREFIX = 3
_FIRST_IDEOGRAPH = "\u2e80"
_TIE_BREAK = 0.1


class WordIndex:
    def __init__(self, texts: Iterable[str]) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.execute(
            f"""CREATE VIRTUAL TABLE texts USING fts5(text, content='', tokenize="{_TOKENIZER}")"""
        )
        self._size = self._database.executemany(
            "INSERT INTO texts (rowid, text) VALUES (?, ?)",
            enumerate(" ".join(words(text)) for text in texts),
        ).rowcount
        self._database.commit()

    def scores(self, query: str) -> Doubles:
        """Return 0 for a row that has none of the words, and over 1 for one that has them all.

        A rare word counts for more. BM25, and having the words in their order, break ties.
        """
        terms = list(dict.fromkeys(_terms(query)))[:_MOST_TERMS]
        matches = [match for term in terms for match in self._closest_matches(term)]
        if not any(match.any() for match in matches):
            return np.zeros(self._size)
        rarity = np.log1p(self._size / np.count_nonzero(matches, axis=1).clip(1))
        share = sum(weight * (match > 0) for weight, match in zip(rarity, matches, strict=True))
        bm25, is_in_order = np.sum(matches, axis=0), self._matches(" ".join(words(query))) > 0
        ties = _TIE_BREAK * (bm25 / bm25.max() + is_in_order)
        return np.asarray(np.square(share / rarity.sum()) * (1 + ties))

    def _closest_matches(self, term: str) -> list[Doubles]:
        """A term that no row has may be the start of a word, or several Chinese words."""
        exact, letters = self._matches(term), term.split()
        if exact.any():
            return [exact]
        if len(letters) > 3 and term[0] >= _FIRST_IDEOGRAPH:
            return [self._matches(" ".join(pair)) for pair in pairwise(letters[:_MOST_TERMS])]
        return [self._matches(term, "*") if len(term) >= _LEAST_PREFIX else exact]

    def _matches(self, phrase: str, ending: str = "") -> Doubles:
        # Within quotes nothing is syntax, and words hold no quotes.
        found = self._database.execute(
            "SELECT rowid, -rank FROM texts WHERE texts MATCH ?", [f'"{phrase}"{ending}']
        ).fetchall()
        scores = np.zeros(self._size)
        scores[[row for row, _ in found]] = [score for _, score in found]
        return scores


def _terms(query: str) -> Iterable[str]:
    """Return each word, and each run of unspaced letters as a phrase of them."""
    for typed in query.replace("\uff0c", " ").replace("\u3001", " ").split():
        for is_run, group in groupby(words(typed), lambda word: is_unspaced(word[0])):
            found = list(group)
            yield from [" ".join(found)] if is_run else found
