import io
import json
import pickle
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from albl import open_project
from albl._caches import cache_folder
from albl._embedding import networks
from albl.labeling.lookahead import Lookahead
from albl.labeling.project import Project
from albl.labeling.web import create_app
from embedding_support import pictures, topic_texts
from labeling_support import Tab, read_rows

COLOURS = ["red", "green", "blue"]


def colour(name):
    return COLOURS[int(Path(name).stem) % 3]


def answer(albl, count, label_of):
    albl(f"ask p.albl -n {count} -o batch.csv")
    batch = pd.read_csv("batch.csv")
    batch.assign(label=batch.apply(label_of, axis=1)).to_csv("batch.csv", index=False)
    albl("tell p.albl batch.csv --new-classes")


def labels_in(path):
    return np.array([row["label"] for row in read_rows(path)])


def write_texts(name, count, seed=0):
    texts, topics = topic_texts(count, seed)
    pd.DataFrame({"id": np.arange(count) + 1_000 * seed, "text": texts}).to_csv(name, index=False)
    return topics


@pytest.fixture
def photos(albl, stand_in):
    pictures(Path("photos/in"), 30)
    albl("init photos p.albl --classes red,green,blue")
    answer(albl, 6, lambda row: colour(row["file"]))


def test_init_suggests_embedding_text(albl, stand_in):
    assert "--embed" in albl("init data.csv a.albl")
    said = albl("init data.csv b.albl --embed")
    assert "--embed" not in said
    assert "text, embedded by" in said


def test_only_new_rows_need_the_model(albl, stand_in, monkeypatch):
    topics, new_topics = write_texts("a.csv", 200), write_texts("new.csv", 30, seed=1)
    albl("init a.csv p.albl --id id --embed")
    shutil.rmtree(cache_folder())
    with monkeypatch.context() as without:
        without.delattr(networks, "load")
        stand_in.folder.rename("away")
        answer(albl, 12, lambda row: topics[row["id"]])
        albl("status p.albl")
        albl("export p.albl -o all.csv")
        assert np.mean(labels_in("all.csv") == topics) > 0.9
        assert "is gone" in albl.refuses("predict p.albl new.csv -o out.csv")
        Path("away").rename(stand_in.folder)
    stand_in.embedded.clear()
    albl("predict p.albl new.csv -o out.csv")
    assert np.mean(labels_in("out.csv") == new_topics) > 0.9
    albl("add p.albl new.csv")
    albl("add p.albl a.csv")
    assert len(stand_in.embedded) == 30
    albl("export p.albl -o all.csv")
    assert np.mean(labels_in("all.csv")[200:] == new_topics) > 0.9
    model = pickle.loads(pickle.dumps(open_project("p.albl").model))
    assert model.predict(["cat otter w1", "plum jam w2"]).tolist() == ["animal", "food"]


def test_export_without_labels_predicts_and_says_on_what(albl, stand_in):
    topics = write_texts("a.csv", 200)
    Path("d.json").write_text('{"A": "dog", "food": "", "tool": "saw drill"}')
    assert "before the first label" in albl("init a.csv p.albl --id id --embed --describe d.json")
    albl("rename p.albl A animal")
    assert "names and descriptions" in albl("export p.albl -o all.csv --probabilities")
    assert np.mean(labels_in("all.csv") == topics) > 0.9
    answer(albl, 10, lambda row: topics[row["id"]])
    assert "descriptions" not in albl("export p.albl -o all.csv")
    assert set(labels_in("all.csv")) == set(topics)


def test_descriptions_of_tags_give_a_first_model(albl, stand_in):
    topics = write_texts("a.csv", 200)
    Path("d.csv").write_text("tag,description\nA,dog\nfood,\ntool,saw drill\n")
    assert "The tags' names" in albl(
        "init a.csv p.albl --id id --task tags --embed --describe d.csv"
    )
    albl("rename p.albl A animal")
    assert "names and descriptions" in albl("export p.albl -o all.csv --probabilities")
    assert np.mean(labels_in("all.csv") == topics) > 0.8
    answer(albl, 10, lambda row: f"{topics[row['id']]};text")
    albl("export p.albl -o all.csv")
    assert (
        np.mean(
            [
                set(a.split(";")) == {b, "text"}
                for a, b in zip(labels_in("all.csv"), topics, strict=True)
            ]
        )
        > 0.8
    )


