import sqlite3
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from albl import ActiveLearner, Find
from albl._embedding.search import Search
from albl._words import words
from embedding_support import topic_texts

TEXTS = [
    "The parcel never arrived at my door",
    "Please refund the parcel, it was broken",
    "I want a REFUND now",
    "Screening of café owners in Zürich",
    "我想申请退款因为商品坏了",
    "快递还没有到",
    "ฉันต้องการคืนเงินค่าสินค้า",
    "พัสดุยังไม่มาถึง",
    "मुझे पैसे वापस चाहिए",
    "환불을 원합니다",
    'He said "not now" or maybe near noon',
    "It cost £40 😡",
    "broken was it, parcel the",
]


@pytest.fixture(scope="module")
def learner():
    return ActiveLearner(pd.DataFrame({"text": TEXTS, "size": range(len(TEXTS))}))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("refund", [2, 1]),
        ("refunds", [2, 1]),
        ("refu", [2, 1]),
        ("CAFE zurich", [3]),
        ("退款", [4]),
        ("退款申请", [4]),
        ("款", [4]),
        ("คืนเงิน", [6]),
        ("वापस", [8]),
        ("환불", [9]),
        ("£", [11]),
        ("😡", [11]),
        ("NEAR(", [10]),
        ("OR", [10]),
        ('"NOT', [10]),
        ("text:door*", [0]),
        ("giraffe", []),
        ("天气", []),
        ("อากาศ", []),
        ("*", []),
        ("", []),
    ],
)
def test_matches(learner, text, rows):
    assert learner.search(text).tolist() == rows


STUDIES = [
    "Bleeding of the gastrointestinal tract in rats",
    "A gastro clinic in Łódź and its mice",
    "Søren and the mice of Ελλάδα",
    "Generalization in rats and mice",
]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("zebra AND giraffe", []),
        ("the zebra and giraffe", []),
        ("gastro", [1, 0]),
        ("gastro*", [1, 0]),
        ("generaliz*", [3]),
        ("gastroi*", [0]),
        ("ge*", [3]),
        ("lodz", [1]),
        ("soren", [2]),
        ("ελλαδα", [2]),
        ("ΕΛΛΆΔΑ", [2]),
        ("rats AND mice", [3, 0, 2, 1]),
        ("mice NOT (rats OR gastro*)", [2]),
    ],
)
def test_queries_as_typed_in_a_review(text, rows):
    assert ActiveLearner(pd.DataFrame({"text": STUDIES})).search(text).tolist() == rows


def test_an_sqlite_without_full_text_search_is_named(monkeypatch):
    class Without(sqlite3.Connection):
        def executescript(self, script):
            return super().executescript(script.replace("fts5", "absent"))

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Without))
    with pytest.raises(ValueError, match="needs an SQLite with FTS5"):
        ActiveLearner(pd.DataFrame({"text": STUDIES})).search("rats")


def test_rows_with_all_words_come_first_and_then_those_in_order(learner):
    assert learner.search("parcel refund")[0] == 1
    assert learner.search("parcel it was broken", 2).tolist() == [1, 12]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(st.characters() | st.sampled_from("\"'*()^-+:{}\0\ud800 ")))
def test_any_text_finds_the_row_that_holds_it(text):
    frame = pd.DataFrame({"text": [f"begin {text} end", "some other words"]}, dtype=object)
    assert (0 in Search(frame).best(text, np.ones(2, bool), 2)) == bool(words(text))


def test_it_changes_nothing_and_sees_added_rows():
    learner = ActiveLearner(pd.DataFrame({"text": TEXTS}), strategy=Find("yes"))
    learner.tell([0], ["no"])
    learner.skip([12])
    assert learner.search("parcel").tolist() == [1]
    assert not len(learner.pending)
    (added,) = learner.add(pd.DataFrame({"text": ["one more lost parcel"]}))
    assert set(learner.search("parcel")) == {1, added}


def test_embedded_text_is_found_by_meaning(stand_in):
    texts, topics = topic_texts(90)
    frame = pd.DataFrame({"text": texts})
    assert not len(ActiveLearner(frame).search("animal"))
    learner = ActiveLearner(frame, embed=True)
    assert topics[learner.search("animal", 10)].tolist() == ["animal"] * 10
    with_word = {row for row, text in enumerate(texts) if "otter" in text}
    assert set(learner.search("otter", len(with_word))) == with_word


def test_it_needs_text(learner):
    with pytest.raises(ValueError, match="no text to search"):
        ActiveLearner(np.eye(3)).search("a")
    with pytest.raises(TypeError, match="must be a string"):
        learner.search(["a"])
