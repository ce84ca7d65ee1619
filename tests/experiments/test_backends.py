import json
import re
from pathlib import Path

import numpy as np
import pytest

from albl import experiments
from albl.cli import main

COMMAND = "compare a.npz --backend native,numpy --strategies auto,uncertain --runs 2 --budget 8"


@pytest.fixture(autouse=True)
def arrays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    codes = np.arange(120) % 3
    X = np.random.default_rng(0).normal(size=(120, 6)) + codes[:, None]
    np.savez_compressed("a.npz", X=X.astype(np.float16), y=np.array(["a", "b", "c"])[codes])


def openings(capsys):
    """Run the comparison, and return the first paragraph of its output and of its report."""
    assert main([*COMMAND.split(), "--jobs", "1"]) == 0
    printed = " ".join(capsys.readouterr().out.partition("\n\n")[0].split())
    return printed, re.search("<p[^>]*>(.*?)</p>", Path("albl-compare/report.html").read_text())[1]


def test_the_output_and_the_report_open_with_speed_and_agreement(capsys):
    printed, reported = openings(capsys)
    curves = experiments.load("albl-compare/runs")
    seconds = curves.groupby(["backend", "key"])["seconds"].last().groupby("backend").sum()
    assert printed == reported
    assert printed.startswith(
        f"The native backend was {seconds['numpy'] / seconds['native']:.1f} times as fast as numpy"
    )
    assert printed.endswith("Both asked for the same rows, in all 4 runs.")

    path = next(Path("albl-compare/runs").iterdir())
    run = json.loads(path.read_text())
    run["asked"]["row"].reverse()
    path.write_text(json.dumps(run))
    assert all("different rows in 1 of 4 runs" in text for text in openings(capsys))


def test_other_arrays_are_refused_by_name(capsys):
    np.savez("b.npz", features=np.eye(3))
    Path("c.npz").write_text("no archive")
    assert main(["compare", "b.npz"]) == main(["compare", "c.npz"]) == 2
    assert re.search("(?s)X and y.*it has 'features'.*c.npz is no .npz", capsys.readouterr().err)


def test_the_readmes_benchmark_runs_on_a_smaller_pool(capsys):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    (command,) = re.findall("(?m)^albl (compare synthetic:.*)", readme)
    assert main([*re.sub(r":\d+x", ":500x", command).split(), "--budget=5", "--jobs=1"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert printed.startswith("The native backend was")
    assert "Both asked for the same rows" in printed
