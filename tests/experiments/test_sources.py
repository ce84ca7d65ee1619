import bz2
import logging

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier

from albl.experiments._sources import read

TABLE = "width,height,label\n1.5,10,NA\n2.5,20,yes\n3.5,30,NA\n4.5,40,yes\n"
LIBSVM = "+1 1:0.5 2:1\n-1 2:3\n+1 1:2 2:4\n-1 1:1\n"


def saved(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return str(tmp_path / name)


def labels(data):
    return data.labels().tolist()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.csv", TABLE),
        ("data.csv", TABLE.replace(",", ";").replace(".", ",").replace("\n", "\r\n")),
        ("data.csv", "\ufeffSurvey\n\n" + TABLE.replace("label", " Label ")),
        ("data.txt", TABLE.replace(",", "\t")),
        ("data.csv", TABLE.replace("40,yes", "40,YES ") + "5.5,50,\n"),
    ],
)
def test_table(tmp_path, name, text):
    data = read(saved(tmp_path, name, text))
    assert data.X.to_dict("list") == {"height": [10, 20, 30, 40], "width": [1.5, 2.5, 3.5, 4.5]}
    assert labels(data) == ["NA", "yes", "NA", "yes"]


def test_what_is_left_out_or_merged_is_said(tmp_path, caplog):
    text = "id,x,leak,kind\n1,5,a,a\n2,6,b,b\n3,7,a,A\n4,5,b,b\n5,9,b,\n"
    with caplog.at_level(logging.INFO, "albl"):
        data = read(saved(tmp_path, "data.csv", text), label="kind", ignore=["leak"])
    assert list(data.X) == ["x"]
    for note in ("1 of 5 rows", "'a', 'A' count as one class", "column 'id'"):
        assert note in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("heart_scale", LIBSVM),
        ("data.txt", "\ufeff" + LIBSVM.replace("\n", " \r\n")),
        ("data.svm", f"# a remark\n\n{LIBSVM}"),
    ],
)
def test_libsvm(tmp_path, name, text):
    data = read(saved(tmp_path, name, text))
    assert data.X.tolist() == [[0.5, 1], [0, 3], [2, 4], [1, 0]]
    assert labels(data) == [1, -1, 1, -1]


def test_compressed_libsvm(tmp_path):
    (tmp_path / "data.bz2").write_bytes(bz2.compress(LIBSVM.encode()))
    assert labels(read(str(tmp_path / "data.bz2"))) == [1, -1, 1, -1]


def test_sparse_libsvm_stays_sparse(tmp_path):
    assert sparse.issparse(read(saved(tmp_path, "data", LIBSVM + "1 5000:1\n")).X)


@pytest.mark.parametrize("strings", ["U3", ">U3", "S3"])
def test_npy_stays_on_disk(tmp_path, blobs, strings):
    np.save(tmp_path / "X.npy", blobs[0])
    np.save(tmp_path / "y.npy", np.array(["no", "yes"], strings)[blobs[1]])
    data = read(str(tmp_path / "X.npy"), labels=tmp_path / "y.npy")
    assert isinstance(data.X, np.memmap)
    assert labels(data)[:3] == ["no", "yes", "no"]


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.csv", TABLE.replace("label", "kind"), {}, "--label; there are 'width'"),
        ("a.csv", TABLE, {"label": "class"}, "no column 'class'"),
        ("a.csv", TABLE, {"label": "width"}, "look like ids or measurements"),
        ("a.csv", TABLE, {"labels": "y.npy"}, "holds its own labels"),
        ("a.csv", "x,y,label\n1,2,\n3,4,\n", {}, "'label' is empty"),
        ("a.svm", "1 2:1 1:x\n", {}, "not LIBSVM"),
        ("a.svm", "", {}, "rows by columns"),
        ("a.svm", LIBSVM, {"label": "y"}, "a table's columns"),
        ("a.npy", "", {}, "--labels"),
        ("a.npy", "1,2\n3,4\n", {"labels": "y.npy"}, "from numpy.save"),
    ],
)
def test_bad_files_are_explained(tmp_path, name, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(saved(tmp_path, name, text), **options)


def test_pickled_labels_are_not_loaded(tmp_path, blobs):
    np.save(tmp_path / "X.npy", blobs[0])
    np.save(tmp_path / "y.npy", pd.Series(blobs[1]).astype(str).to_numpy(dtype=object))
    with pytest.raises(ValueError, match=r"y\.npy must be one array of numbers or strings"):
        read(str(tmp_path / "X.npy"), labels=tmp_path / "y.npy")


def test_an_unknown_name_lists_the_bundled_sets():
    with pytest.raises(FileNotFoundError, match=r"neither a file nor a bundled set .*vehicle"):
        read("vehicles")


def test_a_synthetic_set_has_its_shape_and_is_always_the_same():
    data = read("synthetic:2,000x7")
    assert (data.X.shape, data.X.dtype) == ((2000, 7), np.float32)
    assert data.digest == read("synthetic:2000x7").digest
    near = KNeighborsClassifier().fit(data.X[:1000], labels(data)[:1000])
    assert 0.7 < near.score(data.X[1000:], labels(data)[1000:]) < 0.99


@pytest.mark.parametrize("name", ["synthetic", "synthetic:0x3", "synthetic:many"])
def test_a_synthetic_set_needs_a_shape(name):
    with pytest.raises(ValueError, match="rows and columns, as in synthetic:1000000x32"):
        read(name)


def test_a_synthetic_set_must_fit_into_memory():
    with pytest.raises(MemoryError, match="more than is free"):
        read(f"synthetic:{10**12}x1000")