def test_a_removed_class_is_not_predicted_from_its_name(albl, stand_in):
    write_texts("a.csv", 60)
    albl("init a.csv p.albl --id id --embed --classes animal,food,tool")
    albl("ask p.albl -o batch.csv")
    albl("rename p.albl tool --remove")
    albl("export p.albl -o all.csv")
    assert set(labels_in("all.csv")) == {"animal", "food"}
    albl("rename p.albl food --remove")
    assert "nothing is predicted" in albl("export p.albl -o all.csv")


@pytest.mark.parametrize("command", ["add p.albl new.csv", "predict p.albl new.csv -o out.csv"])
def test_another_revision_is_refused(albl, stand_in, command):
    topics, _ = write_texts("a.csv", 40), write_texts("new.csv", 5, seed=1)
    albl("init a.csv p.albl --id id --embed")
    answer(albl, 8, lambda row: topics[row["id"]])
    (stand_in.folder / "text" / "model.safetensors").write_text("retrained")
    assert "were embedded by revision" in albl.refuses(command)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", 'class,description\nA,"dog, cat"\nb,soup\n'),
        ("d.csv", "\ufeffDescription;Label\r\ndog, cat;a\r\nsoup;B\r\n"),
        ("d.csv", 'number,class,description\n1,a,"dog, cat"\n2,b,soup\n'),
        ("d.txt", "a: dog, cat\n\nb: soup\n"),
        ("d.tsv", "a\tdog, cat\nb\tsoup\n"),
        ("d.json", '{"a": "dog, cat", "b": "soup"}'),
    ],
)
def test_descriptions(albl, name, content):
    Path(name).write_text(content, encoding="utf-8")
    albl(f"init data.csv p.albl --classes a,b,c --describe {name}")
    assert Project(Path("p.albl")).ledger().descriptions == {"a": "dog, cat", "b": "soup"}
    albl(f"init data.csv q.albl --describe {name}")
    assert [name.lower() for name in albl.status("q.albl")["classes"]] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", "class,description\na,dog\nz,soup\n", "'z' is not in --classes"),
        ("d.csv", "class,description\na,dog\nA,soup\n", "described twice"),
        ("d.csv", "class\na\nb\n", "needs two columns"),
        ("d.json", '["a", "b"]', "JSON object"),
    ],
)
def test_bad_descriptions(albl, name, content, message):
    Path(name).write_text(content)
    assert message in albl.refuses(f"init data.csv p.albl --classes a,b --describe {name}")


def test_a_folder_lists_what_it_leaves_out(albl, stand_in):
    pictures(Path("photos/in"), 6)
    Path("photos/broken.jpg").write_text("no picture")
    Path("photos/notes.txt").write_text("no picture")
    said = albl("init photos p.albl")
    assert "broken.jpg': it is no JPEG" in said
    assert "'notes.txt'" in said
    assert Project(Path("p.albl")).ids == [f"in/{number}.png" for number in range(6)]
    shutil.rmtree("photos/in")
    assert "no readable image; 'photos/broken.jpg'" in albl.refuses("init photos q.albl")


def test_the_page_shows_images_after_the_folder_has_gone(photos):
    shutil.rmtree("photos")
    project = Project(Path("p.albl").absolute())
    with closing(Lookahead(project)) as lookahead:
        tab = Tab(create_app(project, lookahead))
        assert f'src="/images/{tab.row}/0"' in tab.page
        shown = Image.open(io.BytesIO(tab.client.get(f"/images/{tab.row}/0").data))
        assert COLOURS[np.mean(shown, axis=(0, 1)).argmax()] == colour(project.ids[tab.row])
        assert tab.open("/answers").count("<img") == 6
        for address in ("30/0", "0/1", "0/../../data.csv", "in/0.png", f"{10**30}/0"):
            assert tab.client.get(f"/images/{address}").status_code == 404


