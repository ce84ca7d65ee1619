"""Find the state of the project that each line of a told file was based on.

Files carry no stamp, which people would delete or copy. The log knows what every written file
showed, so a told one is recognised by its name, its columns and its rows.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from albl._messages import quoted
from albl.labeling.answers import Answer, Answers
from albl.labeling.entries import Entry
from albl.labeling.exports import Export, exports
from albl.labeling.ledger import Ledger
from albl.tables.spelling import fold

_FEWEST_LINES = 20  # A shorter file of ids and labels was written by hand.
_MOST_EDITED = 0.1  # One with a larger share of other labels is a second opinion.
_NAME_WEIGHT = 3  # So many more edits make a file another export than the one of its name.


class Basis(NamedTuple):
    """What a line's author saw.

    Attributes
    ----------
    entry
        The last entry of the log.
    text
        The line's label, with the name of its class brought up to date.
    is_edited
        False if the label is as albl wrote it, or as this file gave it before.
    file
        The name under which the log knows this copy of the file.
    is_review
        Whether the row was handed out for review.
    """

    entry: int
    text: str
    is_edited: bool
    file: str
    is_review: bool = False


def bases(ledger: Ledger, answers: Answers) -> dict[Answer, Basis]:
    """Return the basis of each line that has a label, in the file's order."""
    lines = [line for line in answers.lines if line.text]
    if export := _export(ledger, answers):
        file = _copy(ledger, answers.source, lines, export.basis)
        found = {line: _in_export(ledger, line, export.basis, file) for line in lines}
    else:
        sent = _handouts(ledger, answers)
        found = _written_by_hand(ledger, answers, [line for line in lines if not sent.get(line)])
        found |= {x: _in_handout(ledger, answers, x, sent[x]) for x in lines if x not in found}
    copies: dict[tuple[int, str], dict[Answer, Basis]] = {}
    for line in lines:
        copies.setdefault((line.row, line.person), {})[line] = found[line]
    return dict(_one_of(ledger, answers, same_row) for same_row in copies.values())


def _one_of(ledger: Ledger, answers: Answers, copies: dict[Answer, Basis]) -> tuple[Answer, Basis]:
    """Return the line that speaks for a row. The duplicates of a reference have a line each."""
    (first, basis), key = next(iter(copies.items())), ledger.task.key
    if len(copies) == 1 or len({key(one.text) for one in copies.values()}) == 1:
        return first, basis
    old = [entry.answer for entry in _told(ledger, first) if entry.file == basis.file]
    old.append(ledger.verdict_at(first.row, basis.entry).label)
    edited = {key(one.text): line for line, one in copies.items() if _is_new(ledger, one.text, old)}
    if len(edited) > 1:
        one, other, *_ = edited.values()
        raise answers.table.error(
            other.line, f"this is the same reference as on line {one.line}, with another label"
        )
    if edited:
        return (line := edited.popitem()[1]), copies[line]
    line = min(
        copies, key=lambda line: _is_new(ledger, copies[line].text, [ledger.answer(line.row)])
    )
    return line, copies[line]._replace(is_edited=False)


def _export(ledger: Ledger, answers: Answers) -> Export | None:
    """Return the export that takes the fewest edits to become this file, if it is one."""
    known = exports(ledger)
    lines = [line for line in answers.lines if line.text and line.row in ledger.history]
    if not answers.is_export:
        known = _cut_down(ledger, answers, known, lines)
    margins = {line.row: line.margin for line in answers.lines}

    def distance(export: Export) -> int:
        edits = _edits(ledger, lines, export.basis)
        same = sum(margins.get(row) == margin for row, margin in export.margins.items())
        return edits - same - _NAME_WEIGHT * (export.name == answers.source)

    return min(reversed(known), key=distance) if len(known) > 1 else next(iter(known), None)


def _cut_down(
    ledger: Ledger, answers: Answers, known: list[Export], lines: list[Answer]
) -> list[Export]:
    """Return the exports that a file without their last columns may be.

    It has the name of one, or else most of the labelled rows and more in common with it than
    with the project as it is.
    """
    if any(line.review for line in lines):
        return []
    times = {export.basis for export in known}
    named = [export for export in known if export.name == answers.source]
    since = named[-1].basis if named else 0
    uses = (
        e for row in answers.rows for e in (*ledger.sent.get(row, ()), *ledger.history.get(row, ()))
    )
    if any(e.file == answers.source and e.number > since and e.basis not in times for e in uses):
        return []  # The name is that of another file.
    if named or len(lines) < max(_FEWEST_LINES, len(ledger.labels) / 2):
        return named
    edits = min(_edits(ledger, lines, ledger.length), _MOST_EDITED * len(lines))
    return [export for export in known if _edits(ledger, lines, export.basis) < edits]


def _edits(ledger: Ledger, lines: list[Answer], basis: int) -> int:
    return sum(_in_export(ledger, line, basis, "").is_edited for line in lines)


