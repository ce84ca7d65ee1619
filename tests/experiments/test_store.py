import importlib
import json
import shutil
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
from sklearn.svm import SVC

from albl import ALBL, CoreSet, FixedComb, Quire, Uncertain
from albl.experiments import Protocol, Split, load, queries, run, summary
from albl.experiments._keys import fingerprint

FIXTURE = Path(__file__).parents[1] / "fixtures" / "experiment-v1"


def stored(store, data, strategy="albl", **options):
    options = {"protocol": Protocol(budget=3), "seeds": 1} | options
    return run({"set": data}, {"it": strategy}, store=store, n_jobs=1, **options)


def test_a_stored_run_is_not_repeated(blobs, tmp_path):
    first = stored(tmp_path, blobs)
    both = stored(tmp_path, blobs, seeds=2)
    pd.testing.assert_frame_equal(both[both["seed"] == 0], first, check_exact=True)  # Times too.
    pd.testing.assert_frame_equal(load(tmp_path).drop(columns="key"), both, check_exact=True)


def test_every_change_makes_a_new_run(blobs, tmp_path):
    X, y = blobs
    moved, relabelled = X.copy(), y.copy()
    moved[-1, -1] += 1e-9
    relabelled[-1] ^= 1
    pair = [Uncertain(), Quire()]
    changes = [
        {},
        {"data": (moved, y)},
        {"data": (X, relabelled)},
        {"strategy": "quire"},
        {"strategy": ALBL(pair)},
        {"strategy": ALBL(pair, reward="cem")},
        {"strategy": FixedComb(pair, weights=[0.2, 0.8])},
        {"strategy": FixedComb(pair, weights=[0.8, 0.2])},
        {"strategy": CoreSet()},
        {"strategy": CoreSet(features=lambda model, X: X)},
        {"strategy": CoreSet(features=lambda model, X: X[:, :1])},
        {"estimator": SVC(C=1)},
        {"estimator": SVC(C=2)},
        {"protocol": Protocol(budget=3, label_noise=0.1)},
        {"protocol": Protocol(budget=3, split=Split(range(60), range(60, 80)))},
        {"protocol": Protocol(budget=3, split=Split(range(60), range(61, 80)))},
        {"protocol": Protocol(budget=3, batch_size=[1, 2])},
        {"protocol": Protocol(budget=3, costs=[1] * 80)},
        {"protocol": Protocol(budget=3, costs=[1] * 79 + [2])},
        {"protocol": Protocol(budget=3, oracle=lambda rows, truth, rng: truth)},
        {"protocol": Protocol(budget=3, oracle=lambda rows, truth, rng: 1 - truth)},
        {"scoring_estimator": SVC()},
        {"metrics": {"mine": lambda model, X, y: 1}},
        {"metrics": {"mine": lambda model, X, y: 2}},
        {"seeds": [1]},
        {"backend": "numpy"},
    ]
    for count, change in enumerate(changes, start=1):
        for _ in range(2):
            stored(tmp_path, **{"data": blobs, "strategy": "random"} | change)
            assert len(list(tmp_path.iterdir())) == count


@pytest.mark.parametrize("edit", ["= 11", "* 22", "+ 33", "- 44"])
def test_editing_a_strategy_changes_its_key(tmp_path, monkeypatch, edit):
    sources = {
        "own_helpers": "def score(x): return x - 44",
        "own_strategy": "import own_helpers\n__version__ = '1'\nLIMIT = 11\n"
        "def scale(x): return x * 22\n"
        "class Mine:\n def advise(self, x): return own_helpers.score(scale(LIMIT + 33))",
    }
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def key(replacement):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source.replace(edit, replacement))
        importlib.invalidate_caches()
        try:
            return fingerprint(importlib.import_module("own_strategy").Mine())
        finally:
            for name in sources:
                del sys.modules[name]

    assert key(edit) == key(edit) != key(edit + "5")


