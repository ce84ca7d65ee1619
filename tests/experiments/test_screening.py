import numpy as np
import pandas as pd
import pytest

from albl import experiments
from albl.cli import main


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sought = np.arange(200) % 10 == 0
    sizes = np.random.default_rng(0).random(200) + 10 * sought
    pd.DataFrame({"size": sizes, "label": np.where(sought, "Fraud", "fine")}).to_csv(
        "t.csv", index=False
    )


def test_a_search_that_cannot_miss(table, capsys):
    assert main(["compare", "t.csv", "--find", "fraud", "--runs", "2", "--jobs", "1"]) == 0
    runs = pd.read_csv("albl-compare/find.csv")
    # The first two rows, and then 18 more finds.
    assert runs["read_at_recall"].tolist() == [20 / 200] * 2
    assert runs["recall_at_stop"].tolist() == [1, 1]
    assert runs["read_at_stop"].between(0.85, 0.95).all()
    assert "Share read at 95% recall               10.0%" in capsys.readouterr().out


def test_searches_are_stored_and_resumed(table, capsys):
    command = ["compare", "t.csv", "--find", "fraud", "--jobs", "1", "--runs"]
    assert main([*command, "1"]) == main([*command, "2"]) == 0
    assert "1 of 2 runs found" in capsys.readouterr().err
    assert experiments.load("albl-compare/runs").groupby("seed")["found"].max().tolist() == [20, 20]
    assert main([*command, "2", "--recall", "0.5"]) == 0
    assert "runs found" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--find theft", "no class 'theft'"),
        ("--find fraud --budget 50", "--budget does not apply"),
        ("--find fraud --first-labels 21", "at most 20"),
        ("--find fraud --runs 0", "--runs must be at least 1"),
        ("--recall 0.9", "goes with --find"),
    ],
)
def test_refusals(table, capsys, flags, message):
    assert main(["compare", "t.csv", *flags.split()]) == 2
    assert message in capsys.readouterr().err
