"""The advice on stopping under Find. Its answers are scripted, so the features do not matter."""

import math
from pathlib import Path

import numpy as np
import pytest

from albl import ActiveLearner, Find
from albl._labels.status import RowStatus
from albl._state.recall import Trail


def learner_after(finds, others, size=1000, recall=0.95):
    X = np.random.default_rng(0).normal(size=(size, 2))
    learner = ActiveLearner(X, strategy=Find(True, recall=recall), random_state=0)
    learner.tell(learner.ask(finds + others), [True] * finds + [False] * others)
    return learner


def chance_of_no_find(draws, among, sought):
    return math.comb(among - sought, draws) / math.comb(among, draws)


def test_it_stops_exactly_when_six_missed_rows_are_ruled_out():
    needed = next(n for n in range(900) if chance_of_no_find(n, 900, 6) < 0.05 / 7)
    before, then = (learner_after(100, n).stopping_advice() for n in (needed - 1, needed))
    assert (before.stop, before.recall) == (False, 100 / 106)
    assert (then.stop, then.recall) == (True, 100 / 105)
    assert "at least 95.2% of all True rows" in then.reason


@pytest.mark.parametrize(("total", "recall"), [(39, 0.95), (259, 0.95)])
def test_even_a_random_order_rarely_stops_early(total, recall):
    rng, early, runs = np.random.default_rng(0), 0, 100
    for _ in range(runs):
        is_sought = rng.permutation(1000) < total
        status, notes, finds = RowStatus(1000), {}, np.flatnonzero(is_sought)
        # The test is at its strongest just before a find.
        for end in finds[: math.ceil(recall * total)][-6:]:
            rows = list(range(len(status.labels), end))
            status.tell(dict(zip(rows, is_sought[rows].tolist(), strict=True)))
            Trail(notes, status).extend(rows)
            if Trail(notes, status).advice(True, recall).stop:
                early += 1
                break
    assert early <= 0.05 * runs


def test_only_what_find_chose_from_all_rows_is_evidence():
    volunteered, restricted = learner_after(100, 10), learner_after(100, 10)
    rest = np.setdiff1d(range(1000), list(volunteered.labels))[:700]
    volunteered.tell(rest, [False] * 700)
    restricted.tell(restricted.ask(700, candidates=rest), [False] * 700)
    assert not volunteered.stopping_advice()
    assert not restricted.stopping_advice()
    assert learner_after(100, 710).stopping_advice()


def test_a_find_that_an_audit_turns_up_counts_against_stopping():
    learner = learner_after(100, 520)
    assert learner.stopping_advice()
    learner.tell(learner.audit(20), [False] * 19 + [True])
    assert not learner.stopping_advice()


def test_added_rows_reopen_the_question():
    learner = learner_after(100, 700)
    learner.add(np.zeros((1, 2)), [False])
    assert learner.stopping_advice()
    learner.add(np.zeros((1, 2)))
    assert not learner.stopping_advice()
    learner.tell(learner.ask(130), [False] * 130)
    assert learner.stopping_advice()


def test_rows_that_could_not_be_chosen_count_as_missed():
    learner = learner_after(100, 0)
    held_out = np.setdiff1d(range(1000), list(learner.labels))[:50]
    learner.skip(held_out)
    rows = learner.ask(700)
    learner.tell(rows[10:], [False] * 690)
    assert not learner.stopping_advice()
    assert "10 open questions" in learner.stopping_advice().reason
    learner.tell(rows[:10], [False] * 10)
    learner.ask(30)  # These are only waiting.
    assert learner.stopping_advice()
    assert "50 skipped" in learner.stopping_advice().reason
    learner.forget(held_out)
    assert not learner.stopping_advice()


def test_a_skipped_question_never_counts_as_read():
    learner = learner_after(100, 0)
    learner.skip(learner.ask(20))
    learner.tell(learner.ask(860), [False] * 860)
    advice = learner.stopping_advice()
    assert (advice.stop, advice.recall <= 100 / 120) == (False, True)
    assert "20 skipped count as missed" in advice.reason
    learner.skip(learner.ask(20))
    assert learner.stopping_advice().recall == 100 / 140


def test_an_undone_or_corrected_answer_is_heeded():
    learner = learner_after(100, 520)
    advice, row = learner.stopping_advice(), list(learner.labels)[400]
    learner.forget(row)
    assert not learner.stopping_advice()
    learner.tell(row, True)
    assert not learner.stopping_advice()
    learner.tell(row, False)
    assert learner.stopping_advice() == advice
    assert advice.stop


def test_the_ends():
    assert "No row has been labelled True" in learner_after(0, 990).stopping_advice().reason
    assert learner_after(3, 17, size=20).stopping_advice().recall == 1
    assert not learner_after(30, 930, recall=1).stopping_advice()
    assert learner_after(30, 960, recall=1).stopping_advice()


def test_an_audit_says_when_it_saw_too_few_of_a_class():
    y = np.where(np.arange(600) % 100, "usual", "rare")
    learner = ActiveLearner(np.arange(600.0)[:, None], random_state=0)
    learner.tell(range(100, 130), y[100:130])
    predicted, rows = learner.predict(), learner.audit(200)
    learner.tell(rows, y[rows])
    result = learner.accuracy()
    for one in result.by_class:
        has, said = y[rows] == one.label, predicted[rows] == one.label
        assert (one.recall.right, one.recall.n) == ((has & said).sum(), has.sum())
        assert (one.precision.right, one.precision.n) == ((has & said).sum(), said.sum())
    rare, usual = result.by_class
    assert (rare.recall.too_few, usual.recall.too_few) == (True, False)
    assert usual.recall.low < usual.recall.estimate <= usual.recall.high
    assert "too few rows of 'rare'" in str(result)


def test_a_saved_search_keeps_its_evidence():
    X = np.random.default_rng(0).normal(size=(100, 2)).round(1)
    learner = ActiveLearner.load(Path(__file__).parents[1] / "fixtures/learner-v2/find.gz", X)
    assert learner.stopping_advice().recall == 20 / 23
