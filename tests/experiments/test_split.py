"""Given splits, and the log of the rows that a run asked for."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.svm import SVC

from albl.experiments import Protocol, Split, _replay, queries, run
from experiments.saboteurs import Steady

# Lu, Li and Lin (arXiv 2306.08954): the area under margin sampling's curve on wdbc, by seed.
PUBLISHED = {0: 0.97213, 18: 0.9566}


def logged(store, data, strategies, seeds=1, **protocol):
    protocol = Protocol(**{"budget": 4} | protocol)
    curves = run({"set": data}, strategies, seeds=seeds, protocol=protocol, store=store, n_jobs=1)
    return curves, queries(store)


def test_a_published_protocol_gives_the_published_figures():
    splits = []
    for seed in PUBLISHED:
        pool, test = np.split(np.random.default_rng(seed).permutation(569), [341])
        pool = np.random.default_rng(seed).permutation(pool)
        splits.append(Split(pool, test, first=pool[:20]))
    curves = run(
        {"wdbc": load_breast_cancer(return_X_y=True)},
        "uncertain",
        seeds=list(PUBLISHED),
        protocol=Protocol(budget=1.0, standardize=True, split=splits),
        estimator=SVC(gamma="auto"),
        n_jobs=1,
    )
    asked = curves[curves["queries"] > 0].groupby("seed")["accuracy"]
    assert dict(asked.agg(lambda a: np.trapezoid(a) / len(a))) == pytest.approx(PUBLISHED, abs=1e-4)


@pytest.mark.parametrize("copy_rows", [10, 1000])
def test_the_log_has_rows_of_the_data_set(blobs, tmp_path, monkeypatch, copy_rows):
    monkeypatch.setattr(_replay, "_COPY_ROWS", copy_rows)
    X, y = blobs[0], np.array(["no", "yes"])[blobs[1]]
    given = Split(pool=range(79, 29, -1), test=range(30), first=[31, 30])
    curves, log = logged(tmp_path, (X, y), Steady(), split=given, budget=50, batch_size=20)
    assert list(curves["labels"]) == [2, 22, 42, 50]
    assert sorted(log["row"]) == list(range(32, 80))
    assert list(log["queries"]) == [20] * 20 + [40] * 20 + [48] * 8
    assert list(log["label"]) == list(y[log["row"]])
    assert set(log["expert"]) == {"steady"}
    assert not log["stand_in"].any()


def test_each_seed_gets_its_split_and_reuses_it(blobs, tmp_path):
    splits = [Split(range(start, start + 6), range(60, 80)) for start in (10, 20)]
    _, log = logged(tmp_path, blobs, "random", seeds=[5, 2], split=splits)
    assert dict(log.groupby("seed")["row"].max() // 10) == {5: 1, 2: 2}
    logged(tmp_path, blobs, "random", seeds=[2], split={2: splits[1]})
    assert len(list(tmp_path.iterdir())) == 2


def test_the_log_has_the_wrong_answers_too(blobs, tmp_path):
    _, log = logged(tmp_path, blobs, "random", budget=20, batch_size=20, label_noise=0.5)
    assert 4 < (log["label"] != blobs[1][log["row"]]).sum() < 16


def test_rows_drawn_for_a_strategy_without_a_model_are_marked(blobs, tmp_path):
    cold = Split(range(60), range(60, 80), first=[])
    curves, log = logged(tmp_path, blobs, ["uncertain", "random"], split=cold, budget=12)
    assert not log.loc[log["strategy"] == "random", "stand_in"].any()
    log = log[log["strategy"] == "uncertain"]
    until_two_classes = (log["label"] != log["label"].iloc[0]).argmax() + 1
    assert list(log["stand_in"]) == list(np.arange(12) < until_two_classes)
    assert list(log["expert"]) == list(np.where(log["stand_in"], "random", "uncertain"))
    counts = curves.loc[curves["strategy"] == "uncertain", "stand_ins"]
    assert list(counts) == list(log["stand_in"].cumsum())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (([0, 1, 2], [2, 3]), "row 2 is in both"),
        (([0, 1, 1], [3]), "row 1 more than once"),
        (([0, -1], [3]), "negative row -1"),
        (([0, 1], []), "at least one row"),
        (([True, False], [3]), "flatnonzero"),
        (([0.5], [3]), "as integers"),
        (([0, 1], [3], [3]), "row 3 is not"),
        (([0, 1, 2], [80]), "has 80 rows, and the Split names row 80"),
        (([0, 1], [3], [0, 1]), "no row to ask for"),
    ],
)
def test_a_bad_split_is_named(blobs, tmp_path, rows, message):
    with pytest.raises(ValueError, match=message):
        logged(tmp_path, blobs, "random", split=Split(*rows))


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ({"split": [Split(range(9), [9])] * 2}, "2 splits for 1 seeds"),
        ({"split": {1: Split(range(9), [9])}}, "no split for seed 0"),
        ({"split": ([0, 1], [2])}, "takes a Split"),
        ({"split": Split(range(9), [9]), "max_pool": 5}, "max_pool cannot go with split"),
    ],
)
def test_splits_that_do_not_fit_are_refused(blobs, tmp_path, protocol, message):
    with pytest.raises(ValueError, match=message):
        logged(tmp_path, blobs, "random", **protocol)
