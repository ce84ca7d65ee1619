"""Show why a row matches a search: the words that it has, where it has them."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from albl._search.word_index import Term, plain_words
from albl.tables.words import is_unspaced

_WHOLE = 400  # Characters. A longer cell is cut down to what stands around its matches.
_AROUND = 80

Excerpt = list[tuple[str, bool]]  # Pieces of a text, and whether each matches.


class Match(NamedTuple):
    """An excerpt of each filled cell, and the query's words that the row has and lacks."""

    row: int
    excerpts: dict[str, Excerpt]
    found: list[str]
    missing: list[str]

    @property
    def shortfall(self) -> str:
        if not self.found:
            return "Has none of the words, but a similar meaning"
        return f"Matches only some words; it lacks: {', '.join(self.missing)}" * bool(self.missing)

    def __str__(self) -> str:
        """Return it as one line, with the matches in brackets."""
        texts = (
            "".join(f"[{text}]" if matches else text for text, matches in excerpt)
            for excerpt in self.excerpts.values()
            if any(matches for _, matches in excerpt)
        )
        return " ".join(" | ".join(filter(None, [self.shortfall, *texts])).split())


def match_of(
    row: int, cells: Mapping[str, str], searched: Collection[str], terms: Sequence[Term]
) -> Match:
    needed = [term for term in terms if term.is_needed]
    excerpts, seen = {}, set[Term]()
    for name, text in cells.items():
        if text:
            tokens = list(_tokens(text)) if name in searched else []
            spans = {term: where for term in needed if (where := list(_spans(tokens, term)))}
            excerpts[name] = _excerpt(text, list(spans.values()))
            seen.update(spans)
    found, missing = (
        [term.word.replace(" ", "") for term in needed if (term in seen) == side]
        for side in (True, False)
    )
    return Match(row, excerpts, found, missing)


def _tokens(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each word as the index has it, with its start and end in the text."""
    start = 0
    for at in range(1, len(text) + 1):
        if at == len(text) or not _goes_on(text[start], text[at]):
            yield from ((word, start, at) for word in plain_words(text[start:at]))
            start = at


def _goes_on(first: str, character: str) -> bool:
    kind = unicodedata.category(character)
    is_spaced = not (is_unspaced(first) or is_unspaced(character))
    return kind[0] == "M" or kind == "Cf" or (first.isalnum() and character.isalnum() and is_spaced)


def _spans(tokens: list[tuple[str, int, int]], term: Term) -> Iterator[range]:
    length = len(term.word.split())
    for at in range(len(tokens) - length + 1):
        phrase = " ".join(word for word, _, _ in tokens[at : at + length])
        if phrase in term.forms or (term.is_prefix and phrase.startswith(term.word)):
            yield range(tokens[at][1], tokens[at + length - 1][2])


def _excerpt(text: str, spans: list[list[range]]) -> Excerpt:
    """Keep a short text whole, and of a long one what surrounds the first match of each word."""
    marked = {at for of_term in spans for span in of_term for at in span}
    shown = set(range(_WHOLE)) if len(text) <= _WHOLE or not spans else set()
    for first, *_ in spans:
        start, stop = max(0, first.start - _AROUND), first.stop + _AROUND
        if start and (space := text.find(" ", start, first.start)) > 0:
            start = space + 1
        if stop < len(text) and (space := text.rfind(" ", first.stop, stop)) > 0:
            stop = space
        shown.update(range(start, stop))
    runs = groupby(range(len(text)), lambda at: at in marked if at in shown else None)
    return [
        (" … " if state is None else "".join(text[at] for at in run), bool(state))
        for state, run in runs
    ]
