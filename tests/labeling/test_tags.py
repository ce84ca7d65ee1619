import json
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest

from albl import open_project
from labeling_support import (
    TAGS,
    answers,
    edit,
    fill_in_with,
    read_rows,
    tags_in,
    tell,
    write_rows,
)


@pytest.fixture
def project(albl):
    albl(f"init data.csv p.albl --id id --task tags --classes {TAGS}")
    return Path("p.albl").absolute()


def cell(row):
    return ";".join(sorted(tags_in(row))) or "-"


def label(albl, count, options=""):
    albl(f"ask p.albl -n {count} -o batch.csv {options}")
    given = fill_in_with("batch.csv", cell)
    albl("tell p.albl batch.csv")
    return given


def test_init_refuses_tags_as_classes_until_it_is_told_the_task(albl):
    rows = read_rows("data.csv")
    write_rows("data.csv", [{**r, "tags": cell(r) if n < 40 else ""} for n, r in enumerate(rows)])
    init = "init data.csv p.albl --id id --label tags"
    assert "--task tags, or --task classes" in albl.refuses(init)
    assert "--task tags" in albl.refuses(f"{init} --classes {TAGS}")
    assert "Tags: 'billing', 'delivery', 'phone', 'product'" in albl(f"{init} --task tags")
    assert answers() == {row["id"]: cell(row) for row in rows[:40]}
    status = albl.status()
    assert (status["task"], status["imported"]) == ("tags", 40)
    assert status["classes"]["phone"] == sum(row["channel"] == "phone" for row in rows[:40])

    albl("init data.csv classes.albl --id id --label tags --task classes")
    assert set(albl.status("classes.albl")["classes"]) == {cell(row) for row in rows[:40]}


def test_lists_in_json_lines_are_tags(albl):
    labels = [["b", "a"], [], None, ["a; z"], "?"]
    lines = [json.dumps({"id": n, "x": n * n, "label": one}) for n, one in enumerate(labels)]
    Path("data.jsonl").write_text("\n".join(lines))
    assert "--task tags" in albl.refuses("init data.jsonl p.albl --id id --label label")
    albl("init data.jsonl p.albl --id id --label label --task tags")
    assert open_project("p.albl").labels == {"0": {"a", "b"}, "1": set(), "3": {"a; z"}}
    assert albl.status()["skipped"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--find billing", "--find seeks a class"),
        ("--best high", "--best seeks a number"),
        ("--classes a,-", "no tag applies"),
        ("--classes 'a;b'", "separate the tags by commas"),
    ],
)
def test_init_refuses_what_does_not_go_with_tags(albl, options, message):
    assert message in albl.refuses(f"init data.csv p.albl --task tags {options}")


def test_ask_tell_audit_export_and_predict(albl, project):
    assert "different tags" in albl.refuses("predict p.albl data.csv -o new.csv")
    given = label(albl, 20) | label(albl, 20) | label(albl, 15, "--audit")
    assert answers() == given
    printed, audited = albl("status p.albl"), albl.status()["accuracy"]
    assert f"Accuracy: F1 {audited['estimate']:.2f} (95% interval" in printed
    assert [one["label"] for one in audited["by_class"]] == TAGS.split(",")

    assert "55 given, 25 predicted" in albl("export p.albl -o all.csv --probabilities")
    rows = read_rows("all.csv")
    assert {row["id"]: row["label"] for row in rows if row["source"] == "given"} == given
    assert list(rows[0])[-5:] == ["margin", *(f"p_{tag}" for tag in TAGS.split(","))]
    assert sum(row["label"] == cell(row) for row in rows if row["id"] not in given) > 15
    assert "Saved 0 new labels, 55 already known" in albl("tell p.albl all.csv")

    albl("predict p.albl data.csv -o new.csv")
    model = open_project("p.albl").model
    marks = model.predict(read_rows("data.csv")).astype(bool)
    predicted = [";".join(model.classes_[line]) or "-" for line in marks]
    assert [row["label"] for row in read_rows("new.csv")] == predicted


