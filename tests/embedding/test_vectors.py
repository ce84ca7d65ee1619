import hashlib
import importlib.util
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from albl import ActiveLearner
from albl._caches import cache_folder
from albl._embedding import networks
from albl._embedding.pictures import UnreadablePicture
from albl._embedding.pretrained import Pretrained, choose
from albl._embedding.vectors import embed


def default(kind):
    return choose(True, [kind])[kind]


def test_each_distinct_text_is_embedded_once(stand_in):
    vectors = embed(default("text"), ["dog", "soup", "", "dog"])
    later = embed(default("text"), ["soup", "saw"])
    assert stand_in.embedded == ["dog", "soup", "saw"]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 0, 1], atol=1e-3)
    np.testing.assert_array_equal(vectors[0], vectors[3])
    np.testing.assert_array_equal(vectors[1], later[0])


def test_only_empty_texts(stand_in):
    np.testing.assert_array_equal(embed(default("text"), ["", ""]), np.zeros((2, 48)))


def test_images_are_told_apart_by_content(stand_in, tmp_path):
    first, copy = tmp_path / "a.png", tmp_path / "b.png"
    Image.new("RGB", (8, 8), "red").save(first)
    shutil.copy(first, copy)
    red = embed(default("image"), [first, copy])
    assert len(stand_in.embedded) == 1
    Image.new("RGB", (8, 8), "blue").save(first)
    assert embed(default("image"), [first])[0] @ red[0] < 0.1
    with pytest.raises(UnreadablePicture, match=r"gone\.png.*no such file"):
        embed(default("image"), [tmp_path / "gone.png"])


def test_an_interrupted_run_resumes(stand_in):
    texts = [f"text {number}" for number in range(10)]
    stand_in.interrupt_after = 6
    with pytest.raises(KeyboardInterrupt):
        embed(default("text"), texts)
    stand_in.interrupt_after = None
    resumed = embed(default("text"), texts)
    assert stand_in.embedded == texts
    shutil.rmtree(cache_folder())
    np.testing.assert_array_equal(resumed, embed(default("text"), texts))


def test_long_texts_are_counted_even_from_the_cache(stand_in, caplog):
    for _ in range(2):
        embed(default("text"), ["short", "long " * 40, "long " * 40])
    assert caplog.text.count("2 of 3 texts are longer") == 2


def test_a_cache_that_cannot_be_written_costs_a_note(stand_in, caplog):
    cache_folder().write_text("a file is in the way")
    assert embed(default("text"), ["dog"]).any()
    assert caplog.text.count("ALBL_CACHE") == 1


def test_another_revision_is_refused_and_shares_no_vectors(stand_in):
    model = default("text")
    embed(model, ["dog"])
    (stand_in.folder / "text" / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(ValueError, match=f"embedded by revision {model.revision[:12]}"):
        embed(model, ["dog"])
    embed(default("text"), ["dog"])
    assert stand_in.embedded == ["dog", "dog"]


def test_a_named_model_serves_its_own_kind(stand_in, tmp_path):
    mine = shutil.copytree(stand_in.folder / "image", tmp_path / "mine")
    models = choose(mine, ["text", "image"])
    assert (models["image"].name, models["text"]) == (str(mine), default("text"))
    with pytest.raises(ValueError, match="model for images, but the rows hold none"):
        choose(mine, ["text"])


@pytest.mark.parametrize(
    ("given", "message"),
    [("./nowhere", "there is no folder"), (".", "holds no model"), (3, "must be True")],
)
def test_what_is_no_model(stand_in, given, message):
    with pytest.raises(ValueError, match=message):
        choose(given, ["text"])


def test_without_the_extra_one_line_says_what_to_do(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r'^[^\n]*pip install "\.\[embed\]"$'):
        choose(True, ["text"])


def test_importing_loads_no_pytorch():
    code = "import sys, albl.cli, albl._embedding.vectors; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_all_of_a_folder_counts_and_an_earlier_revision_still_opens(stand_in):
    folder = stand_in.folder / "text"
    earlier = hashlib.sha256(hashlib.sha256((folder / "config.json").read_bytes()).digest())
    stored, revisions = Pretrained("text", str(folder), earlier.hexdigest()[:40]), set()
    (folder / "encoder").mkdir()
    for weights in ("one", "other"):
        (folder / "encoder" / "weights.pt").write_text(weights)
        revisions.add(default("text").revision)
        embed(stored, ["dog"])
    assert (len(revisions), stand_in.embedded) == (2, ["dog", "dog"])


def test_a_search_and_the_rows_have_their_own_prompts(stand_in, monkeypatch):
    prompts, used = {"prompts": {"query": "q: ", "document": "d: "}}, []
    (stand_in.folder / "text" / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    monkeypatch.setattr(networks, "load", lambda model: used.append(model.prompt) or stand_in)
    ActiveLearner(["a dog", "some soup"], embed=True).search("a dog")
    assert used == ["d: ", "q: "]
