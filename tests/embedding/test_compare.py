import numpy as np
import pandas as pd
import pytest

from albl.cli import main
from embedding_support import pictures, topic_texts


def compared(data, *flags):
    out = data.parent / "out"
    quick = ["--strategies", "uncertain", "--runs", "1", "--budget", "6", "--jobs", "1"]
    assert main(["compare", str(data), "--out", str(out), *quick, *flags]) == 0
    return pd.read_csv(out / "curves.csv")["accuracy"].iloc[-1]


@pytest.mark.parametrize("model", ["default", "sklearn.naive_bayes:BernoulliNB"])
def test_texts(stand_in, tmp_path, capsys, model):
    texts, topics = topic_texts(300)
    pd.DataFrame({"text": texts, "label": topics}).to_csv(data := tmp_path / "a.csv", index=False)
    by_words = compared(data, "--estimator", model)
    assert compared(data, "--estimator", model, "--embed") > max(0.85, by_words + 0.1)
    assert len(stand_in.embedded) == len(set(texts)) + 3
    assert "300 rows, 2 columns" not in capsys.readouterr().err


def test_images(stand_in, tmp_path, capsys):
    paths, y = pictures(tmp_path, 60)
    paths[7].write_text("no picture")
    table = pd.DataFrame({"photo": [path.name for path in paths], "label": y})
    table.to_csv(data := tmp_path / "a.csv", index=False)
    assert compared(data, "--image", "photo") > 0.9
    notes = capsys.readouterr().err
    assert "7.png': it is no JPEG" in notes
    assert "59 rows" in notes


def test_vectors_in_parquet(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(120) % 3
    vectors = rng.normal(size=(3, 40))[y] + rng.normal(size=(120, 40))
    pd.DataFrame({"v": list(vectors), "label": y}).to_parquet(data := tmp_path / "a.parquet")
    assert compared(data) > 0.9


def test_nothing_to_embed(stand_in, capsys):
    assert main(["compare", "heart", "--embed"]) == 2
    assert "--embed needs a table" in capsys.readouterr().err
