import numpy as np
import pandas as pd
import pytest
from scipy import stats

from albl import datasets
from albl.cli import main
from albl.experiments import _paper, _paper_tables
from albl.experiments._protocol import split


@pytest.fixture
def curves():
    """Six sets on which ALBL ties with uncertain, loses to quire, and beats the other two."""
    rng = np.random.default_rng(0)
    levels = {"albl": 0.7, "uncertain": 0.7, "quire": 0.9, "psds": 0.5, "random": 0.3}
    noise = {(name, seed): rng.normal(0, 0.01) for name in levels for seed in range(10)}
    return pd.DataFrame(
        {"dataset": dataset, "strategy": name, "seed": seed, "percent": percent}
        | {"accuracy": levels[name] + noise[name, seed] + percent / 1000}
        for dataset in datasets.NAMES
        for name, seed in noise
        for percent in np.arange(0, 51, 1.25)
    )


def test_table_1_has_all_168_comparisons(curves):
    table = _paper_tables.table_1(_paper_tables.comparisons(curves))
    assert list(table["total"]) == ["0/0/42", "0/42/0", "42/0/0", "42/0/0", "84/42/42"]
    assert list(table["15%"]) == ["0/0/6", "0/6/0", "6/0/0", "6/0/0", "12/6/6"]


@pytest.mark.parametrize(("paired", "oracle"), [(False, stats.ttest_ind), (True, stats.ttest_rel)])
def test_p_values_are_scipys(curves, paired, oracle):
    tests = _paper_tables.comparisons(curves, paired=paired)
    line = tests.query("dataset == 'heart' and percent == 30 and expert == 'uncertain'").iloc[0]
    there = curves.query("dataset == 'heart' and percent == 30").groupby("strategy")["accuracy"]
    ours, theirs = (there.get_group(name).to_numpy() for name in ("albl", "uncertain"))
    assert line["accuracy"] == pytest.approx(ours.mean())
    assert line["p_value"] == pytest.approx(oracle(ours, theirs).pvalue)


def test_the_published_table_adds_up():
    cells = _paper_tables.PUBLISHED.set_index("rank").to_numpy()
    counts = np.array([[cell.split("/") for cell in line] for line in cells], dtype=int)
    assert (counts[:-1].sum(axis=0) == counts[-1]).all()
    assert (counts[:, :-1].sum(axis=1) == counts[:, -1]).all()
    assert counts[-1, -1].tolist() == [44, 121, 3]


def test_the_command_writes_everything(tmp_path, capsys, monkeypatch):
    X, y = datasets.load("diabetes")
    monkeypatch.setattr(datasets, "load", lambda name: (X[:40], y[:40]))
    assert main(["paper", f"--out={tmp_path}", "--runs=2", "--datasets=diabetes", "--jobs=1"]) == 0

    assert {path.name for path in tmp_path.iterdir()} == {
        *("figure1.png", "figure2.png", "figure3.png", "figure4.png", "experts.png"),
        *("curves.csv", "table1.csv", "report.html", "runs"),
    }
    curves = pd.read_csv(tmp_path / "curves.csv")
    assert (curves["strategy"].nunique(), curves["percent"].max()) == (15, 50)
    by_name = curves[curves["queries"] > 0].groupby("strategy")
    assert list(by_name.get_group("fixed 0:10")["accuracy"]) == list(
        by_name.get_group("uncertain")["accuracy"]
    )
    assert set(by_name.get_group("fixed 8:2")["p_psds"]) == {0.8}
    assert by_name.get_group("albl-pair")["p_random"].notna().all()
    assert by_name.get_group("albl")["iw_accuracy"].notna().all()
    tests = pd.read_csv(tmp_path / "table1.csv")
    assert len(tests) == 28
    assert _paper_tables.tally(tests) in capsys.readouterr().out
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == page.count("src=") == 5
    assert "44/121/3" in page


def test_a_failed_run_gives_no_table(tmp_path, capsys, monkeypatch):
    def broken(*arguments):
        raise RuntimeError("broken")

    monkeypatch.setattr("albl.experiments._replay.Settings.replay", broken)
    (tmp_path / "table1.csv").touch()
    assert main(["paper", f"--out={tmp_path}", "--runs=1", "--datasets=sonar", "--jobs=1"]) == 1
    assert "albl on sonar, seed 0: RuntimeError: broken" in capsys.readouterr().err
    assert not (tmp_path / "table1.csv").exists()


def test_a_fixed_split_keeps_the_test_set_and_draws_the_first_labels():
    data = _paper._scaled("heart")
    runs = [run.settings for run in _paper._runs(data, 3, fixed_split=7)[:3]]
    setups = [split(data, settings.protocol, settings.seed) for settings in runs]
    assert {tuple(setup.test) for setup in setups} == {tuple(split(data, _paper.PROTOCOL, 7).test)}
    assert len({tuple(setup.first) for setup in setups}) == 3
    assert all(sorted(data.codes[setup.first]) == [0, 1] for setup in setups)


def test_features_are_scaled_as_libsvm_does():
    X = _paper._scaled("heart").X
    assert X.min(axis=0) == pytest.approx(-1)
    assert X.max(axis=0) == pytest.approx(1)
