"""Search by words, through SQLite's FTS5."""

import re
import sqlite3
import unicodedata
import weakref
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from albl._words import is_unspaced, words
from albl.backends.interface import Doubles, Mask

# The texts arrive cut into words. A second index, of the words alone, knows their English endings.
_TOKENIZER = "unicode61 remove_diacritics 0 categories 'L* M* N* S* C*'"
_SCHEMA = f"""
    CREATE VIRTUAL TABLE texts USING fts5(text, content='', tokenize="{_TOKENIZER}");
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab(texts, row);
    CREATE VIRTUAL TABLE stems USING fts5(word, tokenize="porter {_TOKENIZER}");
"""
_MOST_TERMS = 64
_LEAST_PREFIX = 4
_FIRST_IDEOGRAPH = "\u2e80"
_TIE_BREAK = 0.1
_OPERATORS = ("AND", "OR", "NOT")
_STOP_WORDS = "a an and are as at be by for from i in is it not of on or that the to was were with"
_ACCENTS = re.compile("(?<=\\S)[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652]+")
# Unicode does not count these as a letter with an accent.
_LETTERS = str.maketrans("łøđðħŧ\u0131", "loddhti") | str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"}
)


def plain_words(text: str) -> list[str]:
    """Return the words without case and accents."""
    if text.isascii():
        return words(text)
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", " ".join(words(text))))
    return unicodedata.normalize("NFC", plain).translate(_LETTERS).split()


class Term(NamedTuple):
    """What one word of a query stands for.

    Attributes
    ----------
    forms
        The word with any ending. That of an unspaced script is its letters, with spaces between.
    is_prefix
        Whether longer words match too.
    is_needed
        False for a word such as "the", which only adds to the score of a row that has others.
    """

    word: str
    forms: tuple[str, ...]
    is_prefix: bool
    is_needed: bool


class WordIndex:
    def __init__(self, texts: Iterable[str]) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        try:
            self._database.executescript(_SCHEMA)
        except sqlite3.OperationalError as error:
            raise ValueError(
                f"search needs an SQLite with FTS5, and this Python's lacks it ({error}); the "
                "builds of python.org and conda-forge have it"
            ) from None
        self._size = self._database.executemany(
            "INSERT INTO texts (rowid, text) VALUES (?, ?)",
            enumerate(" ".join(plain_words(text)) for text in texts),
        ).rowcount
        self._database.execute("INSERT INTO stems SELECT term FROM vocabulary")
        self._database.commit()

    def terms(self, query: str) -> list[Term]:
        """Return what the query seeks."""
        typed = list(dict.fromkeys(_parsed(query)[0]))[:_MOST_TERMS]
        common = {word for word, _ in typed if word in _STOP_WORDS.split()}
        minor = common if any(word not in common for word, _ in typed) else set()
        return [term for w, star in typed for term in self._terms(w, star, w not in minor)]

    def allowed(self, query: str) -> Mask:
        """Tell which rows have no word that follows a NOT."""
        is_allowed = np.ones(self._size, bool)
        for word, star in _parsed(query)[1][:_MOST_TERMS]:
            is_allowed &= self._matches(self._forms(word), word * star) == 0
        return is_allowed

    def scores(self, query: str) -> Doubles:
        """Return 0 for a row that has none of the words, and over 1 for one that has them all.

        A rare word counts for more. BM25, and having the words whole and in order, break ties.
        """
        terms = self.terms(query)
        matches = [self._matches(term.forms, term.word * term.is_prefix) for term in terms]
        needed = [match > 0 for term, match in zip(terms, matches, strict=True) if term.is_needed]
        if not np.any(needed):
            return np.zeros(self._size)
        rarity = np.log1p(self._size / np.count_nonzero(needed, axis=1).clip(1))
        is_whole = np.mean([self._matches(term.forms) > 0 for term in terms], axis=0)
        bm25, is_in_order = (
            np.sum(matches, axis=0),
            self._matches([" ".join(plain_words(query))]) > 0,
        )
        ties = _TIE_BREAK * (bm25 / bm25.max() + is_whole + is_in_order)
        return np.asarray(np.square(rarity @ needed / rarity.sum()) * (1 + ties))

    def _terms(self, word: str, star: bool, is_needed: bool) -> list[Term]:
        """A word that no row has may be the start of one, or several Chinese words."""
        forms, letters = self._forms(word), word.split()
        is_absent = not self._matches(forms).any()
        if is_absent and len(letters) > 3 and word[0] >= _FIRST_IDEOGRAPH:
            pairs = map(" ".join, pairwise(letters[:_MOST_TERMS]))
            return [Term(pair, (pair,), False, True) for pair in pairs]
        is_long = is_needed and not word.isdigit() and len(word) >= _LEAST_PREFIX - is_absent
        return [Term(word, forms, star or is_long, is_needed)]

    def _forms(self, word: str) -> tuple[str, ...]:
        found = self._database.execute("SELECT word FROM stems WHERE stems MATCH ?", [f'"{word}"'])
        return tuple({word, *(form for (form,) in found)})

    def _matches(self, phrases: Iterable[str], prefix: str = "") -> Doubles:
        # Within quotes nothing is syntax, and words hold no quotes.
        sought = [f'"{phrase}"' for phrase in sorted(phrases)] + [f'"{prefix}"*'] * bool(prefix)
        found = self._database.execute(
            "SELECT rowid, -rank FROM texts WHERE texts MATCH ?", [" OR ".join(sought)]
        ).fetchall()
        scores = np.zeros(self._size)
        scores[[row for row, _ in found]] = [score for _, score in found]
        return scores


def _parsed(query: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Return the wanted words and the unwanted, each with whether a star follows it."""
    typed = query.replace("\uff0c", " ").replace("\u3001", " ").split()
    wanted, unwanted = list[tuple[str, bool]](), list[tuple[str, bool]]()
    goes_to, depth = wanted, 0
    for at, text in enumerate(typed):
        if text in _OPERATORS and 0 < at < len(typed) - 1:
            goes_to = unwanted if text == "NOT" else goes_to
            continue
        found, star = list(_words_and_runs(text)), text.rstrip('),"').endswith("*")
        goes_to += [(word, star and word == found[-1]) for word in found]
        if goes_to is unwanted:  # NOT (rat OR mouse)
            depth += text.count("(") - text.count(")")
            goes_to = unwanted if depth > 0 else wanted
    return wanted, unwanted


def _words_and_runs(text: str) -> Iterator[str]:
    """Yield each word, and each run of unspaced letters as a phrase of them."""
    for is_run, group in groupby(plain_words(text), lambda word: is_unspaced(word[0])):
        found = list(group)
        yield from [" ".join(found)] if is_run else found