def test_order_case_and_spaces_make_no_other_label(albl, project):
    tell(albl, {"0001": "phone;billing", "0002": "-", "0003": "?"}, "--by ann")
    same = {"0001": " Billing ; PHONE;billing;", "0002": "[]"}
    assert "2 confirmed" in tell(albl, same, "--by bob", "b.csv")
    assert "disagree on 1 row" in tell(albl, {"0001": "phone"}, "--by cy", "c.csv")
    albl("ask p.albl --suspects -n 1 -o review.csv")
    assert "bob: billing, phone; cy: phone" in read_rows("review.csv")[0]["doubt"]
    edit("review.csv", {"0001": "phone;billing"})
    albl("tell p.albl review.csv")
    assert answers() == {"0001": "billing;phone", "0002": "-", "0003": "?"}
    assert albl.status()["disagreements"] == 0


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("phone;biling", "", "'biling' is not a known tag (did you mean 'billing'?)"),
        ("phone, billing", "", "only ';' separates"),
        ("phone, billing", "--new-classes", "only ';' separates"),
        ("phone;?", "--new-classes", "must stand alone"),
        ('["phone", "billing"', "--new-classes", "no list of tags"),
    ],
)
def test_a_doubtful_cell_changes_nothing(albl, project, text, options, message):
    write_rows("a.csv", [{"id": "0001", "label": "product"}, {"id": "0002", "label": text}])
    refusal = albl.refuses(f"tell p.albl a.csv {options}")
    assert "line 3" in refusal
    assert message in refusal


def test_a_rename_and_a_merge_reach_every_label_and_old_files(albl, project):
    label(albl, 20)
    tell(albl, {"0001": "billing;phone", "0002": "delivery;product"})
    albl("export p.albl -o old.csv")
    albl("rename p.albl phone a-call")
    assert "Merged 'product' into 'delivery'" in albl("rename p.albl product delivery")
    assert (answers()["0001"], answers()["0002"]) == ("a-call;billing", "delivery")
    assert list(albl.status()["classes"]) == ["billing", "delivery", "a-call"]
    assert "no tag applies" in albl.refuses("rename p.albl billing -")

    before = answers()
    edit("old.csv", {"0002": "phone;product"})
    assert "1 changed" in albl("tell p.albl old.csv")
    assert answers() == {**before, "0002": "a-call;delivery"}
    albl("export p.albl -o all.csv")
    tags = {tag for row in read_rows("all.csv") for tag in row["label"].split(";")}
    assert tags <= {"-", "a-call", "billing", "delivery"}


def test_add_imports_tags(albl, project):
    row = read_rows("data.csv")[0]
    write_rows("more.csv", [{**row, "id": "a", "tags": "vip; Phone"}])
    assert "not a known tag" in albl.refuses("add p.albl more.csv --label tags")
    albl("add p.albl more.csv --label tags --new-classes")
    assert answers() == {"a": "phone;vip"}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_no_tag_becomes_a_formula_and_all_come_back(albl, project, suffix):
    tell(albl, {"0001": "1;=SUM(A1)", "0002": "-", "0003": "+x"}, "--new-classes")
    albl(f"export p.albl -o all.{suffix} --no-predictions")
    if suffix == "csv":
        cells = [row["label"] for row in read_rows("all.csv")[:3]]
        assert cells == ['["1", "=SUM(A1)"]', "-", '["+x"]']
    albl(f"init all.{suffix} again.albl --id id --label label --task tags")
    expected = {"0001": {"1", "=SUM(A1)"}, "0002": set(), "0003": {"+x"}}
    assert open_project("again.albl").labels == expected


def test_a_workbook_offers_the_tags_and_takes_several(albl, project):
    assert "; separates tags" in albl("ask p.albl -n 1 -o batch.xlsx")
    book = openpyxl.load_workbook("batch.xlsx")
    assert [line[0].value for line in book["classes"]] == [*TAGS.split(","), "-", "?"]
    assert not book["rows"].data_validations.dataValidation[0].showErrorMessage
    book["rows"].cell(2, book["rows"].max_column, "phone; billing")
    book.save("batch.xlsx")
    albl("tell p.albl batch.xlsx")
    assert list(answers().values()) == ["billing;phone"]