def _copy(ledger: Ledger, name: str, lines: list[Answer], basis: int) -> str:
    """Name this copy of an export. One that lacks most edits of another is not that one."""

    def is_this_one(file: str) -> bool:
        kept = [
            not _is_new(ledger, ledger.renamed(line.text, basis), [own[-1].answer])
            for line in lines
            if (own := [e for e in _told(ledger, line) if (e.file, e.basis) == (file, basis)])
        ]
        return 2 * sum(kept) >= len(kept)

    copies = (f"{name} (copy {number})" for number in itertools.count(2))
    return next(filter(is_this_one, itertools.chain([name], copies)))


def _in_export(ledger: Ledger, line: Answer, basis: int, file: str) -> Basis:
    text = ledger.renamed(line.text, since=basis)
    told = [
        entry
        for entry in _told(ledger, line)
        if entry.basis == basis
        or (entry.basis is None and entry.file == file and entry.number > basis)
    ]
    said = [entry.answer for entry in told if entry.file == file][-1:]
    said = said or [ledger.verdict_at(line.row, basis).label, *(entry.answer for entry in told)]
    return Basis(basis, text, _is_new(ledger, text, said), file)


def _handouts(ledger: Ledger, answers: Answers) -> dict[Answer, list[Entry]]:
    """Return for each line the entries by which it may have gone into a file of questions."""

    def sent(fits: Callable[[Answer, Entry], bool]) -> dict[Answer, list[Entry]]:
        return {
            line: [entry for entry in ledger.sent.get(line.row, ()) if fits(line, entry)]
            for line in answers.lines
        }

    def is_of_its_kind(line: Answer, entry: Entry) -> bool:
        return bool(line.review) == (entry.action == "review")

    def is_still_out(line: Answer, entry: Entry) -> bool:
        later = (e for e in ledger.history.get(line.row, ()) if e.number > entry.number)
        return entry.person == line.person and all(e.origin != "file" for e in later)

    by_name = sent(lambda _, entry: entry.file == answers.source)
    if any(by_name.values()):
        return {
            line: [entry for entry in entries if is_of_its_kind(line, entry)] or entries
            for line, entries in by_name.items()
        }
    # Under another name, it must consist of rows that were handed out.
    found = sent(is_of_its_kind if answers.has_cells else is_still_out)
    return found if all(found.values()) else {}


def _in_handout(ledger: Ledger, answers: Answers, line: Answer, sent: list[Entry]) -> Basis:
    sent = [e for e in sent if line.review and fold(e.detail) == fold(line.review)] or sent
    sent = [entry for entry in sent if entry.person == line.person] or sent
    handout = sent[-1]
    text = ledger.renamed(line.text, since=handout.number)
    if answers.has_cells and handout.file != answers.source:
        meanings = {ledger.renamed(line.text, since=entry.number) for entry in sent}
        if sum(ledger.classes.keys() >= {*ledger.task.names(one)} for one in meanings) > 1:
            raise answers.table.error(
                line.line,
                f"{quoted(line.text)} has been the name of two {ledger.task.nouns} while this row "
                "was out; tell a file of only the ids and today's names",
            )
    told = [entry for entry in _told(ledger, line) if entry.number > handout.number]
    same_copy = [entry for entry in told if entry.basis == handout.number]
    own = [entry for entry in same_copy or told if entry.file == answers.source]
    said = [entry.answer for entry in own[-1:] or same_copy]
    return Basis(
        handout.number,
        text,
        _is_new(ledger, text, said),
        answers.source,
        handout.action == "review",
    )


def _written_by_hand(ledger: Ledger, answers: Answers, lines: list[Answer]) -> dict[Answer, Basis]:
    """Such a file is taken to know the project as it is, but for what it has said before."""
    own = {line: [e for e in _told(ledger, line) if e.file == answers.source] for line in lines}
    said = {line: [entry.answer for entry in entries[-1:]] for line, entries in own.items()}

    def edits(since: int) -> int:
        return sum(_is_new(ledger, ledger.renamed(line.text, since), said[line]) for line in lines)

    # If it was told before a rename, it may still have the names of that time.
    first = min((entries[0].number for entries in own.values() if entries), default=ledger.length)
    times = [entry.number - 1 for entry in reversed(ledger.class_changes_since(first))]
    since = min([ledger.length, *times], key=edits) if times else ledger.length
    texts = {line: ledger.renamed(line.text, since) for line in lines}
    return {
        line: Basis(ledger.length, t, _is_new(ledger, t, said[line]), answers.source)
        for line, t in texts.items()
    }


def _told(ledger: Ledger, line: Answer) -> list[Entry]:
    """Return what files have said of a line's row that may be its own person's."""
    return [
        entry
        for entry in ledger.history.get(line.row, ())
        if entry.origin != "page" and (not line.person or entry.person in ("", line.person))
    ]


def _is_new(ledger: Ledger, text: str, said: Sequence[str]) -> bool:
    return text not in said and ledger.task.key(text) not in map(ledger.task.key, said)
