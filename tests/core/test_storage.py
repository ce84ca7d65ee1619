import copy
import gzip
import io
import json
import os
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import stored_models
from albl import ALBL, PSDS, ActiveLearner, Classifier, FixedComb, Quire, datasets
from support import LastRow, blobs, one_per_class, run

FIXTURES = Path(__file__).parents[1] / "fixtures"
PICKLES = FIXTURES / "pickles-0.1.0"
X, y = blobs(40)


def fixture_pools():
    """The pool of each saved learner. The three forms have fingerprints of their own."""
    heart, _ = datasets.load("heart")
    table = pd.DataFrame({"age": heart[:, 0], "sex": np.where(heart[:, 1], "m", None)})
    return {"auto": table, "albl": heart, "psds": sparse.csr_array(heart), "fixedcomb": heart}


@pytest.fixture
def saved(tmp_path):
    ActiveLearner(X, one_per_class(y)).save(tmp_path / "learner")
    return tmp_path / "learner"


@pytest.mark.parametrize(("name", "pool"), fixture_pools().items(), ids=list(fixture_pools()))
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_saved_learner_opens_whole(version, name, pool):
    folder = FIXTURES / f"learner-v{version}"
    learner = ActiveLearner.load(folder / f"{name}.gz", pool)
    check_whole(learner, json.loads((folder / f"{name}.json").read_text()))


def unpickled(name):
    expected = json.loads((PICKLES / "expected.json").read_text())[name]
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return pickle.loads(gzip.decompress((PICKLES / f"{name}.pickle.gz").read_bytes())), expected


@pytest.mark.parametrize("name", ["auto", "albl", "fixedcomb", "psds"])
def test_a_learner_that_the_first_release_pickled_opens_whole(name):
    check_whole(*unpickled(f"learner-{name}"))


@pytest.mark.parametrize("name", ["numeric", "mixed"])
def test_a_model_that_the_first_release_pickled_predicts_the_same(name):
    model, expected = unpickled(f"model-{name}")
    rows = pd.read_csv(PICKLES / "mixed.csv") if name == "mixed" else datasets.load("heart")[0]
    assert model.predict(rows).tolist() == expected["predictions"]
    assert model.decision_function(rows)[:20] == pytest.approx(expected["values"], abs=1e-5)


def stored(folder, name):
    """Return what was pickled then, with what was recorded of it."""
    expected = json.loads(gzip.decompress((FIXTURES / folder / "expected.json.gz").read_bytes()))
    data = gzip.decompress((FIXTURES / folder / f"{name}.pickle.gz").read_bytes())
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return pickle.loads(data), expected[name]


def check_answers(model, name, expected):
    answers = stored_models.answers_of(model, name)
    assert answers.keys() == expected.keys()
    assert answers.pop("predict") == expected["predict"]
    for method, values in answers.items():
        np.testing.assert_allclose(values, expected[method], atol=1e-5)


def pickled(kind):
    folders = "pickles-0.2.0", "pickles-format-3"
    paths = [path for one in folders for path in sorted((FIXTURES / one).glob(f"{kind}-*"))]
    names = [(path.parent.name, path.name.removeprefix(f"{kind}-").split(".")[0]) for path in paths]
    return pytest.mark.parametrize(("folder", "name"), names)


@pickled("model")
def test_a_model_that_a_later_release_pickled_predicts_the_same(folder, name, stand_in):
    model, expected = stored(folder, f"model-{name}")
    check_answers(model, name, expected)
    check_answers(pickle.loads(pickle.dumps(model)), name, expected)


@pickled("learner")
def test_a_learner_that_a_later_release_pickled_opens_whole(folder, name, stand_in):
    learner, expected = stored(folder, f"learner-{name}")
    assert stored_models.state_of(learner) == expected
    assert len(run(learner, stored_models.CASES[name][0]()[1], 3)) == 3


@pytest.mark.parametrize("name", ["dirty", "text", "vectors", "described"])
def test_the_default_model_is_pickled_as_plain_arrays(name, stand_in):
    model = stored_models.learner_of(name).model
    named = {module for module, _ in globals_of(model[-1]) if not module.startswith("numpy")}
    assert named == {"albl._models.default.classifier"}
    check_answers(pickle.loads(pickle.dumps(model)), name, stored_models.answers_of(model, name))


def globals_of(value):
    """Return the modules and names that a pickle of the value needs."""
    found = set()

    class Recording(pickle.Unpickler):
        def find_class(self, module, name):
            found.add((module, name))
            return super().find_class(module, name)

    Recording(io.BytesIO(pickle.dumps(value))).load()
    return found


