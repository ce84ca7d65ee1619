"""Pages and files that have not seen the project as it is now."""

import random
import shutil
from pathlib import Path

import pandas as pd
import pytest

from albl.labeling.project import Project
from labeling_support import Tab, answers, edit, field, fill_in, read_rows, tell, topic, write_rows


@pytest.fixture
def labelled(albl, project):
    truth = {row["id"]: topic(row["message"]) for row in read_rows("data.csv")[:40]}
    tell(albl, truth, name="first.csv")
    return truth


def other(label, step=1):
    names = ["account", "billing", "delivery", "product"]
    return names[(names.index(label) + step) % 4]


def swap(albl, first="billing", second="account"):
    for old, new in ((first, "x"), (second, first), ("x", second)):
        albl(f"rename p.albl {old} {new}")


@pytest.mark.parametrize("options", ["", "--no-predictions", "--probabilities"])
@pytest.mark.parametrize("name", ["all.csv", "mine.csv"])
@pytest.mark.parametrize("by", ["", "--by bob"])
def test_only_what_was_edited_in_an_old_export_counts(albl, labelled, options, name, by):
    albl(f"export p.albl -o all.csv {options}")
    shutil.copy("all.csv", "old.csv")
    corrections = {key: other(labelled[key]) for key in list(labelled)[:25]}
    tell(albl, corrections)
    albl(f"export p.albl -o all.csv {options}")
    edits = {"0030": other(labelled["0030"]), "0070": "billing"}
    edit("old.csv", edits, to=name)
    assert "left out line 2 and 24 more" in albl(f"tell p.albl {name} {by}")
    assert answers() == labelled | corrections | edits
    assert albl.status()["disagreements"] == bool(by)  # With the first file, over row 30.


def test_an_old_export_as_a_spreadsheet_saves_it(albl, labelled):
    albl("export p.albl -o all.xlsx")
    corrections = {"0001": other(labelled["0001"])}
    tell(albl, corrections)
    frame = pd.read_excel("all.xlsx").query("source == 'given'").iloc[::-1]
    frame.loc[1, "label"] = corrections["0002"] = other(labelled["0002"])
    frame.to_csv("Kopie.csv", sep=";", decimal=",", index=False)
    albl("tell p.albl Kopie.csv")
    assert answers() == labelled | corrections


@pytest.mark.parametrize("name", ["all.csv", "cut.csv"])
def test_an_old_export_of_which_two_columns_are_left(albl, labelled, name):
    albl("export p.albl -o all.csv --no-predictions")
    corrections = {key: other(labelled[key]) for key in list(labelled)[:25]}
    tell(albl, corrections)
    for key in ("0030", "0031"):
        labelled[key] = other(labelled[key])
        tell(albl, labelled, name=name)
        assert answers() == labelled | corrections
    tell(albl, {"0001": labelled["0001"]}, name="back.csv")
    assert answers()["0001"] == labelled["0001"]


def test_the_copies_of_a_reference_share_one_decision(albl):
    titles = ["Frost in apple orchards"] * 2 + [f"Moisture of plot number {n}" for n in range(4)]
    records = (f"TY  - JOUR\nTI  - {title}\nPY  - 2020\nER  - \n\n" for title in titles)
    Path("in.ris").write_text("".join(records))
    albl("init in.ris p.albl --classes a,b,c")
    Path("a.csv").write_text("row,label\n0,a\n1,b\n")
    assert "same reference as on line 2" in albl.refuses("tell p.albl a.csv")
    Path("a.csv").write_text("row,label\n0,a\n1,a\n")
    albl("tell p.albl a.csv")
    albl("export p.albl -o all.csv")
    rows = read_rows("all.csv")
    rows[1]["label"] = "b"
    write_rows("all.csv", rows)
    for _ in range(2):
        albl("tell p.albl all.csv")
        assert answers() == {"0": "b"}


def test_a_remark_in_an_exports_source_lets_no_prediction_in(albl, labelled):
    albl("export p.albl -o all.csv")
    rows = read_rows("all.csv")
    rows[70].update(source="checked by Ann", label="billing")
    rows[71].update(source="Predicted.")
    write_rows("all.csv", rows)
    albl("tell p.albl all.csv")
    assert answers() == labelled | {"0071": "billing"}


def test_a_label_can_go_back_in_a_new_export(albl, labelled):
    albl("export p.albl -o all.csv")
    tell(albl, {"0001": other(labelled["0001"])})
    albl("export p.albl -o all.csv")
    edit("all.csv", {"0001": labelled["0001"]})  # Its labels are now those of the first export.
    albl("tell p.albl all.csv")
    assert (answers(), albl.status()["disagreements"]) == (labelled, 0)


