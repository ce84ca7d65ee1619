import numpy as np
import pandas as pd
import pytest

from albl.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def compare(*arguments):
    return main(["compare", "--budget=6", "--runs=2", "--jobs=1", "--out=out", *arguments])


def test_bundled_set_on_both_backends(tmp_path, capsys):
    assert compare("sonar", "--backend=native,numpy", "--seed=5") == 0
    printed = capsys.readouterr()
    curves = pd.read_csv("out/curves.csv")
    assert set(curves["strategy"]) == {"auto", "albl", "uncertain", "quire", "psds", "random"}
    assert set(curves["seed"]) == {5, 6}
    native, numpy = (list(runs["accuracy"]) for _, runs in curves.groupby("backend"))
    assert native == numpy

    backends, answer, table, strategies = printed.out.split("\n\n")[:4]
    assert "the same rows, in all 12 runs" in " ".join(backends.split())
    header, *lines = table.splitlines()
    means = curves[curves["queries"] > 0].groupby("strategy")["accuracy"].mean() * 100
    assert answer.startswith(f"No strategy is clearly ahead: {means.idxmax()} leads")
    assert means[[line.split()[0] for line in lines]].round(9).is_monotonic_decreasing
    assert {line.split(":")[0] for line in strategies.splitlines()} == set(means.index)
    (line,) = [line for line in lines if line.split()[0] == "albl"]
    assert line.split()[:3] == ["albl", "2", f"{means['albl']:.1f}"]
    assert f" {means['albl'] - means['random']:+z.1f} [" in line
    assert "ms/query native" in header
    assert "ms/query numpy" in header
    assert "24/24 runs" in printed.err
    assert (tmp_path / "out/curves.png").read_bytes().startswith(b"\x89PNG")
    assert f"{means['albl']:.1f} [" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [[], ["--estimator=sklearn.linear_model:LogisticRegression"]])
def test_table_with_text_categories_and_gaps(options):
    kind = np.arange(60) % 2
    table = {
        "size": [None, *np.linspace(0, 1, 59)],
        "colour": np.array(["red", "blue"])[kind],
        "note": [f"this one is {('very good', 'rather bad')[k]}" for k in kind],
        "verdict": np.array(["keep", "drop"])[kind],
    }
    pd.DataFrame(table).to_csv("=1+1.csv", index=False)
    replay = ["--strategies=random", "--budget=30", "--batch-size=15"]
    assert compare("=1+1.csv", "--label=verdict", *replay, *options) == 0
    curves = pd.read_csv("out/curves.csv")
    assert curves.loc[curves["queries"] == 30, "accuracy"].min() == 1
    assert set(curves["dataset"]) == {"'=1+1"}


def test_a_folder_of_sets_with_two_models_and_batch_sizes(tmp_path, capsys, blobs):
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets/README.md").write_text("Two sets.")
    for name, X in (("near", blobs[0]), ("far", blobs[0] + blobs[1][:, None])):
        pd.DataFrame(X).add_prefix("x").assign(kind=blobs[1]).to_csv(
            f"sets/{name}.csv", index=False
        )
    options = ["--estimator=default,sklearn.linear_model:LogisticRegression", "--batch-size=3,6"]
    strategies = ["--strategies=uncertain,random", "--standardize"]
    assert compare("sets", "heart", "--label=kind", *options, *strategies) == 0
    printed = capsys.readouterr()
    assert "left out 'README.md'" in printed.err
    assert printed.out.startswith("With the default model, batches of 3, no strategy is clearly")
    curves, ranks = pd.read_csv("out/curves.csv"), pd.read_csv("out/ranks.csv")
    assert set(curves["dataset"]) == {"near", "far", "heart"}
    sums = ranks.groupby(["estimator", "batch_size"])["rank"].sum()
    assert list(sums.index) == [(m, n) for m in ("LogisticRegression", "default") for n in (3, 6)]
    assert list(sums) == pytest.approx([3] * 4)
    assert (tmp_path / "out/table.tex").read_text().count("average rank") == 4

    assert compare("heart", "--strategies=random") == 0
    assert not (tmp_path / "out/ranks.png").exists()


def test_the_same_data_does_not_count_twice(blobs, capsys):
    for name in ("one.csv", "copy.csv"):
        pd.DataFrame(blobs[0]).add_prefix("x").assign(label=blobs[1]).to_csv(name, index=False)
    assert compare("one.csv", "copy.csv") == 2
    assert "one.csv and copy.csv hold the same data" in capsys.readouterr().err


def test_stand_ins_and_log_loss_are_shown(capsys):
    options = ["--first-labels=0", "--metric=log_loss", "--strategies=uncertain,random"]
    assert compare("heart", *options, "--estimator=sklearn.naive_bayes:GaussianNB") == 0
    printed = capsys.readouterr().out
    assert "mean log loss: The log loss on the test set" in printed
    assert "Lower is better" in printed
    assert "stand-ins: Rows per run that were drawn at random" in printed


@pytest.mark.parametrize("options", [[], ["--standardize"]])
def test_a_handicap_of_the_baselines_is_pointed_out(capsys, options):
    assert compare("heart", "--strategies=coreset", "--batch-size=6", *options) == 0
    assert ("may handicap" in capsys.readouterr().err) == (not options)


def test_a_failed_strategy_is_reported_and_the_rest_is_kept(tmp_path, capsys):
    assert compare("heart", "--strategies=random,experiments.saboteurs:Raises") == 1
    assert "Raises on heart, seed 1: RuntimeError: <b>no advice" in capsys.readouterr().err
    assert set(pd.read_csv("out/curves.csv")["strategy"]) == {"random"}
    assert "&lt;b&gt;no advice" in (tmp_path / "out/report.html").read_text(encoding="utf-8")

    assert compare("heart", "--strategies=experiments.saboteurs:Raises") == 1
    assert pd.read_csv("out/curves.csv").empty
    assert not (tmp_path / "out/curves.png").exists()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--strategies=albl,nope", "nope"),
        ("--strategies=nowhere:Mine", "cannot load 'nowhere:Mine'"),
        ("--strategies=builtins:object", "advise"),
        ("--estimator=builtins:object", "estimator"),
        ("--metric=auc", "unknown metric 'auc'"),
        ("--backend=gpu", "gpu"),
        ("--backend=", "backend"),
        ("--runs=0", "number of runs"),
        ("--jobs=0", "number of jobs"),
        ("--seed=-1", "seed"),
        ("--label-noise=10", "label_noise"),
    ],
)
def test_bad_options_write_nothing(tmp_path, capsys, option, message):
    assert compare("heart", option) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