def test_predict_takes_another_folder(albl, photos):
    pictures(Path("later"), 40)
    Path("later/3.png").write_text("no picture")
    assert "3.png" in albl("predict p.albl later -o out.csv")
    rows = read_rows("out.csv")
    assert len(rows) == 39
    assert all(row["label"] == colour(row["file"]) for row in rows)


def test_add_takes_new_files_and_refuses_a_known_name_on_another_image(albl, photos):
    pictures(Path("photos/in"), 33)
    assert "Added 3 rows, and left out 30" in albl("add p.albl photos")
    albl("export p.albl -o all.csv")
    assert all(row["label"] == colour(row["file"]) for row in read_rows("all.csv"))
    Image.new("RGB", (8, 8)).save("photos/in/4.png")
    assert "another image called 'in/4.png'" in albl.refuses("add p.albl photos")


@pytest.mark.parametrize("spelled", ["pics/{}.png", "pics\\{}.png", "set/pics/{}.png"])
def test_a_column_of_images_beside_others(albl, stand_in, spelled):
    pictures(Path("set/pics"), 30)
    labels = [*COLOURS * 3, *[""] * 22]
    table = pd.DataFrame({"photo": map(spelled.format, [99, *range(30)]), "size": 1})
    table.assign(kind=["red", *labels[:30]]).to_csv("set/a.csv", index=False)
    assert "99.png': there is no such file" in albl(
        "init set/a.csv p.albl --image photo --label kind"
    )
    albl("export p.albl -o all.csv")
    assert labels_in("all.csv").tolist() == COLOURS * 10
    assert "needs a table" in albl.refuses("predict p.albl set/pics -o out.csv")
    albl("predict p.albl set/a.csv -o out.csv")
    assert labels_in("out.csv").tolist() == COLOURS * 10


def test_label_studio_gets_the_pictures(albl, photos):
    albl("ask p.albl -n 2 -o tasks.json --audit")
    tasks = json.loads(Path("tasks.json").read_text())
    assert tasks[0]["data"]["albl_id_image_0"].startswith("data:image/jpeg;base64,")
    assert '<Image name="albl_id_image_0"' in Path("tasks.label-studio.xml").read_text()
    choice = {"from_name": "label", "type": "choices", "value": {"choices": ["red"]}}
    tasks[0]["annotations"] = [{"result": [choice]}]
    Path("done.json").write_text(json.dumps(tasks))
    assert "Saved 1 new label" in albl("tell p.albl done.json")


def test_flags_that_cannot_be_met(albl, stand_in):
    pd.DataFrame({"size": range(9), "file": "a b c d.jpg"}).to_csv("a.csv", index=False)
    np.save("a.npy", np.eye(9))
    assert "--text or --image" in albl.refuses("init a.csv p.albl --embed")
    assert "--features" in albl.refuses("init a.csv p.albl --embed --features a.npy")
    assert "both" in albl.refuses("init a.csv p.albl --image file --ignore file")


def test_vectors_in_parquet(albl):
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    vectors = rng.normal(size=(3, 1_200))[y] + rng.normal(size=(90, 1_200))
    table = pd.DataFrame({"id": range(90), "v": list(vectors)})
    table[:60].to_parquet("a.parquet")
    table.to_parquet("all.parquet")
    assert "vector of 1200 numbers" in albl("init a.parquet p.albl --id id")
    answer(albl, 6, lambda row: COLOURS[int(row["id"]) % 3])
    assert list(read_rows("batch.csv")[0]) == ["id", "label"]
    assert "Added 30 rows" in albl("add p.albl all.parquet")
    albl("export p.albl -o all.csv")
    assert pd.read_csv("all.csv")["label"].tolist() == COLOURS * 30
    assert open_project("p.albl").model.predict(table[:3]).tolist() == COLOURS
