import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from labeling_support import ROOT, answers, read_rows, tell, topic, write_rows


def annotation(*labels, user=1, day=1, control="label", cancelled=False):
    value = {"choices": list(labels)}
    result = {"id": "x", "from_name": control, "to_name": "text", "type": "choices", "value": value}
    return {
        "id": 1,
        "completed_by": user,
        "result": [result] if labels else [],
        "was_cancelled": cancelled,
        "updated_at": f"2025-03-{day:02}T10:00:00.000000Z",
    }


def export(*tasks, name="export.json"):
    """Write an export of pairs of a task's data and its annotations."""
    lines = [{"id": n, "data": data, "annotations": a} for n, (data, a) in enumerate(tasks, 1)]
    Path(name).write_text(json.dumps(lines))


def tasks(albl, options=""):
    albl(f"ask p.albl -o tasks.json {options}")
    return json.loads(Path("tasks.json").read_text())


def test_tasks_match_their_configuration_and_come_back(albl, project):
    assert "predictions" not in tasks(albl)[0]
    albl.label(20)
    albl("export p.albl -o all.csv --probabilities")
    predicted, sent = {row["id"]: row for row in read_rows("all.csv")}, tasks(albl, "-n 5")
    config = ElementTree.parse("tasks.label-studio.xml")
    texts, choices = (
        {t.get("name"): t.get("value") for t in config.iter("Text")},
        config.find("Choices"),
    )
    assert [choice.get("value") for choice in choices] == list(albl.status()["classes"])
    for task in sent:
        row, [prediction] = predicted[task["data"]["id"]], task["predictions"]
        [result] = prediction["result"]
        assert all(
            task["data"][value.removeprefix("$")] == row[name] for name, value in texts.items()
        )
        assert (result["from_name"], result["to_name"]) == (
            choices.get("name"),
            choices.get("toName"),
        )
        assert result["value"] == {"choices": [row["label"]]}
        assert prediction["score"] == pytest.approx(float(row["confidence"]), abs=1e-4)

    assert "5 left empty" in albl("tell p.albl tasks.json")  # A prediction is no answer.
    export(*((task["data"], [annotation(topic(task["data"]["message"]))]) for task in sent))
    assert "Saved 5 new labels" in albl("tell p.albl export.json")
    assert not any("predictions" in task for task in tasks(albl, "--audit"))


def test_awkward_columns_and_no_id(albl):
    write_rows(
        "data.csv", [{"a b": "<x>", "a_b": f"{n}", "$é": "y", "label": ""} for n in range(5)]
    )
    albl("init data.csv p.albl --classes '<a>&,b'")
    [task] = tasks(albl, "-n 1")
    keys = [t.get("value")[1:] for t in ElementTree.parse("tasks.label-studio.xml").iter("Text")]
    assert [task["data"][key] for key in keys] == ["<x>", task["data"]["row"], "y"]
    assert all(key.isidentifier() and key.isascii() for key in keys)
    export((task["data"], [annotation("<a>&")]))
    albl("tell p.albl export.json")
    assert answers() == {task["data"]["row"]: "<a>&"}


def test_a_dollar_is_no_variable(albl):
    write_rows("data.csv", [{"id": n, "price in $US": n * n} for n in range(6)])
    albl("init data.csv p.albl --id id --classes 'under $50,$50 or more'")
    tell(albl, {0: "under $50", 5: "$50 or more"})
    [task] = tasks(albl, "-n 1")
    config = ElementTree.parse("tasks.label-studio.xml")
    shown = [tag.get("value") for name in ("Choice", "Header") for tag in config.iter(name)]
    assert shown == ["under \uff0450", "\uff0450 or more", "price in \uff04US"]
    assert task["predictions"][0]["result"][0]["value"]["choices"][0] in shown
    export((task["data"], [annotation(shown[0])]))
    albl("tell p.albl export.json")
    assert answers()[task["data"]["id"]] == "under $50"


