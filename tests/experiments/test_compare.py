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

    header, _, line = printed.out.splitlines()[:3]
    means = curves[curves["queries"] > 0].groupby("strategy")["accuracy"].mean() * 100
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