def test_a_model_of_a_newer_format_is_refused_by_name():
    state = Classifier().fit(X, y).__getstate__()
    with pytest.raises(ValueError, match="format version 4"):
        Classifier().__setstate__({**state, "format": 4})


def test_the_default_model_cannot_be_swapped_on_loading(saved):
    with pytest.raises(ValueError, match="saved with the estimator None, and not with svm"):
        ActiveLearner.load(saved, X, estimator="svm")


def check_whole(learner, expected):
    assert [list(item) for item in learner.labels.items()] == expected["labels"]
    assert learner.pending.tolist() == expected["pending"]
    assert learner.skipped.tolist() == expected["skipped"]
    assert [learner.accuracy().estimate, learner.accuracy().n] == expected["accuracy"]
    shares = [one.share for one in learner.accuracy().by_class]
    assert sum(one.estimate for one in shares) == pytest.approx(1, abs=0.02)
    assert all(one.low < one.estimate < one.high for one in shares)
    assert learner.history.to_csv(float_format="%.9g").splitlines() == expected["history"]

    _, labels = datasets.load("heart")
    learner.tell(learner.pending, labels[learner.pending])
    assert len(run(learner, labels, 3)) == 3


def test_another_pool_is_refused(saved):
    changed = X.copy()
    changed[30, 1] += 1e-9
    for other in (changed, X[::-1], X[:39], X[:, :3]):
        with pytest.raises(ValueError, match="not the pool"):
            ActiveLearner.load(saved, other)
    assert len(ActiveLearner.load(saved, pd.DataFrame(X)).labels) == 2


def test_built_in_settings_are_saved(tmp_path):
    strategy = FixedComb([Quire(0.1), PSDS(20)], weights=[2, 1])
    learner = ActiveLearner(X, one_per_class(y), strategy=strategy, classes=[0, 1])
    learner.save(tmp_path / "learner")
    loaded = ActiveLearner.load(tmp_path / "learner", X)
    assert run(loaded, y, 10) == run(learner, y, 10)
    with pytest.raises(ValueError, match="not among the classes"):
        loaded.tell(0, 2)


def test_what_is_the_users_own_is_passed_again(tmp_path):
    own, path = {"strategy": ALBL([LastRow()]), "estimator": SVC(C=9)}, tmp_path / "learner"
    learner = ActiveLearner(X, one_per_class(y), **own)
    learner.save(path)
    for passed, cause in [
        ({"strategy": own["strategy"]}, "estimator SVC, and not with None; pass it again"),
        ({"estimator": own["estimator"]}, "strategy LastRow; pass the same"),
        ({**own, "estimator": LogisticRegression()}, "SVC, and not with LogisticRegression"),
        ({**own, "strategy": ALBL([LastRow()], reward="cem")}, "not comb"),
        ({**own, "strategy": "albl"}, r"albl\(LastRow, random\), not albl\(random"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ActiveLearner.load(path, X, **passed)
    assert run(ActiveLearner.load(path, X, **own), y, 5) == run(learner, y, 5)


def test_a_newer_format_is_refused_by_name(saved):
    document = json.loads(gzip.decompress(saved.read_bytes()))
    saved.write_bytes(gzip.compress(json.dumps({**document, "version": 4}).encode()))
    with pytest.raises(ValueError, match="format version 4"):
        ActiveLearner.load(saved, X)


def test_a_damaged_or_foreign_file_is_refused(saved):
    whole = saved.read_bytes()
    flipped = whole[:60] + bytes([whole[60] ^ 1]) + whole[61:]
    for data in (b"", whole[:-9], flipped, b"a,b\n1,2\n", gzip.compress(b"[1]")):
        saved.write_bytes(data)
        with pytest.raises(ValueError, match="not a saved learner"):
            ActiveLearner.load(saved, X)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*learner"):
        ActiveLearner(X).save(saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_a_table_whose_numbers_became_categories_is_another_pool(tmp_path):
    table = pd.DataFrame({"code": y + 1, "size": np.r_[np.nan, X[1:, 0]]})
    ActiveLearner(table).save(tmp_path / "learner")
    with pytest.raises(ValueError, match="kinds of the columns"):
        ActiveLearner.load(tmp_path / "learner", table.astype({"code": "category"}))


def test_saving_again_keeps_the_files_permissions(saved):
    saved.chmod(0o600)
    before = saved.stat().st_mode
    ActiveLearner(X).save(saved)
    assert saved.stat().st_mode == before


def test_a_deep_copy_shares_only_the_pool():
    learner = ActiveLearner(X, one_per_class(y))
    twin = copy.deepcopy(learner)
    assert twin._state.engine.pool.given is X
    assert run(twin, y, 5) == run(learner, y, 5)
