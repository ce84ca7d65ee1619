import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from albl.labeling.feature_cache import FeatureCache
from albl.labeling.project import Project
from albl.tables.features import TableFeatures
from labeling_support import TICKETS, execute


@pytest.fixture
def export(albl, project, monkeypatch):
    """Return a function that gives the export, and whether features were made for it."""
    monkeypatch.setattr("albl.labeling.model._WORTH_CACHING", -1)
    albl.label(15)
    fit, fits = TableFeatures.fit_transform, []
    monkeypatch.setattr(TableFeatures, "fit_transform", lambda *args: fits.append(1) or fit(*args))

    def export():
        fits.clear()
        assert "note" not in albl("export p.albl -o all.csv")
        return Path("all.csv").read_text(), bool(fits)

    return export


def cache_file():
    [path] = Path(os.environ["ALBL_CACHE"], "features").iterdir()
    return path


def test_cached_features_give_the_same_results(albl, export):
    cached, was_fitted = export()
    albl("predict p.albl data.csv -o cached.csv")
    assert not was_fitted
    cache_file().unlink()
    albl("predict p.albl data.csv -o fresh.csv")
    cache_file().unlink()
    assert export() == (cached, True)
    assert Path("cached.csv").read_text() == Path("fresh.csv").read_text()


@pytest.mark.parametrize("at", [0, 65, 5000, -100])
def test_a_damaged_file_is_made_again(export, at):
    result, data = export()[0], bytearray(cache_file().read_bytes())
    cache_file().write_bytes(data[:at])
    assert export() == (result, True)
    data[at] ^= 1
    cache_file().write_bytes(data)
    assert (export(), export()) == ((result, True), (result, False))


def test_other_rows_or_other_code_make_it_stale(albl, project, export, monkeypatch):
    for change in (
        lambda: albl(f"add p.albl {TICKETS}"),
        lambda: execute(project, "UPDATE rows SET cells = replace(cells, 'kettle', 'teapot')"),
        lambda: monkeypatch.setattr("albl.labeling.feature_cache._CODE", "later"),
    ):
        change()
        assert (export()[1], export()[1]) == (True, False)


def test_a_file_of_another_account_is_not_loaded(project, monkeypatch, tmp_path):
    cache, arrays = FeatureCache(Project(project), 80), [np.arange(300_001), np.ones((9, 50_000))]
    cache.save(arrays)
    np.testing.assert_equal(cache.load(), arrays)
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_: tmp_path / "another")
    monkeypatch.setattr("joblib.load", pytest.fail)
    assert cache.load() is None


def test_a_cache_that_cannot_be_written_costs_only_time(export, monkeypatch):
    result = export()[0]
    monkeypatch.setenv("ALBL_CACHE", "data.csv")
    assert export() == (result, True)


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("--help", "numpy"),
        ("rename p.albl billing fees", "sklearn"),
        ("tell p.albl a.csv", "sklearn"),
    ],
)
def test_commands_import_only_what_they_need(project, command, unneeded):
    Path("a.csv").write_text("id,label\n0001,billing\n")
    arguments = [sys.executable, "-X", "importtime", "-m", "albl", *command.split()]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert " argparse\n" in imports
    assert f" {unneeded}\n" not in imports
