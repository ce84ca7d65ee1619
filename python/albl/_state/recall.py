"""Advice on stopping under ``Find``: a test of recall. ``docs/method.md`` has the formulas."""

import bisect
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import hypergeom

from albl._labels.labeled import Answer, Label
from albl._labels.status import RowStatus
from albl._state.stopping import StoppingAdvice
from albl.backends.interface import Indices, Mask

_LEVEL = 0.05
# How many finds the stretches hold that are tested. Each ends with the latest answer.
_FINDS = np.unique(np.geomspace(1, 300, 30).astype(np.int64)) - 1
_NOTE = "find"


@dataclass(frozen=True)
class RecallAdvice(StoppingAdvice):
    """``recall`` is the share of the sought rows that was found at least, with 95% confidence."""

    recall: float


class Trail:
    """The questions that are evidence, kept in a learner's notes, and so saved and undone."""

    def __init__(self, notes: dict[str, Any], status: RowStatus) -> None:
        self._notes, self._status = notes, status
        kept = notes.get(_NOTE, {})
        self._size: int = kept.get("size", 0)  # Of the pool, at the last draw.
        # Each row, and the number of open rows among which it was chosen.
        self._drawn: list[list[int]] = kept.get("drawn", [])
        # Each row, and the number of draws that had been made when it was forgotten.
        self._reopened: list[list[int]] = kept.get("reopened", [])
        # The questions from before rows were added that had no label then.
        self._earlier: list[int] = kept.get("earlier", [])

    def extend(self, rows: list[int]) -> None:
        """Record rows that were just chosen from all open rows."""
        if self._is_outgrown():
            self._earlier = sorted(self._asked() - self._status.labels.keys())
            self._drawn, self._reopened = [], []
        before, self._size = self._status.open_count + len(rows), len(self._status.open)
        self._drawn = self._drawn + [[row, before - at] for at, row in enumerate(rows)]
        self._keep()

    def reopen(self, rows: Iterable[int]) -> None:
        """Record rows that are about to be forgotten."""
        closed = [[row, len(self._drawn)] for row in rows if not self._status.open[row]]
        self._reopened = self._reopened + closed
        self._keep()

    def _keep(self) -> None:
        self._notes[_NOTE] = {"size": self._size, "drawn": self._drawn, "reopened": self._reopened}
        self._notes[_NOTE]["earlier"] = self._earlier

    def _asked(self) -> set[int]:
        return {*self._earlier, *(row for row, _ in self._drawn)}

    def _is_outgrown(self) -> bool:
        """Whether added rows are unread. No question so far was chosen with them in view."""
        status = self._status
        return (
            bool(status.open[self._size :].any()) or max(status.pending, default=-1) >= self._size
        )

    def advice(self, label: Label, recall: float) -> RecallAdvice:
        status = self._status
        found = sum(given == label for given in status.labels.values())
        unread = status.open_count + len(status.pending)
        # A skipped question was not read, and may be sought. Other skipped rows were set aside.
        declined = len(status.skipped.keys() & self._asked()) if unread else len(status.skipped)
        aside = len(status.skipped) - declined
        skipped = f" The {declined:,} skipped count as missed." * bool(declined)
        skipped += f" That leaves out the {aside:,} skipped unasked." * bool(aside)
        if not unread:
            claimed = found / (found + declined) if declined else 1.0
            return RecallAdvice(True, f"Every row is labelled or skipped.{skipped}", claimed)
        if not found:
            return RecallAdvice(False, f"No row has been labelled {label!r} yet.", 0.0)
        test, passed_over = self._test(label)
        most_missed = bisect.bisect_left(range(1, unread + 1), True, key=test.rules_out)
        claimed = found / (found + most_missed + declined)
        is_enough = claimed >= recall - 1e-12
        reason = (
            f"With 95% confidence, the {found:,} found are at least "
            f"{math.floor(1000 * claimed + 1e-9) / 10:g}% of all {label!r} rows, "
            f"{'which meets' if is_enough else 'short of'} the aim of {100 * recall:g}%.{skipped}"
        )
        if self._drawn and self._is_outgrown():
            reason += " Rows were added, so the test starts again."
        elif passed_over and not is_enough:
            questions = "open questions count" if passed_over > 1 else "open question counts"
            reason += f" Until answered, {passed_over:,} {questions} as missed."
        return RecallAdvice(is_enough, reason, claimed)

    def _test(self, label: Label) -> tuple["_Test", int]:
        """Return the test, and the number of pending rows that it must take to be missed."""
        status, labels = self._status, self._status.labels
        drawn = [] if self._is_outgrown() else self._drawn
        last_draw = {row: time for time, (row, _) in enumerate(drawn)}
        times = np.array(sorted(time for row, time in last_draw.items() if row in labels), np.int64)
        end = times[-1] if len(times) else -1
        waiting = {row for row, _ in drawn[end + 1 :]}
        passed_over = len(status.pending.keys() - waiting)
        reopened = {row: time for row, time in self._reopened if status.open[row] or row in waiting}
        returns = np.sort([t for row, t in reopened.items() if t <= end or row not in waiting])
        out_of_reach = passed_over + len(returns) - returns.searchsorted(times, "right")
        rows, among = np.array(drawn, np.int64).reshape(-1, 2)[times].T
        is_find = np.array([labels[row] == label for row in rows.tolist()], bool)
        unread = status.open_count + len(status.pending)
        strays = _finds_from_elsewhere(labels, label, rows.tolist())
        return _Test(is_find, among, out_of_reach, strays, unread), passed_over


def _finds_from_elsewhere(labels: Mapping[int, Answer], label: Label, asked: list[int]) -> Indices:
    """Return how many sought rows that were not asked for were told after each asked one."""
    places = {row: place for place, row in enumerate(labels)}
    others = sorted(places[row] for row in labels.keys() - asked if labels[row] == label)
    return np.asarray(len(others) - np.searchsorted(others, [places[row] for row in asked]))


class _Test:
    """Could so few finds have come up, if the latest questions had been drawn at random?

    For each answered question: whether it was a find, among how many rows it was chosen, how
    many of the rows that are unread now could not be chosen all the time since, and how many
    ``strays`` a search or an audit has found since. Those show what the order misses, so they
    count against it like its own finds.
    """

    def __init__(
        self, is_find: Mask, among: Indices, out_of_reach: Indices, strays: Indices, unread: int
    ) -> None:
        after_finds = np.append(0, np.flatnonzero(is_find) + 1)[::-1]
        finds = np.unique(np.minimum(_FINDS, len(after_finds) - 1))
        finds = finds[after_finds[finds] < len(is_find)]
        starts = after_finds[finds]
        self._finds, self._draws = finds + strays[starts], len(is_find) - starts + strays[starts]
        self._out_of_reach = out_of_reach[starts]
        self._among = np.maximum(among[starts], self._draws + unread - self._out_of_reach)

    def rules_out(self, missed: int) -> bool:
        sought = self._finds + np.maximum(missed - self._out_of_reach, 0)
        chances = hypergeom.cdf(self._finds, self._among, sought, self._draws)
        # The test is repeated after every answer, and the more are missed, the more often it errs.
        return bool((chances < _LEVEL / (missed + 1)).any())
