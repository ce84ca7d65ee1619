"""Any order of calls: the learner agrees with a plain record, and with a twin that is reloaded."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from albl import ActiveLearner
from albl.blending._named import NAMED
from support import BACKENDS, blobs

X, _ = blobs(22, classes=3)
FIRST_ROWS = 16
some_rows = st.lists(st.integers(0, len(X) - 1), max_size=4, unique=True)


class Labelling(RuleBasedStateMachine):
    @initialize(
        strategy=st.sampled_from(list(NAMED)),
        start=st.booleans(),
    )
    def create(self, strategy, start):
        self.learners = [
            ActiveLearner(X[:FIRST_ROWS], strategy=strategy, budget=5, random_state=0)
            for _ in range(2)
        ]
        self.size = FIRST_ROWS
        self.status = {}  # Row to label, "pending" or "skipped".
        if start:
            self.volunteer({0: "a", 1: "b"})

    def both(self, method, *arguments, **options):
        one, other = (getattr(each, method)(*arguments, **options) for each in self.learners)
        np.testing.assert_equal(one, other)
        return one

    def existing(self, rows):
        return [row for row in rows if row < self.size]

    def rows_that_are(self, *states):
        return {row for row, state in self.status.items() if state in states}

    @rule(n=st.integers(0, 3), candidates=st.none() | some_rows)
    def ask(self, n, candidates):
        candidates = None if candidates is None else self.existing(candidates)
        allowed = set(range(self.size) if candidates is None else candidates) - set(self.status)
        rows = self.both("ask", n, candidates=candidates).tolist()
        assert len(set(rows)) == len(rows) == min(n, len(allowed))
        assert set(rows) <= allowed
        self.status |= dict.fromkeys(rows, "pending")

    @precondition(lambda self: len(set(self.status.values()) & set("abc")) > 1)
    @rule()
    def audit(self):
        rows = self.both("audit", 2).tolist()
        assert not set(rows) & self.rows_that_are(*"abc")
        self.status |= dict.fromkeys(rows, "pending")

    @rule(answers=st.dictionaries(st.integers(0, len(X) - 1), st.sampled_from("abc"), max_size=3))
    def volunteer(self, answers):
        answers = {row: answers[row] for row in self.existing(answers)}
        self.both("tell", list(answers), list(answers.values()))
        self.status |= answers

    @rule(labels=st.lists(st.sampled_from("abc"), min_size=1, max_size=3))
    def answer(self, labels):
        self.volunteer(dict(zip(sorted(self.rows_that_are("pending")), labels, strict=False)))

    @rule(old=st.sampled_from("abc"), new=st.sampled_from("abc"))
    def rename(self, old, new):
        if self.rows_that_are(old):
            self.both("rename", {old: new})
            self.status |= dict.fromkeys(self.rows_that_are(old), new)

    @rule(rows=some_rows)
    def skip(self, rows):
        rows = self.existing(rows)
        self.both("skip", rows)
        self.status |= dict.fromkeys(rows, "skipped")

    @rule(rows=some_rows)
    def forget(self, rows):
        rows = self.existing(rows)
        self.both("forget", rows)
        self.status = {row: state for row, state in self.status.items() if row not in rows}

    @rule(labels=st.lists(st.sampled_from([None, "a", "c"]), max_size=3))
    def add(self, labels):
        labels = labels[: len(X) - self.size]
        rows = self.both("add", X[self.size : self.size + len(labels)], labels).tolist()
        assert rows == list(range(self.size, self.size + len(labels)))
        self.size += len(labels)
        self.status |= {row: label for row, label in zip(rows, labels, strict=True) if label}

    @rule(backend=st.sampled_from(BACKENDS))
    def save_and_load(self, backend):
        with tempfile.TemporaryDirectory() as folder:
            self.learners[1].save(Path(folder) / "learner")
            self.learners[1] = ActiveLearner.load(
                Path(folder) / "learner", X[: self.size], backend=backend
            )

    @invariant()
    def agrees_with_the_record(self):
        for learner in self.learners:
            assert learner.labels == {row: self.status[row] for row in self.rows_that_are(*"abc")}
            assert set(learner.pending) == self.rows_that_are("pending")
            assert set(learner.skipped) == self.rows_that_are("skipped")
        one, other = (each.history.select_dtypes("number").to_numpy() for each in self.learners)
        assert one == pytest.approx(other, nan_ok=True)
        assert self.learners[0].accuracy() == self.learners[1].accuracy()


TestLabelling = Labelling.TestCase
TestLabelling.settings = settings(max_examples=50, stateful_step_count=25)
