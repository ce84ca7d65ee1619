"""Experiments that measure a source of suggestions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from albl import experiments
from albl.cli import main
from albl.experiments import Protocol, Split, _replay

X = np.random.default_rng(0).normal(size=(200, 4)).round(3)
Y = np.where(X[:, 0] * X[:, 1] > 0, "same", "other")
FLIPPED = np.where(Y == "same", "other", "same")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(arguments, **columns):
    pd.DataFrame(X).add_prefix("x").assign(**columns).to_csv("data.csv", index=False)
    return main(f"compare data.csv --budget=4 --runs=2 --jobs=1 --out=out {arguments}".split())


def run(sources, y=Y, protocol=None, seeds=1, **more):
    protocol = protocol or Protocol(budget=4)
    data = {"d": (X, y, sources)}
    return experiments.run(data, "random", seeds=seeds, protocol=protocol, n_jobs=1, **more)


def test_the_command_runs_each_strategy_with_and_without_the_source(capsys):
    llm = [*["Sorry."] * 10, *[""] * 10, *FLIPPED[20:38], *(f"{y.title()}." for y in Y[38:])]
    assert compare("--suggested llm", label=Y, llm=llm) == 0
    printed, curves = capsys.readouterr(), pd.read_csv("out/curves.csv")
    means = curves[curves["queries"] > 0].groupby("strategy")["accuracy"].mean()
    assert set(means.index) == {"auto", "auto + llm", "random", "random + llm"}
    assert (effect := means["auto + llm"] - means["auto"]) > 0.05
    assert "200 rows, 4 columns" in printed.err
    assert "left out 10 suggestions naming no class, such as 'Sorry.'" in printed.err
    for text in (" ".join(printed.out.split()), Path("out/report.html").read_text("utf-8")):
        assert "covers 180 of 200 rows, and its own accuracy on those is 90.0%" in text
        assert "effect of source" in text
        assert f"{100 * effect:+.1f} [" in text
        assert "The same as auto, and the model has the suggestions of llm." in text

    assert compare("--ignore llm --strategies auto,random", label=Y, llm=llm) == 0
    assert "4 of 4 runs found" in capsys.readouterr().err


@pytest.mark.parametrize("options", ["", "--suggested llm_suggested"])
def test_an_export_keeps_its_own_columns_and_gives_no_source_away(capsys, options):
    added = {"label": Y, "source": "given", "margin": 0.5, "llm_suggested": Y, "old_suggested": Y}
    assert compare(f"--strategies random {options}", price_suggested=X[::-1, 0], **added) == 0
    assert "200 rows, 5 columns" in capsys.readouterr().err
    assert pd.read_csv("out/curves.csv")["strategy"].nunique() == 1 + bool(options)


@pytest.mark.parametrize(
    ("options", "labels", "score"),
    [
        ("--task tags", np.where(X[:, 0] > 0, "a;b", "a"), "micro F1 on those is 100.0%"),
        ("--task number --metric mae", X[:, 0], "on those is 0"),
        ("--best high", X[:, 0], "relative RMSE on those is 0.000"),
    ],
)
def test_every_task_takes_a_source(capsys, options, labels, score):
    assert compare(f"--suggested old --strategies random {options}", label=labels, old=labels) == 0
    assert score in " ".join(capsys.readouterr().out.split())
    assert set(pd.read_csv("out/curves.csv")["strategy"]) == {"random", "random + old"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--suggested label", "cannot also be the labels or a feature"),
        ("--suggested llm --text llm", "cannot also be the labels or a feature"),
        ("--suggested gpt", "there is no column 'gpt'"),
        ("--suggested x0", "column 'x0' suggests no label"),
        ("--suggested llm --find same", "--suggested does not apply to --find"),
        ("--suggested llm --estimator sklearn.svm:SVC", "suggestions"),
    ],
)
def test_the_command_refuses_what_cannot_be_measured(capsys, options, cause):
    pd.DataFrame(X).add_prefix("x").assign(label=Y, llm=Y).to_csv("data.csv", index=False)
    assert main(f"compare data.csv --out=out {options}".split()) == 2
    assert cause in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize("stay_in_the_pool", [False, True])
def test_the_suggestions_of_test_rows_change_nothing(monkeypatch, stay_in_the_pool):
    split = Split(np.arange(160), np.arange(160, 200))
    protocol, is_test = Protocol(budget=4, split=split), np.arange(200) >= 160
    if stay_in_the_pool:
        monkeypatch.setattr(_replay, "_COPY_ROWS", 10)
        run({}, protocol=Protocol(budget=1.0, batch_size=200, first_labels=0), store="all")
        protocol = Protocol(budget=4)
        is_test = ~np.isin(np.arange(200), experiments.queries("all")["row"])
    assert is_test.sum() == 40
    right, wrong = (run({"s": s}, protocol=protocol) for s in (Y, np.where(is_test, FLIPPED, Y)))
    assert right["accuracy"].tolist() == wrong["accuracy"].tolist()


def test_a_store_tells_the_runs_of_each_source_apart():
    half = np.where(np.arange(200) % 2, Y, None)
    curves = run({"a": Y, "b": half}, store="runs")
    names = ["random", "random + a", "random + b", "random + a + b"]
    assert list(curves["strategy"].unique()) == names
    run({"a": FLIPPED, "b": half}, store="runs")
    keys = experiments.load("runs").groupby("strategy")["key"].nunique()
    assert keys[names].tolist() == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (Y, "suggestions go in a dictionary"),
        ({"a": Y[:5]}, "source 'a': .*length 5"),
        ({"a": ["what"] * 200}, "source 'a': no row has the label 'what'"),
        ({"a": [None] * 200}, "source 'a': it has no suggestion"),
    ],
)
def test_bad_sources_are_refused_before_any_run(sources, cause):
    with pytest.raises(ValueError, match=cause):
        run(sources)


def test_an_estimator_that_takes_no_suggestions_is_refused_before_any_run():
    with pytest.raises(ValueError, match="suggestions"):
        run({"a": Y}, estimator=LogisticRegression())


def test_curves_of_two_tasks_are_not_judged_by_one_metric():
    options = {"strategies": ["random"], "protocol": Protocol(budget=3), "seeds": 1, "store": "st"}
    experiments.run({"classes": (X, Y)}, **options)
    experiments.run({"numbers": (X, X[:, 0])}, task="number", **options)
    with pytest.raises(ValueError, match="several tasks"):
        experiments.summary(experiments.load("st"))