def test_an_export_is_edited_and_told_again_and_again(albl, labelled):
    albl("export p.albl -o all.csv")
    first, second = (labelled[key] for key in ("0001", "0002"))
    for edits in (
        {"0001": other(first), "0002": other(second)},
        {"0001": other(first, 2)},
        {"0001": first},
    ):
        edit("all.csv", edits)
        albl("tell p.albl all.csv")
        labelled |= edits
        assert (answers(), albl.status()["disagreements"]) == (labelled, 0)


def test_two_copies_of_an_export_undo_nothing_of_each_other(albl, labelled):
    albl("export p.albl -o sent.csv")
    first = {key: other(labelled[key]) for key in ("0001", "0002")}
    second = {key: other(labelled[key], 2) for key in ("0002", "0003")}
    for edits in (first, second, first):
        edit("sent.csv", edits, to="back.csv")
        albl("tell p.albl back.csv")
    assert (answers(), albl.status()["disagreements"]) == (labelled | first | second, 1)


@pytest.mark.parametrize("kind", ["export", "batch", "by hand"])
def test_an_old_file_keeps_its_meaning_after_two_names_were_swapped(albl, labelled, kind):
    name = {"export": "all.csv", "batch": "batch.csv", "by hand": "first.csv"}[kind]
    albl("export p.albl -o all.csv")
    albl("ask p.albl -n 20 -o batch.csv")
    asked = {row["id"]: row["label"] for row in fill_in("batch.csv")}
    swap(albl)
    changed = next(key for key, label in labelled.items() if label == "product")
    edit(name, {changed: "billing"})
    assert "'billing' has become 'account'" in albl(f"tell p.albl {name}")
    meant = labelled | (asked if kind == "batch" else {changed: "billing"})
    today = {"billing": "account", "account": "billing"}
    assert answers() == {key: today.get(label, label) for key, label in meant.items()}


def test_a_file_that_could_be_from_before_or_after_a_swap_is_refused(albl, project):
    albl("ask p.albl -n 20 -o batch.csv")
    fill_in("batch.csv")
    swap(albl)
    assert "kept as batch.old-1.csv" in albl("ask p.albl -n 20 -o batch.csv")
    assert "has been the name of two classes" in albl.refuses("tell p.albl batch.old-1.csv")


def test_the_imported_file_undoes_no_correction(albl):
    Path("data.csv").write_text("id,x,label\n1,1,a\n2,2,b\n3,3,\n")
    albl("init data.csv p.albl --id id --label label")
    tell(albl, {"1": "b"})
    edit("data.csv", {"3": "a"})
    albl("tell p.albl data.csv")
    assert answers() == {"1": "b", "2": "b", "3": "a"}


def test_a_stale_confirmation_keeps_the_correction_and_is_a_disagreement(albl, labelled, app):
    one, two = Tab(app), Tab(app)
    for tab in (one, two):
        tab.open("/review")
    name = f"{one.row + 1:04}"
    assert two.row == one.row
    one.review(corrected := other(labelled[name]))
    two.confirm()
    assert f"{corrected!r} counts until a review" in two.text
    assert (answers()[name], albl.status()["disagreements"]) == (corrected, 1)
    one.open("/review")
    assert f"No name: {corrected}; No name: {labelled[name]}" in one.text
    one.confirm()
    assert (answers()[name], albl.status()["disagreements"]) == (corrected, 0)


def test_a_stale_file_of_review_keeps_the_correction(albl, labelled):
    albl("ask p.albl --suspects -n 1 -o review.csv")
    [line] = read_rows("review.csv")
    name, corrected = line["id"], other(line["current_label"])
    tell(albl, {name: corrected}, "--by ann")
    edit("review.csv", {name: line["current_label"]})
    assert "Kept the label of 1 row" in albl("tell p.albl review.csv")
    assert (answers()[name], albl.status()["disagreements"]) == (corrected, 1)


def test_people_without_names_disagree_too(albl, app):
    tab = Tab(app)
    albl("ask p.albl -n 1 -o batch.csv")
    name = tab.answer("billing")
    edit("batch.csv", {name: "product"})
    assert "People disagree on 1 row" in albl("tell p.albl batch.csv")
    tab.undo()
    assert (answers(), albl.status()["disagreements"]) == ({name: "product"}, 0)


def test_each_reviewer_has_rows_of_their_own(albl, labelled, tab_of):
    ann, bob, nobody = map(tab_of, ("ann", "bob", ""))
    for _ in range(3):
        for tab in (ann, bob, nobody):
            tab.open("/review")
        albl("ask p.albl --suspects -n 2 -o review.csv --by cy")
        in_the_file = {int(row["id"]) - 1 for row in read_rows("review.csv")}
        assert len({ann.row, bob.row, nobody.row, *in_the_file}) == 5
        ann.confirm()


