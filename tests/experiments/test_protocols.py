"""Oracles, costs and growing batches, and protocols that share a store and a summary."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from albl import Advice, experiments
from albl.experiments import Protocol, RunsFailed, Split, _replay, load, queries, run, summary

GIVEN = Split(pool=range(79, 19, -1), test=range(20), first=[78, 79])


class InOrder:
    """Asks for the rows of GIVEN from 77 down."""

    def advise(self, pool):
        return Advice(np.flatnonzero(pool.available)[:1])


def replayed(data, strategies="random", store=None, seeds=1, **protocol):
    protocol = Protocol(**{"budget": 6} | protocol)
    return run({"set": data}, strategies, seeds=seeds, protocol=protocol, store=store, n_jobs=1)


def careless(rate, rows, truth, rng):
    return np.where(rng.random(len(rows)) < rate, 1 - truth, truth)


@pytest.mark.parametrize("sizes", [[1, 2, 5], np.array([1, 2, 5])])
def test_the_last_batch_size_repeats(blobs, sizes):
    assert list(replayed(blobs, budget=15, batch_size=sizes)["queries"]) == [0, 1, 3, 8, 13, 15]


@pytest.mark.parametrize("copy_rows", [10, 1000])
def test_the_oracle_gets_rows_of_the_data_set_and_their_labels(
    blobs, tmp_path, monkeypatch, copy_rows
):
    monkeypatch.setattr(_replay, "_COPY_ROWS", copy_rows)
    y, seen = np.array(["no", "yes"])[blobs[1]], []

    def contrary(rows, truth, rng):
        seen.extend(zip(rows, truth, strict=True))
        return np.where(truth == "no", "yes", "no")

    curve = replayed((blobs[0], y), store=tmp_path, budget=40, batch_size=20, oracle=contrary)
    log = queries(tmp_path)
    assert seen == [(row, y[row]) for row in log["row"]]
    assert (log["label"] != y[log["row"]]).all()
    assert curve["accuracy"].iloc[-1] < 0.5


def test_a_row_that_the_oracle_cannot_tell_is_paid_for_and_not_asked_again(blobs, tmp_path):
    def only_even(rows, truth, rng):
        return np.where(rows % 2, None, truth)

    curve = replayed(blobs, InOrder(), tmp_path, budget=4, oracle=only_even, split=GIVEN)
    assert list(curve["queries"]) == [0, 1, 2, 3, 4]
    assert list(curve["labels"]) == [2, 2, 3, 3, 4]
    log = queries(tmp_path)
    assert list(log["row"]) == [77, 76, 75, 74]
    assert list(log["label"].isna()) == [True, False, True, False]


def test_a_run_that_never_gets_a_label_has_no_score(blobs, tmp_path):
    curves = replayed(
        blobs, ["albl", "auto"], oracle=lambda rows, *_: [np.nan] * len(rows), first_labels=0
    )
    assert curves["accuracy"].isna().all()
    experiments.write_report(curves, tmp_path / "report.html", baseline="auto")
    assert "Nothing can be compared" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_seed_decides_the_oracles_draws(blobs, tmp_path):
    rules = {"budget": 30, "batch_size": 30, "oracle": partial(careless, 0.5), "split": GIVEN}
    replayed(blobs, {"a": InOrder(), "b": InOrder()}, tmp_path / "a", seeds=2, **rules)
    replayed(blobs, {"a": InOrder()}, tmp_path / "b", seeds=2, **rules)
    first, again = (queries(tmp_path / name).groupby("seed")["label"].agg(list) for name in "ab")
    assert first[0] == again[0] != again[1] == first[1]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([0], "1 answers for 2 rows"),
        ([0, 7], "7 is no class"),
        ([0, [1]], r"\[1\] of type list is not a class"),
        (None, "an answer for each row"),
        ("01", "an answer for each row"),
    ],
)
def test_wrong_output_of_an_oracle_is_named(blobs, answers, message):
    with pytest.raises(RunsFailed, match=message):
        replayed(blobs, batch_size=2, oracle=lambda rows, truth, rng: answers)


def test_a_budget_of_cost_is_spent_and_never_exceeded(blobs, tmp_path):
    costs = np.ones(80)
    costs[[77, 76, 75, 74, 73]] = 2, 3, 4, 9, 0.5
    curve = replayed(blobs, InOrder(), tmp_path, budget=7.5, batch_size=3, costs=costs, split=GIVEN)
    # Row 74 never fits, and row 75 no longer does after the two before it.
    assert list(queries(tmp_path)["row"]) == [77, 76, 73, 72, 71]
    assert list(curve["queries"]) == [0, 2, 5]
    assert list(curve["cost"]) == [0, 5, 7.5]
    scores = curve["accuracy"]
    assert summary(curve)["mean"].item() == pytest.approx((5 * scores[1] + 2.5 * scores[2]) / 7.5)


@pytest.mark.parametrize(("cost", "labels"), [(0.5, 0.5), (1.2, 12)])
def test_equal_costs_change_only_the_unit(blobs, cost, labels):
    plain = replayed(blobs, "albl", budget=labels, batch_size=5)
    priced = replayed(blobs, "albl", budget=cost, batch_size=5, costs=np.full(80, 0.1))
    assert list(priced["cost"]) == pytest.approx(list(plain["queries"] / 10))
    assert priced["accuracy"].equals(plain["accuracy"])


def test_runs_with_costs_are_compared_by_cost(blobs, tmp_path):
    costs = np.random.default_rng(0).uniform(1, 5, 80)
    curves = replayed(blobs, ["albl", "random"], seeds=3, budget=30, batch_size=3, costs=costs)
    ends = curves.groupby(["strategy", "seed"])[["queries", "cost"]].last()
    assert ends["queries"].nunique() > 1
    assert ends["cost"].between(28, 30).all()
    assert len(experiments.average_ranks(curves)) == 2
    experiments.write_report(curves, tmp_path / "report.html", baseline="random")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "cost to match" in page
    assert "accuracy by cost of the labels" in page


def test_protocols_share_a_store_and_a_summary(blobs, tmp_path):
    both = ["uncertain", "random"]
    apart = {p: replayed(blobs, both, tmp_path, seeds=2, label_noise=p) for p in (0, 0.4)}
    protocols = [Protocol(budget=6, label_noise=p) for p in apart]
    together = run({"set": blobs}, both, seeds=2, protocol=protocols, n_jobs=1)
    for curves in (load(tmp_path), together):
        table = summary(curves, baseline="random").set_index(["label_noise", "strategy"])
        for noise, alone in apart.items():
            expected = summary(alone, baseline="random").set_index("strategy")
            pd.testing.assert_frame_equal(table.loc[noise].loc[both], expected)


def test_every_keyword_tells_protocols_apart(blobs, tmp_path):
    changes = [
        *({}, {"budget": 1}, {"budget": 1.0, "batch_size": 40}, {"batch_size": [1, 2]}),
        *({"oracle": partial(careless, rate)} for rate in (0.1, 0.2)),
        *(
            {"oracle": lambda rows, truth, rng: truth},
            {"oracle": lambda rows, truth, rng: 1 - truth},
        ),
        *({"costs": np.full(80, price)} for price in (1, 2)),
        *({"first_labels": 2}, {"test_share": 0.5}, {"max_test": 5}, {"max_pool": 30}),
        *({"standardize": True}, {"split": GIVEN}),
    ]
    for change in changes:
        replayed(blobs, store=tmp_path, **{"budget": 2} | change)
    table = summary(curves := load(tmp_path))
    assert table["mean"].count() == len(changes)
    assert table["oracle"].str.startswith("careless(0.2) ").sum() == 1
    assert experiments.latex_table(curves).count("toprule") == len(changes)


def test_a_budget_for_each_data_set_does_not_keep_them_from_being_ranked(blobs, tmp_path):
    for name, budget in (("a", 2), ("b", 3)):
        rules = Protocol(budget=budget)
        run({name: blobs}, ["random", "quire"], seeds=1, protocol=rules, store=tmp_path, n_jobs=1)
    assert set(experiments.average_ranks(load(tmp_path))["datasets"]) == {2}


def test_backends_in_a_list_count_once_in_the_statistics(blobs):
    rules = Protocol(budget=4)
    curves = run(
        {"set": blobs}, "albl", seeds=2, protocol=rules, backend=["native", "numpy"], n_jobs=1
    )
    assert list(curves["backend"].unique()) == ["native", "numpy"]
    assert summary(curves).equals(summary(curves[curves["backend"] == "numpy"]))


def test_the_clocks_count_the_strategy_and_not_the_oracle(blobs, monkeypatch):
    now = {"wall": 0.0, "cpu": 0.0}
    monkeypatch.setattr(_replay, "perf_counter", lambda: now["wall"])
    monkeypatch.setattr(_replay, "process_time", lambda: now["cpu"])

    class Slow(InOrder):
        def advise(self, pool):
            now.update(wall=now["wall"] + 1, cpu=now["cpu"] + 2)
            return super().advise(pool)

    def slower(rows, truth, rng):
        now.update(wall=now["wall"] + 100, cpu=now["cpu"] + 100)
        return truth

    last = replayed(blobs, Slow(), budget=3, oracle=slower).iloc[-1]
    assert (last["seconds"], last["cpu_seconds"]) == (3, 6)


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ({"batch_size": []}, "at least one size"),
        ({"batch_size": [2, 0]}, "batch_size must be"),
        ({"oracle": "me"}, r"function of \(rows, truth, rng\)"),
        ({"oracle": lambda rows: rows}, r"function of \(rows, truth, rng\)"),
        ({"oracle": partial(careless, 0.1), "label_noise": 0.1}, "cannot go with oracle"),
        ({"costs": [1, 2]}, "80 rows, and there are 2 costs"),
        ({"costs": [1, 0]}, "row 1 has 0"),
        ({"costs": [1, None]}, "row 1 has nan"),
        ({"costs": ["dear"]}, "costs must be numbers"),
        ({"costs": 3}, "one number for each row"),
        ({"costs": [7] * 80}, "buys no row"),
        ({"costs": [7] * 80, "budget": -1}, "budget must be a number above 0"),
    ],
)
def test_mistakes_are_refused_before_any_run(blobs, protocol, message):
    with pytest.raises(ValueError, match=message):
        replayed(blobs, **protocol)


@pytest.mark.parametrize(
    ("protocol", "message"),
    [([Protocol()] * 2, "are the same"), ({"budget": 3}, "takes a Protocol")],
)
def test_bad_lists_of_protocols(protocol, message):
    with pytest.raises(ValueError, match=message):
        run("heart", "random", protocol=protocol)
