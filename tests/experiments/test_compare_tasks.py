"""``albl compare`` with --task and --best."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from albl.cli import main
from albl.experiments._sources import read
from embedding_support import topic_texts

X = np.random.default_rng(0).normal(size=(80, 3)).round(3)
NUMBERS = (3 * X[:, 0] + X[:, 1]).round(3)
CELLS = [";".join(tag for tag, x in zip("abc", row, strict=True) if x > 0) for row in X]


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, labels in (("tags", CELLS), ("number", NUMBERS), ("tiny", NUMBERS * 1e-9)):
        pd.DataFrame(X).add_prefix("x").assign(label=labels).to_csv(f"{name}.csv", index=False)


def compare(arguments):
    return main(f"compare --budget=4 --runs=2 --jobs=1 --out=out {arguments}".split())


def tags_in(*cells, **columns):
    table = pd.DataFrame({"x": X[: len(cells), 0], "label": cells, **columns})
    table.to_csv("some.csv", index=False)
    return ["".join(sorted(tags)) for tags in read("some.csv", task="tags").labels()]


@pytest.mark.parametrize(
    ("task", "metric", "title", "sign"),
    [("tags", "micro_f1", "micro F1", 1), ("number", "relative_rmse", "relative RMSE", -1)],
)
def test_each_task_has_its_strategies_and_its_metric(capsys, task, metric, title, sign):
    assert compare(f"{task}.csv --task {task}") == 0
    printed, curves = capsys.readouterr(), pd.read_csv("out/curves.csv")
    means = curves[curves["queries"] > 0].groupby("strategy")[metric].mean()
    assert set(means.index) == {"auto", "albl", "uncertain", "quire", "random"}
    leader = (sign * means).idxmax()
    shown = f"{100 * means[leader]:.1f}%" if task == "tags" else f"{means[leader]:.3f},"
    assert f"leads with a mean {title} of {shown}" in " ".join(printed.out.split())
    assert "80 rows" in printed.err
    assert "starts with one label, and" in printed.err
    assert f"% Mean {title}" in Path("out/table.tex").read_text(encoding="utf-8")


def test_small_errors_keep_their_digits_in_the_files():
    options = (
        "--task number --metric mae --strategies random --estimator sklearn.linear_model:Ridge"
    )
    assert compare(f"number.csv tiny.csv {options}") == 0
    errors = pd.read_csv("out/curves.csv").groupby("dataset")["mae"].agg(list)
    assert list(1e9 * np.array(errors["tiny"])) == pytest.approx(errors["number"], rel=1e-4)


@pytest.mark.parametrize("end", ["high", "low"])
def test_a_search_says_how_much_had_to_be_measured(capsys, end):
    assert compare(f"number.csv --best {end} --budget 20 --runs 3") == 0
    printed, curves = capsys.readouterr(), pd.read_csv("out/curves.csv")
    assert f"5% of the rows with the {end}est numbers" in printed.err
    header, best, random = printed.out.split("\n\n")[1].splitlines()
    needed = curves.query("strategy == 'best' and best_found >= 0.8").groupby("seed")["measured"]
    assert "measured to find 80%" in header
    assert [best.split()[0], best.split()[-2]] == ["best", f"{100 * needed.min().median():.1f}"]
    assert random.split()[-2] == "-"
    assert "by share of the pool measured" in Path("out/report.html").read_text(encoding="utf-8")


def test_a_search_needs_no_best_among_its_strategies():
    assert compare("number.csv --best low --strategies coreset,random") == 0
    assert pd.read_csv("out/curves.csv")["best_found"].between(0, 1).all()


@pytest.mark.parametrize("task", ["tags", "number"])
def test_the_synthetic_set_has_labels_for_each_task(task):
    assert compare(f"synthetic:200x1 --task {task} --strategies random") == 0
    assert read("synthetic:200x1", task=task).task == task


def test_an_empty_cell_is_no_tag_unless_the_table_says_that_otherwise(caplog):
    with caplog.at_level(logging.INFO, "albl"):
        assert tags_in("a; b", "", "?", '["B"]', "b") == ["ab", "", "b", "b"]
    assert "no tag applies (1 of 4 rows)" in caplog.text
    assert "left out 1 of 5 rows" in caplog.text
    assert tags_in("a;b", "", "-", "b") == tags_in("a;b", "", "[]", "b") == ["ab", "", "b"]


def test_an_exports_predictions_are_not_taken_for_rows_without_tags():
    source = ["given", "predicted", "given", ""]
    assert tags_in("a;b", "a", "b", "", source=source) == ["ab", "b"]


def test_numbers_are_read_as_the_table_writes_them():
    Path("some.csv").write_text("x;label\n1,5;2,25\n2,5;\n3,5;n/a\n0,5;-4\n7,5;?\n1,25;0,5\n")
    data = read("some.csv", task="number")
    assert data.labels().tolist() == [2.25, -4, 0.5]
    assert list(data.X["x"]) == [1.5, 0.5, 1.25]


def test_arrays_and_libsvm_files_hold_tags_and_numbers():
    Path("a.svm").write_text("1,3 1:0.5 2:1\n 2:3\n2 1:2 2:4\n")
    assert read("a.svm", task="tags").labels().tolist() == [{"1", "3"}, set(), {"2"}]
    with pytest.raises(ValueError, match="--task tags"):
        read("a.svm")
    for task, y, labels in [
        ("tags", np.array([[1, 1], [0, 0]]), [{0, 1}, set()]),
        ("tags", np.array(["a;b", ""]), [{"a", "b"}, set()]),
        ("number", np.array([0.5, 2], np.float32), [0.5, 2]),
    ]:
        np.savez("a.npz", X=X[:2], y=y)
        assert read("a.npz", task=task).labels().tolist() == labels


@pytest.mark.parametrize(
    ("y", "task"), [(NUMBERS, "number"), ((1000 * NUMBERS).astype(int), "number"), (CELLS, "tags")]
)
def test_an_array_that_holds_no_classes_names_the_flag(y, task):
    np.savez("a.npz", X=X, y=y)
    with pytest.raises(ValueError, match=f"pass --task {task}"):
        read("a.npz")


def test_task_classes_settles_it():
    assert compare("tags.csv --task classes --strategies random") == 0
    assert len(read("number.csv", task="classes").names) == len(set(NUMBERS))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tags.csv", "look like lists of tags; pass --task tags, or --task classes"),
        ("number.csv", "measurements; pass --task number, or --task classes"),
        ("tags.csv --task number", "tags.csv"),
        ("heart --task tags", "heart has classes"),
        ("number.csv --task number --strategies psds", "'psds'"),
        ("number.csv --task number --strategies best", "needs --best"),
        ("number.csv --task number --metric accuracy", "choose from relative_rmse"),
        ("number.csv --task number --estimator sklearn.svm:SVC", "regressor"),
        ("number.csv --best high --metric rmse", "no test set"),
        ("number.csv --best high --task tags", "cannot go with --task tags"),
    ],
)
def test_refusals_write_nothing(capsys, arguments, message):
    assert compare(arguments) == 2
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_find_takes_classes_only(capsys):
    assert main(["compare", "tags.csv", "--task=tags", "--find=a"]) == 2
    assert "--find seeks a class" in capsys.readouterr().err


def test_the_names_of_tags_are_embedded_with_the_texts(stand_in):
    texts, topics = topic_texts(120)
    cells = [topic + ";urgent" * (row % 3 == 0) for row, topic in enumerate(topics)]
    pd.DataFrame({"text": texts, "label": cells}).to_csv("texts.csv", index=False)
    assert compare("texts.csv --task tags --embed --strategies uncertain") == 0
    assert len(stand_in.embedded) == len(set(texts)) + len({*topics, "urgent"})
    assert pd.read_csv("out/curves.csv").query("queries == 0")["micro_f1"].min() > 0.7