def test_a_taxonomy_is_read(albl):
    inputs = ROOT / "tests" / "fixtures" / "inputs"
    albl(f"init {inputs / 'studio_rows.csv'} p.albl --id id --classes happy,angry")
    albl(f"tell p.albl {inputs / 'studio_taxonomy.json'}")
    assert list(answers().values()) == ["happy", "angry"] * 3


@pytest.mark.parametrize(("name", "kind"), [("stars", "rating"), ("label", "textarea")])
def test_an_answer_from_another_tag_is_refused_by_name(albl, project, name, kind):
    other = {"from_name": name, "to_name": "text", "type": kind, "value": {kind: 3}}
    answer = annotation(*["billing"] * (name == "label"), control="topic")
    answer["result"].append(other)
    export(({"id": "0001"}, [answer]))
    assert f"tag {name!r} of the type {kind!r}" in albl.refuses("tell p.albl export.json")


def test_skips_repeated_tasks_and_several_people(albl, project):
    ann = {"id": 7, "email": "ann@example.com"}
    export(
        ({"id": "0001"}, [annotation(cancelled=True)]),
        ({"id": "0002"}, [annotation("billing", day=3, control="topic")]),
        ({"id": "0002"}, [annotation("product", day=2)]),
        ({"id": 3}, [annotation("account", user=ann, day=5), annotation("billing")]),
        ({"id": "0004"}, [annotation()]),
    )
    assert "People disagree on 1 row" in albl("tell p.albl export.json")
    assert answers() == {"0001": "?", "0002": "billing", "0003": "account"}
    assert set(albl.status()["people"]) == {"ann@example.com", "Label Studio user 1"}


def test_a_later_export_does_not_undo_a_correction(albl, project):
    first = ({"id": "0001"}, [annotation("billing")])
    export(first)
    albl("tell p.albl export.json --by ann")
    tell(albl, {"0001": "product"}, "--by ann")
    export(first, ({"id": "0002"}, [annotation("account")]), name="later.json")
    assert "corrected to 'product'" in albl("tell p.albl later.json --by ann")
    assert answers() == {"0001": "product", "0002": "account"}
    assert list(albl.status()["people"]) == ["ann"]


def test_a_flat_export_is_read_by_the_ids_of_albl(albl, project):
    Path("export.csv").write_text("albl_id,annotation_id,id,label\n0042,1,1,billing\n")
    albl("tell p.albl export.csv")
    assert answers() == {"0042": "billing"}


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (({"id": "0002"}, [annotation("billing", "product")]), "task 2: a row takes one label"),
        (({"text": "x"}, []), "task 2: its data has no 'id'"),
        (({"id": "0002"}, [5]), "task 2: this is no task"),
        (({"id": "9999"}, []), "unknown id '9999'"),
        (({"id": "0002"}, [annotation("legal")]), "id '0002': 'legal' is not a known class"),
    ],
)
def test_a_bad_export_changes_nothing(albl, project, task, message):
    export(({"id": "0001"}, [annotation("billing")]), task)
    assert message in albl.refuses("tell p.albl export.json")


def test_label_names_the_column_or_the_control(albl, project):
    both = annotation("urgent", control="speed")
    both["result"] += annotation("billing", control="topic")["result"]
    export(({"id": "0001"}, [both]))
    assert "--label names the one" in albl.refuses("tell p.albl export.json")
    albl("tell p.albl export.json --label topic")
    Path("a.csv").write_text("id,label,My verdict\n0002,account,product\n")
    albl("tell p.albl a.csv --label 'my verdict'")
    assert answers() == {"0001": "billing", "0002": "product"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"id": 1, "label": "a"}]', "not as JSON-MIN"),
        ('[{"data": ', "not whole"),
        ("[]", "no task"),
    ],
)
def test_other_json_is_refused(albl, project, text, message):
    Path("export.json").write_text(text)
    assert message in albl.refuses("tell p.albl export.json")
