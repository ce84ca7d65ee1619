"""The default models themselves, which are downloaded on the first run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import product

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from albl._embedding import networks
from albl._embedding.pretrained import DEFAULTS, choose
from albl._embedding.setup import Embedding
from albl._embedding.vectors import embed
from albl.cli import main
from embedding_support import needs_models
from labeling_support import ROOT, read_rows, topic, write_rows

pytestmark = needs_models


def test_texts_get_the_vectors_of_sentence_transformers(caplog):
    from sentence_transformers import SentenceTransformer

    texts = ["My card is lost", "word " * 300, "Où est mon colis ?", "a", "word " * 200]
    model = choose(True, ["text"])["text"]
    expected = SentenceTransformer(DEFAULTS["text"], revision=model.revision).encode(texts)
    np.testing.assert_allclose(embed(model, texts), expected, atol=5e-4)
    assert "1 of 5 texts are longer" in caplog.text


def test_a_picture_is_nearest_to_another_view_of_it(tmp_path):
    paths = []
    for name in ("china.jpg", "flower.jpg"):
        whole = Image.fromarray(load_sample_image(name))
        for view in (whole, whole.crop((60, 40, 560, 400)).convert("L")):
            view.save(path := tmp_path / f"{len(paths)}.png")
            paths.append(path)
    Image.new("RGB", (5_000, 1)).save(strip := tmp_path / "strip.png")
    vectors = embed(choose(True, ["image"])["image"], [*paths, strip]).astype(float)
    assert (vectors @ vectors.T - np.eye(5)).argmax(axis=1)[:4].tolist() == [1, 0, 3, 2]


def test_weights_that_a_classifier_lacks_are_not_used(tmp_path):
    import transformers

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    settings = transformers.ViTConfig(num_hidden_layers=1, **sizes)
    transformers.ViTForImageClassification(settings).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(
        json.dumps({"image_processor_type": "ViTImageProcessor"})
    )
    Image.new("RGB", (9, 9), "red").save(path := tmp_path / "a.png")
    model, loadings = choose(tmp_path, ["image"])["image"], []
    for _ in range(2):
        networks.load.cache_clear()
        loadings.append(next(networks.load(model).batches([path])).vectors)
    np.testing.assert_array_equal(*loadings)


@pytest.mark.parametrize("kind", ["text", "image"])
def test_a_model_that_brings_code_is_refused(tmp_path, kind):
    classes = ("AutoConfig", "AutoModel", "AutoImageProcessor")
    settings = {"model_type": "mine", "auto_map": dict.fromkeys(classes, "mine.Mine")}
    settings |= {"image_size": 4} if kind == "image" else {}
    for file in ("config.json", "preprocessor_config.json"):
        (tmp_path / file).write_text(json.dumps(settings))
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ValueError, match=r"^[^\n]*code of its own[^\n]*$"):
        networks.load(choose(tmp_path, [kind])[kind])
    assert not (tmp_path / "ran").exists()


def test_the_tutorial_runs_as_written(tmp_path, monkeypatch, capsys):
    tutorial = (ROOT / "docs" / "embeddings.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "docs" / "examples", "docs/examples")
    animals = {"cat": "flower.jpg", "dog": "china.jpg"}
    for folder, margins in (("photos", [0, 10]), ("more-photos", [40])):
        (tmp_path / folder).mkdir()
        for (name, photo), margin in product(animals.items(), margins):
            Image.fromarray(load_sample_image(photo)[margin:]).save(f"{folder}/{name}{margin}.jpg")
    write_rows("answers.csv", [{"file": f"{name}0.jpg", "label": name} for name in animals])
    for command in re.findall(r"(?m)^albl (.*)$", tutorial):
        if command == "label photos.albl":
            command = "tell photos.albl answers.csv"
        if not command.startswith("label"):
            assert main(shlex.split(command)) == 0
    assert np.mean([r["label"] == topic(r["message"]) for r in read_rows("guessed.csv")]) > 0.8
    assert [row["label"] for row in read_rows("more-photos.csv")] == list(animals)
    capsys.readouterr()
    exec(re.findall(r"(?s)```python\n(.*?)```", tutorial)[0], {})
    assert capsys.readouterr().out.startswith("['billing']")


@pytest.fixture
def saved(tmp_path):
    """Return a function that saves the default model for texts to a folder."""
    from sentence_transformers import SentenceTransformer

    def saved(dtype="float", **options):
        network = getattr(SentenceTransformer(DEFAULTS["text"], device="cpu", **options), dtype)()
        network.save(str(tmp_path / "model"))
        return network.float(), choose(tmp_path / "model", ["text"])["text"]

    return saved


def test_half_precision_runs_in_float32_on_a_cpu(saved):
    import torch

    if torch.accelerator.is_available():
        pytest.skip("a GPU keeps the model's precision")
    network, model = saved("bfloat16")
    [batch] = networks.load(model).batches(["My card is lost"])
    np.testing.assert_allclose(batch.vectors, network.encode(["My card is lost"]), atol=1e-5)


def test_prompts_are_used_but_not_by_what_was_stored_without(saved):
    network, model = saved(prompts={"query": "query: ", "passage": "passage: "})
    stored = {"kind": "text", "name": model.name, "revision": model.revision}
    earlier = Embedding.from_state({"models": [stored], "descriptions": []}).models["text"]
    found = [embed(one, ["lost card"])[0] for one in (model, model.for_queries, earlier)]
    found.append(
        Embedding({"text": model}).describing({"a": "lost card", "b": "x"}).descriptions[0][1]
    )
    texts = ["passage: lost card", "query: lost card", "lost card", "query: lost card"]
    np.testing.assert_allclose(found, network.encode(texts), atol=5e-4)


def test_cached_models_load_without_a_request():
    for model in choose(True, ["text", "image"]).values():
        networks.load(model)
    requests = []

    class Down(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            self.send_error(404)

        do_GET = do_HEAD

    script = (
        "from albl._embedding import networks, pretrained\n"
        "for model in pretrained.choose(True, ['text', 'image']).values(): networks.load(model)"
    )
    with HTTPServer(("127.0.0.1", 0), Down) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        subprocess.run([sys.executable, "-c", script], env=os.environ | address, check=True)
        hub.shutdown()
    assert not [path for path in requests if any(name in path for name in DEFAULTS.values())]