def test_label_studio_takes_and_gives_several_choices(albl, project):
    label(albl, 30)
    before = answers()
    albl("ask p.albl -n 3 -o tasks.json")
    assert ElementTree.parse("tasks.label-studio.xml").find("Choices").get("choice") == "multiple"
    albl("export p.albl -o all.csv")
    predicted = {row["id"]: row["label"] for row in read_rows("all.csv")}
    tasks = json.loads(Path("tasks.json").read_text())
    ids = [task["data"]["id"] for task in tasks]
    guesses = [task["predictions"][0]["result"][0]["value"]["choices"] for task in tasks]
    assert [";".join(guess) or "-" for guess in guesses] == [predicted[name] for name in ids]

    both = {"from_name": "label", "type": "choices", "value": {"choices": ["phone", "billing"]}}
    comment = {"from_name": "note", "type": "textarea", "value": {"text": ["none fits"]}}
    for task, result in zip(tasks, [[both], [], [comment]], strict=True):
        task["annotations"] = [{"completed_by": 1, "result": result}]
    Path("export.json").write_text(json.dumps(tasks))
    albl("tell p.albl export.json")
    assert answers() == before | dict(zip(ids, ["billing;phone", "-", "-"], strict=True))


def test_a_flat_export_of_label_studio_wraps_several_choices(albl, project):
    write_rows("flat.csv", [{"albl_id": "0001", "label": '{"choices": ["phone", "billing"]}'}])
    albl("tell p.albl flat.csv")
    assert answers() == {"0001": "billing;phone"}


def test_the_page_works_as_plain_forms(albl, tab_of):
    tab = tab_of("ann")

    def save(status=200, **fields):
        name = f"{tab.row + 1:04}"
        return name, tab.post("/answer", status, row=tab.row, **fields)

    first, _ = save(tag=["phone", "billing"], new="")
    assert "as billing, phone" in tab.text
    second, _ = save(new="")
    assert "as no tag" in tab.text
    third, _ = save(tag="phone", new="<b>vip; Billing")
    fourth, _ = save(tag="phone", label="?")
    given = {first: "billing;phone", second: "-", third: "<b>vip;billing;phone", fourth: "?"}
    assert answers() == given
    assert "<b>vip" not in tab.page

    _, warning = save(409, tag="phone", new="biling")
    assert 'name="label" value="billing;phone"' in warning
    assert "means a skip" in save(400, new="?")[1]
    assert answers() == given

    assert "2 answers found" in tab.open("/answers?label=billing")
    assert "1 answer found" in tab.open("/answers?label=-")
    assert tab.open(f"/rows/{int(first) - 1}").count(" checked>") == 2
    tab.undo()
    assert fourth not in answers()


def test_a_guess_is_never_ticked_and_never_in_an_audit(albl, tab_of):
    label(albl, 30)
    tab = tab_of("")
    tab.show_guess()
    tab.open()
    assert "Guess:" in tab.text
    assert " checked>" not in tab.page.partition('id="choices"')[2].partition("</section>")[0]
    tab.post("/audit", size=3)
    assert "No guess is shown in an audit" in tab.text


def test_review_finds_a_wrong_tag(albl, project):
    rows = read_rows("data.csv")
    wrong = next(row for row in rows if cell(row) == "billing")
    tell(albl, {row["id"]: "delivery;product" if row is wrong else cell(row) for row in rows})
    albl("ask p.albl --suspects -n 3 -o review.csv")
    [line] = [row for row in read_rows("review.csv") if row["id"] == wrong["id"]]
    assert line["current_label"] == "delivery;product"
    assert line["doubt"].partition("next choice: ")[2] not in ("", "delivery, product")
