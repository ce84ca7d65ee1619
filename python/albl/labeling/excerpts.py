"""Show why a row matches a search: the words that it has, where it has them."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from albl._search.word_index import Term, plain_words
from albl.tables.words import is_unspaced

# Characters. The page gives a row three lines, and its matches must be within them.
_BEFORE, _AFTER = 40, 80
_BESIDE_A_MATCH, _ALONE = 70, 400  # Of a cell without a match.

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
    spans = {}
    for name in filter(cells.get, cells):
        tokens = list(_tokens(cells[name])) if name in searched else []
        spans[name] = {term: where for term in needed if (where := list(_spans(tokens, term)))}
    seen = {term for of_cell in spans.values() for term in of_cell}
    first, start = next(iter(spans), ""), _BESIDE_A_MATCH if seen else _ALONE
    names = sorted(spans, key=lambda name: name != first and not spans[name])
    excerpts = {name: _excerpt(cells[name], list(spans[name].values()), start) for name in names}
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


def _excerpt(text: str, spans: list[list[range]], length: int) -> Excerpt:
    """Keep what surrounds the first match of each word, or else `length` of the beginning."""
    marked = {at for of_term in spans for span in of_term for at in span}
    shown = set(range(0 if spans else length))
    for first, *_ in spans:
        start, stop = max(0, first.start - _BEFORE), first.stop + _AFTER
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