def test_a_skip_never_removes_a_label(albl, labelled, app):
    one, two = Tab(app), Tab(app)
    albl("ask p.albl -n 1 -o batch.csv")
    labelled[name := one.answer("billing")] = "billing"
    two.answer("?")
    assert f"Skipped {name}, which has the label billing" in two.text
    edit("batch.csv", {name: "?"})
    albl("tell p.albl batch.csv --by bob")
    tell(albl, {"0001": "?"})
    one.open("/review")
    skipped = one.row
    one.review("?")
    one.open("/review")
    assert one.row != skipped
    assert (answers(), albl.status()["disagreements"]) == (labelled, 0)


def test_an_undo_takes_back_only_its_own_answer(albl, app):
    one, two = Tab(app), Tab(app)
    name = one.answer("billing")
    assert "came from elsewhere" in two.post("/undo", 400, entry=field(one.page, "entry"))
    tell(albl, {name: "billing"})
    one.undo()
    assert answers() == {name: "billing"}


def test_keys_stay_and_a_stale_page_is_told(albl, app):
    tab = Tab(app)
    swap(albl)
    name = tab.answer("billing")
    assert "While this page was open, 'billing' became 'x'" in tab.text
    assert answers() == {name: "account"}
    assert tab.keys == {"billing": "1", "account": "2", "delivery": "3", "product": "4"}

    albl("rename p.albl billing product")
    albl("rename p.albl delivery --remove")
    row = tab.row
    tab.answer("delivery")
    assert "'delivery' was removed. Nothing was saved." in tab.text
    assert (tab.row, answers()) == (row, {name: "account"})
    assert tab.keys == {"account": "2", "product": "4"}


def test_keys_stay_as_many_classes_become_few(albl):
    albl(f"init data.csv p.albl --id id --classes {','.join('abcdefghijkl')}")
    keys = {}
    for old in "egbka":
        albl(f"rename p.albl {old} c")
        before, keys = keys, Project(Path("p.albl")).ledger().keys
        assert all(keys[name] == key for name, key in before.items() if name != old)
    assert len(set(keys.values())) >= 7


def test_a_stale_page_renames_nothing(albl, app):
    tab = Tab(app)
    tab.open("/classes")
    swap(albl)
    tab.post("/rename", old="billing", new="product", sure=1)
    assert "Your change was not made" in tab.text
    assert len(albl.status()["classes"]) == 4


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("sorted_lines", [60, 6])
def test_a_sparse_table_whose_ids_were_sorted_alone_is_refused(albl, suffix, sorted_lines):
    rng = random.Random(0)
    cells = [{f"x{k}": int(rng.random() < 0.05) for k in range(40)} for _ in range(200)]
    write_rows("data.csv", [{"id": f"r{n:03}", **line} for n, line in enumerate(cells)])
    albl("init data.csv p.albl --id id --classes a,b")
    albl(f"ask p.albl -n 60 -o batch.{suffix}")
    frame = (pd.read_csv if suffix == "csv" else pd.read_excel)(f"batch.{suffix}").assign(label="a")
    mixed = [*sorted(frame["id"][:sorted_lines]), *frame["id"][sorted_lines:]]
    frame.assign(id=mixed).to_csv("back.csv", index=False)
    assert "sorted alone" in albl.refuses("tell p.albl back.csv")
    frame.loc[:2, "x0"] = 1
    frame.sort_values("id").to_csv("back.csv", index=False)
    assert "Saved 60 new labels" in albl("tell p.albl back.csv")


@pytest.mark.parametrize("typo", ["relevent", "relevnat", "revelant", "relevan", "elevant"])
def test_a_typo_of_the_sought_class_is_refused(albl, typo):
    albl("init data.csv p.albl --id id --find relevant")
    write_rows("a.csv", [{"id": "0001", "label": typo}])
    assert "did you mean 'relevant'?" in albl.refuses("tell p.albl a.csv")


@pytest.mark.parametrize(
    "names", ["relevant irrelevant", "included excluded", "typical atypical", "1 0", "spam ham"]
)
def test_one_other_class_is_no_typo_but_a_second_is(albl, names):
    sought, rest = names.split()
    albl(f"init data.csv p.albl --id id --find {sought}")
    write_rows("a.csv", [{"id": "0001", "label": rest}, {"id": "0002", "label": f"{rest}e"}])
    assert "is not a known class" in albl.refuses("tell p.albl a.csv")
    tell(albl, {"0001": rest, "0002": rest})
    assert albl.status()["classes"] == {sought: 0, rest: 2}


def test_the_page_asks_before_a_typo_becomes_a_class(app):
    tab = Tab(app)
    assert "Use billing" in tab.post("/answer", 409, row=0, label="biling", typed=1)
