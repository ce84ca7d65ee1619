import copy
import gzip
import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

from albl import ActiveLearner
from albl._embedding.cache import cache_folder
from embedding_support import pictures, topic_texts

TEXTS, TOPICS = topic_texts(300)
FRAME = pd.DataFrame({"text": TEXTS})
NEW_TEXTS, NEW_TOPICS = topic_texts(40, seed=1)
NEW = pd.DataFrame({"text": NEW_TEXTS})


def taught(X, y, count, **arguments):
    learner = ActiveLearner(X, random_state=0, **arguments)
    learner.tell(range(count), y[:count])
    return learner


def accuracy(learner, y):
    return np.mean(learner.predict() == y)


def test_embedded_text_needs_fewer_labels(stand_in):
    assert accuracy(taught(FRAME, TOPICS, 10, embed=True), TOPICS) > 0.9
    assert accuracy(taught(FRAME, TOPICS, 10), TOPICS) < 0.75


def test_a_row_gets_the_same_result_in_the_pool_and_outside_it(stand_in):
    learner = taught(FRAME, TOPICS, 10, embed=True)
    np.testing.assert_allclose(learner.margins(FRAME[::-7]), learner.margins()[::-7], atol=1e-4)


def test_nothing_is_embedded_twice(stand_in, tmp_path):
    learner = taught(FRAME, TOPICS, 10, embed=True)
    learner.add(NEW)
    learner.model.predict(NEW)
    learner.save(tmp_path / "saved")
    loaded = ActiveLearner.load(tmp_path / "saved", pd.concat([FRAME, NEW]))
    copies = [loaded, copy.deepcopy(learner), pickle.loads(pickle.dumps(learner))]
    rows = learner.ask(3).tolist()
    assert [one.ask(3).tolist() for one in copies] == [rows] * 3
    assert sorted(stand_in.embedded) == sorted({*TEXTS, *NEW_TEXTS})


def test_load_refuses_another_revision(stand_in, tmp_path):
    taught(FRAME, TOPICS, 10, embed=True).save(tmp_path / "saved")
    (stand_in.folder / "text" / "config.json").write_text('{"changed": 1}')
    with pytest.raises(ValueError, match="were embedded by revision"):
        ActiveLearner.load(tmp_path / "saved", FRAME)


def test_the_model_takes_raw_text_and_leaves_nothing_on_disk(stand_in):
    learner = taught(FRAME, TOPICS, 10, embed=True)
    model, expected = pickle.loads(pickle.dumps(learner.model)), learner.predict(NEW)
    shutil.rmtree(cache_folder())
    np.testing.assert_array_equal(model.predict(NEW), expected)
    assert np.mean(expected == NEW_TOPICS) > 0.9
    assert not cache_folder().exists()


def test_paths_are_images_and_gaps_are_allowed(stand_in, tmp_path):
    paths, y = pictures(tmp_path, 60)
    X = pd.DataFrame({"photo": [*paths, None], "note": [*TEXTS[:59], None, ""]})
    learner = taught(X, y, 20, embed=True)
    assert np.mean(learner.predict()[:60] == y) > 0.9
    as_strings = X[:6].assign(photo=list(map(str, paths[:6])))
    np.testing.assert_array_equal(learner.predict(as_strings), y[:6])


def test_an_unreadable_image_is_named(stand_in, tmp_path):
    paths, _ = pictures(tmp_path, 3)
    paths[1].write_text("no picture")
    with pytest.raises(ValueError, match=r"1\.png.*no JPEG"):
        ActiveLearner(pd.DataFrame({"photo": paths}), embed=True)


def test_a_few_short_texts_are_embedded_all_the_same(stand_in):
    X = pd.DataFrame({"word": ["dog", "soup", "cat", "rice"] * 3})
    assert taught(X, ["a", "b"], 2, embed=True).predict()[2:4].tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.eye(3), "embed needs"),
        (pd.DataFrame({"size": [1, 2, 3]}), "nothing to embed"),
        (pd.DataFrame({"file": [f"my photo of a {t}.JPG" for t in TEXTS]}), "'file'.*pathlib.Path"),
    ],
)
def test_nothing_to_embed(stand_in, X, message):
    with pytest.raises(ValueError, match=message):
        ActiveLearner(X, embed=True)


@pytest.mark.parametrize("width", [2, 8, 1_100])
def test_vectors_in_cells_need_no_model(width, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(120) % 3
    vectors = 1_000 + 10 * rng.normal(size=(3, width))[y] + rng.normal(size=(120, width))
    X = pd.DataFrame({"embedding": [*vectors[:-1], None]})
    learner = taught(X, y, 6)
    assert accuracy(learner, y) > 0.95
    learner.save(tmp_path / "saved")
    as_lists = pd.DataFrame({"embedding": [*vectors[:-1].tolist(), None]})
    assert ActiveLearner.load(tmp_path / "saved", as_lists).labels == learner.labels
    vectors[50, width // 2] += 1
    with pytest.raises(ValueError, match="not the pool"):
        ActiveLearner.load(tmp_path / "saved", pd.DataFrame({"embedding": [*vectors[:-1], None]}))
    with pytest.raises(ValueError, match=f"row 0: the vector has 3 numbers, not {width}"):
        learner.predict(pd.DataFrame({"embedding": [[1, 2, 3]]}))


def test_vectors_that_the_first_release_read_as_text_still_load(tmp_path):
    X = pd.DataFrame({"embedding": [[0.5, 1.0], [2.0, 3.0], [4.0, 5.0]]})
    taught(X, ["a", "b"], 2).save(path := tmp_path / "saved")
    saved = json.loads(gzip.decompress(path.read_bytes()))
    saved["pool"]["fingerprint"] = (
        "cbc4fc91cce0d76eab71ac49c02d64f134a035a2e7423d5cc97894e747e50d5c"
    )
    path.write_bytes(gzip.compress(json.dumps(saved).encode()))
    assert ActiveLearner.load(path, X).labels == {0: "a", 1: "b"}