@pytest.mark.parametrize(
    "source",
    [
        "import own_lab.scores\ndef pick(): return own_lab.scores.best()",
        "def pick():\n from own_lab.scores import best\n return best()",
    ],
)
def test_keys_follow_imports_to_the_values_that_are_used(tmp_path, monkeypatch, source):
    (tmp_path / "own_lab").mkdir()
    (tmp_path / "own_lab/scores.py").write_text("STEP = 1\ndef best(): return STEP")
    (tmp_path / "own_lab/picks.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        pick = importlib.import_module("own_lab.picks").pick
        before = fingerprint(pick)
        assert fingerprint(pick) == before
        sys.modules["own_lab.scores"].STEP = -1
        assert fingerprint(pick) != before
    finally:
        for name in ("own_lab", "own_lab.scores", "own_lab.picks"):
            del sys.modules[name]


def test_another_scikit_learn_makes_a_new_run(blobs, tmp_path, monkeypatch):
    stored(tmp_path, blobs, "random")
    monkeypatch.setattr("sklearn.__version__", "99")
    stored(tmp_path, blobs, "random")
    assert len(list(tmp_path.iterdir())) == 2


def test_keys_see_values_and_not_their_identity_or_place():
    def scaled(factor):
        return lambda x: factor * x

    up, down = (lambda x: x + 1), (lambda x: x - 1)
    assert fingerprint(up) != fingerprint(down)
    assert fingerprint(scaled(2)) == fingerprint(scaled(2)) != fingerprint(scaled(3))
    assert fingerprint(["ab", "ab"]) == fingerprint(["ab", "".join("ab")])
    assert fingerprint({1, 9}) == fingerprint({9, 1})
    assert fingerprint([1, threading.Lock()]) == fingerprint([1, threading.Lock()])


def test_a_damaged_run_is_done_again(blobs, tmp_path):
    first = stored(tmp_path, blobs)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path)
    assert stored(tmp_path, blobs)["accuracy"].equals(first["accuracy"])
    assert len(load(tmp_path)) == len(first)


def test_a_failed_write_leaves_no_file(blobs, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        stored(tmp_path, blobs)
    assert not list(tmp_path.iterdir())


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(ValueError, match=r"format 2.*upgrade"):
        load(tmp_path)


def test_format_1_still_opens():
    curves = load(FIXTURE)
    assert list(summary(curves)["strategy"]) == ["albl", "random"]
    assert list(54 * curves["accuracy"]) == pytest.approx([41, 29, 23, 30, 41, 26, 43, 39])
    assert curves["p_quire"].count() == 3


def test_runs_of_the_first_release_stand_beside_new_ones(blobs, tmp_path, caplog):
    assert queries(FIXTURE).empty
    store = shutil.copytree(FIXTURE, tmp_path / "store")
    stored(store, blobs, estimator={"mine": SVC()})
    runs = load(store)[["dataset", "estimator"]].drop_duplicates()
    assert runs.to_numpy().tolist() == [["heart", "default"], ["set", "mine"]]
    assert list(queries(store)["queries"]) == [1, 2, 3]
    assert "2 runs in" in caplog.text


def test_runs_of_the_second_release_open_whole_under_their_keys():
    store = FIXTURE.with_name("experiment-v1-0.2.0")
    curves, log = load(store), queries(store)
    for path in store.iterdir():
        record = json.loads(path.read_text())
        curve, asked = curves[curves["key"] == path.stem], log[log["key"] == path.stem]
        assert set(curve["label_noise"]) == {record["protocol"]["label_noise"]}
        for name in ("cost", "mae"):  # The user's own metrics, whose names are now taken.
            assert curve[f"own_{name}"].tolist() == record["curve"].pop(name)
        assert curve[list(record["curve"])].to_dict("list") == record["curve"]
        assert asked[list(record["asked"])].to_dict("list") == record["asked"]
    assert list(54 * summary(curves)["mean"]) == pytest.approx([19.5, 28])


def test_runs_of_tags_numbers_and_sources_open_whole():
    store = FIXTURE.with_name("experiment-v1-0.3.0")
    curves, log = load(store), queries(store)
    assert set(curves["strategy"]) == {"auto", "auto + rules"}
    for path in store.iterdir():
        record = json.loads(path.read_text())
        curve, asked = curves[curves["key"] == path.stem], log[log["key"] == path.stem]
        assert set(curve["dataset"]) == {record["task"]}  # Each set is called like its task.
        for name, values in record["curve"].items():
            assert curve[name].dropna().tolist() == [one for one in values if one is not None]
        labels = [sorted(one) if record["task"] == "tags" else one for one in asked["label"]]
        assert labels == record["asked"]["label"]
