"""The labels decide what each text, and the other columns, count for."""

import numpy as np
import pandas as pd
import pytest

from albl import ActiveLearner
from embedding_support import topic_texts
from support import run


def made_up(count, rng):
    syllables = [a + b for a in "bdfgklmnprst" for b in "aeiou"]
    return [" ".join(map("".join, rng.choice(syllables, (4, 3)))) for _ in range(count)]


def accuracy(table, y, **options):
    learner = ActiveLearner(table[:600], random_state=0, **options)
    run(learner, y, 16, batch=5)
    np.testing.assert_array_equal(learner.model.predict(table[600:]), learner.predict(table[600:]))
    return np.mean(learner.predict(table[600:]) == y[600:])


@pytest.mark.parametrize("texts", [1, 3])
@pytest.mark.parametrize("strategy", ["auto", "uncertain"])
def test_useless_texts_do_not_hide_the_numbers(texts, strategy):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["a", "b"])
    y = (table["a"] * table["b"] > 0).to_numpy()
    table = table.assign(**{f"note {at}": made_up(1000, rng) for at in range(texts)})
    assert accuracy(table, y, strategy=strategy) > 0.93


@pytest.mark.parametrize("others", ["numbers", "texts", "both"])
def test_useless_columns_do_not_hide_a_text(others):
    (texts, y), rng = topic_texts(1000), np.random.default_rng(0)
    table = alone = pd.DataFrame({"text": texts})
    if others != "texts":
        table = table.assign(**{f"size {at}": rng.normal(size=1000) for at in range(8)})
    if others != "numbers":
        table = table.assign(note=made_up(1000, rng), remark=made_up(1000, rng))
    assert accuracy(table, y) > accuracy(alone, y) - 0.03


def test_a_text_and_a_number_count_together():
    (texts, topics), sizes = topic_texts(1000), np.random.default_rng(1).normal(size=1000)
    y = np.where(sizes > 0.5, "large", topics)
    assert accuracy(pd.DataFrame({"text": texts, "size": sizes}), y) > 0.85


def test_both_backends_and_a_loaded_learner_ask_the_same(tmp_path):
    (texts, y), rng = topic_texts(300), np.random.default_rng(0)
    table = pd.DataFrame({"text": texts, "note": made_up(300, rng), "size": rng.normal(size=300)})
    native, twin = (ActiveLearner(table, backend=b, random_state=0) for b in ("native", "numpy"))
    assert run(native, y, 20) == run(twin, y, 20)
    native.save(tmp_path / "learner")
    assert run(ActiveLearner.load(tmp_path / "learner", table), y, 10) == run(native, y, 10)


@pytest.mark.parametrize("in_a_column", [False, True])
def test_smoothing_of_an_embedding_fades_as_the_labels_grow(in_a_column):
    rng = np.random.default_rng(0)
    y = np.arange(2400) % 20
    vectors = (0.15 * rng.normal(size=(20, 384))[y] + rng.normal(size=(2400, 384))).astype("f4")
    pool = pd.DataFrame({"vector": list(vectors)}) if in_a_column else vectors
    learner, shares = ActiveLearner(pool), []
    for first, end in (0, 700), (700, 1100), (1100, 2400):
        learner.tell(range(first, end), y[first:end])
        mixture = learner.model[-1].mixture_
        # The smoothed form is the last of the dense ones.
        kernels, width = mixture.kernels, mixture.centres.dense.shape[1]
        is_smoothed = kernels.gammas[:, kernels.spans[:, 1] == width].any(axis=1)
        shares.append(max(kernels.factors @ is_smoothed / kernels.factors.sum(axis=1)))
    assert shares == pytest.approx([1, 1 - (1021 - 700) / 1300, 0], abs=0.01)
    assert len(np.unique(kernels.factors.round(9), axis=0)) == len(kernels.factors)
