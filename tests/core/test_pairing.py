"""Labels reach the rows that they belong to, and a row without one has none."""

import numpy as np
import pandas as pd
import pytest

from albl import ActiveLearner
from support import blobs

X, y = blobs(40)
TABLE = pd.DataFrame(X).assign(label=y)
SHUFFLED = TABLE.sample(frac=1, random_state=0)
NAMED = SHUFFLED.rename(index=lambda row: f"id{row}")
ROWS = np.array([3, 17, 8])


def parts(table):
    return table.drop(columns="label"), table["label"]


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        (SHUFFLED, SHUFFLED["label"][ROWS]),
        (SHUFFLED, SHUFFLED.loc[ROWS, ["label"]]),
        (NAMED, NAMED["label"].iloc[ROWS + 1]),
        (TABLE, TABLE["label"].iloc[ROWS].sort_index()),
    ],
)
def test_labels_whose_index_names_other_rows_are_refused(table, labels):
    learner = ActiveLearner(parts(table)[0])
    with pytest.raises(ValueError, match=r"belong to other rows.*iloc"):
        learner.tell(ROWS, labels)
    assert not learner.labels


@pytest.mark.parametrize(
    ("pool", "labels"),
    [
        (parts(SHUFFLED)[0], SHUFFLED["label"].iloc[ROWS]),
        (parts(NAMED)[0], NAMED["label"].iloc[ROWS]),
        (parts(SHUFFLED)[0], pd.Series(SHUFFLED["label"].to_numpy()[ROWS])),
        (parts(SHUFFLED)[0].reset_index(drop=True), SHUFFLED["label"].iloc[ROWS]),
        (parts(SHUFFLED)[0].to_numpy(), SHUFFLED["label"].iloc[ROWS]),
        (parts(SHUFFLED)[0].set_index([0, 1]), SHUFFLED["label"].iloc[ROWS]),
    ],
)
def test_labels_whose_index_fits_or_says_nothing_go_by_position(pool, labels):
    learner = ActiveLearner(pool)
    learner.tell(ROWS, labels)
    assert learner.labels == dict(zip(ROWS, SHUFFLED["label"].to_numpy()[ROWS], strict=True))


def test_two_columns_of_a_table_of_answers_belong_together():
    answers = pd.DataFrame({"row": ROWS, "label": ["a", None, "b"]}).dropna()
    learner = ActiveLearner(parts(SHUFFLED)[0])
    learner.tell(answers["row"], answers["label"])
    assert learner.labels == {3: "a", 8: "b"}


def test_known_labels_in_another_order_are_refused():
    pool, labels = parts(SHUFFLED)
    with pytest.raises(ValueError, match="iloc"):
        ActiveLearner(pool, labels.sort_index())
    learner = ActiveLearner(pool[:30], labels[:30])
    with pytest.raises(ValueError, match="iloc"):
        learner.add(pool[30:], labels[30:][::-1])
    learner.add(pool[30:], labels[30:])
    assert list(learner.labels.values()) == labels.tolist()


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.Categorical])
def test_an_empty_string_is_no_label(form):
    given = form(["a", "b", " ", *[""] * 37])
    learner = ActiveLearner(X, given)
    learner.add(X, given)
    assert learner.labels == {0: "a", 1: "b", 40: "a", 41: "b"}
    assert len(learner.ask(100)) == 76


def test_an_empty_string_cannot_become_a_class():
    learner = ActiveLearner(X, ["a", "b", *[None] * 38])
    for call in (
        lambda: learner.tell([5], [""]),
        lambda: learner.rename({"a": " "}),
        lambda: ActiveLearner(X, classes=["a", ""]),
    ):
        with pytest.raises(ValueError, match="empty label"):
            call()
