"""Labelled data from a bundled set's name, a table, a LIBSVM file, or NumPy's arrays."""

import codecs
import logging
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file

from albl import datasets
from albl._embedding.columns import with_vectors
from albl._embedding.flags import embedding_for, named_images, without_file_names
from albl._embedding.image_tables import keep_readable
from albl._embedding.pictures import read_picture
from albl._embedding.pretrained import Choice
from albl._embedding.setup import Embedding
from albl._messages import listing, printable
from albl.experiments._dataset import Dataset, prepare
from albl.experiments._label_column import (
    array_labels,
    looking_like,
    table_labels,
    table_suggestions,
)
from albl.experiments._labels import names_in
from albl.experiments._synthetic import EXAMPLE, is_synthetic, synthetic
from albl.tables.kinds import Column, chosen_kinds, read_columns, typed_frame
from albl.tables.labels import leave_export
from albl.tables.options import UNGUIDED, Reading
from albl.tables.read import read_table
from albl.tables.suggested import take_suggestions

_TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".xlsx",
    ".xlsm",
    ".parquet",
    ".pq",
    ".jsonl",
    ".ndjson",
    ".ris",
    ".nbib",
)
_LIBSVM_SUFFIXES = (".libsvm", ".svm", ".svmlight")
_LIBSVM_LINE = re.compile(rb"^\s*\S+[ \t]+(qid:\d+[ \t]+)?\d+:\S+([ \t]+\d+:|\s*$)", re.MULTILINE)
_TAGS = re.compile(r"'\d+(,\d+)+'")
_DENSE_FROM = 0.25

_log = logging.getLogger("albl")


def read_all(
    sources: Sequence[str], labels: Path | None = None, task: str | None = None, **for_tables: Any
) -> list[Dataset]:
    """Read several data sets, or folders of them. The flags for tables go to those that are."""
    found = list(
        {Path(one).resolve(): one for source in sources for one in _within(source)}.values()
    )
    if labels and len(found) > 1:
        raise ValueError("--labels goes with one .npy file, and there are several data sets")
    if for_tables.get("suggested") and (others := [one for one in found if _kind(one) != "table"]):
        raise ValueError(f"--suggested names a table's column; {others[0]} has none")
    tables = [source for source in found if _kind(source) == "table"] or found
    sets = [
        read(one, labels=labels, task=task, **(for_tables if one in tables else {}))
        for one in found
    ]
    names = [data.name for data in sets]
    for position, data in enumerate(sets):
        if same := [other for other in range(position) if sets[other].digest == data.digest]:
            # Tests across data sets would count it twice.
            raise ValueError(f"{found[same[0]]} and {found[position]} hold the same data")
    return [
        data if names.count(data.name) == 1 else replace(data, name=printable(source))
        for source, data in zip(found, sets, strict=True)
    ]


def _within(source: str) -> list[str]:
    """Return the data files of a folder, or else the source itself."""
    if source in datasets.NAMES or not Path(source).is_dir():
        return [source]
    files = sorted(path for path in Path(source).glob("[!.~]*") if path.is_file())
    known = [
        path
        for path in files
        if _suffix(path) in (*_TABLE_SUFFIXES, ".npz") or _kind(str(path)) == "libsvm"
    ]
    if not known:
        raise ValueError(f"the folder {source} holds no table and no LIBSVM file")
    if others := [path.name for path in files if path not in known]:
        _log.info("%s", printable(f"{source}: left out {listing(others)}"))
    return list(map(str, known))


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read(
    source: str,
    *,
    task: str | None = None,
    label: str | None = None,
    labels: Path | None = None,
    ignore: Sequence[str] = (),
    suggested: Sequence[str] = (),
    embed: Choice | None = None,
    reading: Reading = UNGUIDED,
) -> Dataset:
    """Read the data that ``albl compare`` is given; the keywords are its flags."""
    path = Path(source)
    kind = _kind(source)
    if kind != "table" and (label or reading.kinds or ignore):
        raise ValueError(f"--label, --text and --ignore name a table's columns; {source} has none")
    if kind != "table" and embed is not None:
        raise ValueError(f"--embed needs a table with texts or images, and {source} is none")
    if kind != "table" and reading != UNGUIDED:
        raise ValueError(f"the flags for reading a table do not apply to {source}")
    if kind != "npy" and labels:
        raise ValueError(f"--labels goes with a .npy file; {source} holds its own labels")
    if kind == "bundled":
        if task not in (None, "classes"):
            raise ValueError(
                f"{source} has classes, as all bundled sets do; leave out --task {task}"
            )
        return prepare(source, *datasets.load(source))
    if kind == "synthetic":
        return prepare(source, *synthetic(source, task), task=task or "classes")
    embedding, sources = None, None
    if _suffix(path) == ".npz":
        X, y = _npz(path, labels)
    elif kind == "npy":
        if labels is None:
            raise ValueError(f"{path.name} holds no labels; give them with --labels FILE.npy")
        X, y = _npy(path), _npy(labels)
    elif kind == "libsvm":
        X, y = _libsvm(path, task)
    else:
        X, y, embedding, sources = _table(path, task, label, ignore, suggested, embed, reading)
    if kind != "table":
        y = array_labels((labels or path).name, y, task)
    name = printable(Path(path.name.removesuffix(".gz")).stem)
    data = prepare(name, X, y, embedding, task or "classes", sources)
    if task is None and len(data.distinct) > max(2, len(data.codes) / 2):
        raise ValueError(
            f"{path.name}: {len(data.codes):,} rows have {len(data.distinct):,} different labels, "
            f"which {looking_like('number')}"
        )
    return data


def _kind(source: str) -> str:
    path = Path(source)
    if not path.is_file():
        if source in datasets.NAMES:
            return "bundled"
        if is_synthetic(source):
            return "synthetic"
        names = ", ".join([*datasets.NAMES, EXAMPLE])
        raise FileNotFoundError(f"{source} is neither a file nor a bundled set ({names})")
    suffix = _suffix(path)
    if suffix in (".npy", ".npz"):
        return "npy"
    if suffix == ".bz2":  # As LIBSVM's collection of data sets offers them.
        return "libsvm"
    if suffix in _TABLE_SUFFIXES:
        return "table"
    with path.open("rb") as file:  # LIBSVM's own files have no suffix.
        libsvm = suffix in _LIBSVM_SUFFIXES or _LIBSVM_LINE.search(file.read(1 << 16))
    return "libsvm" if libsvm else "table"


def _npy(path: Path) -> Any:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise ValueError(
            f"{path.name} must be one array of numbers or strings, from numpy.save: {error}"
        ) from None


def _npz(path: Path, labels: Path | None) -> tuple[Any, Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            names = {name.lower(): name for name in arrays.files}
            if "x" in names and (labels or "y" in names):
                return arrays[names["x"]], _npy(labels) if labels else arrays[names["y"]]
    except (ValueError, EOFError, BadZipFile, zlib.error) as error:
        raise ValueError(f"{path.name} is no .npz file of numbers and strings: {error}") from None
    raise ValueError(
        f"{path.name} must hold the arrays X and y, as numpy.savez(file, X=X, y=y) writes them; "
        f"it has {listing(list(names.values()))}"
    )


def _libsvm(path: Path, task: str | None) -> tuple[Any, Any]:
    with path.open("rb") as file:
        file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        try:
            source = str(path) if path.suffix == ".bz2" else file
            X, y = load_svmlight_file(source, multilabel=task == "tags")
        except (ValueError, OverflowError, EOFError, OSError) as error:
            hint = "; for several tags a row, pass --task tags" * bool(_TAGS.search(str(error)))
            raise ValueError(
                f"{path.name} is not LIBSVM text, in ASCII lines such as '1 1:0.5 3:2': "
                f"{printable(str(error)[:120])}{hint}"
            ) from None
    if task == "tags":
        y = [{f"{tag:.15g}" for tag in tags} for tags in y]
    # The format is also used for dense data, which should give what the same table gives.
    return X.toarray() if X.nnz >= _DENSE_FROM * X.shape[0] * X.shape[1] else X, y


def _table(
    path: Path,
    task: str | None,
    label: str | None,
    ignore: Sequence[str],
    suggested: Sequence[str],
    embed: Choice | None,
    reading: Reading,
) -> tuple[pd.DataFrame, pd.Series, Embedding | None, dict[str, list[Any]]]:
    table = read_table(path, expect=[label or "label"], reading=reading)
    if label is None and table.find("label") is None:
        raise table.error(
            table.header_line,
            f"name the column of labels with --label; there are {listing(list(table.cells))}",
        )
    images = named_images(table)
    paths = keep_readable(table, images, path, read_picture)
    label, suggested = table.require(label or "label"), table.require_all(suggested)
    if taken := [name for name in suggested if name in (label, *chosen_kinds(table))]:
        raise ValueError(f"--suggested: column {taken[0]!r} cannot also be the labels or a feature")
    excluded = [*table.require_all(ignore), *images]
    texts = take_suggestions(table, {name: name for name in suggested}, task or "classes")
    y = table_labels(table, label, task)
    sources = {name: table_suggestions(table, texts[name], y, task or "classes") for name in texts}
    for name in excluded:
        leave_export(table, name)
    columns = read_columns(table, exclude=excluded)
    columns += [Column(name, "image") for name in images]
    if embed is not None:
        columns = without_file_names(table, columns)
    embedding = embedding_for(table, columns, embed)
    X = typed_frame(table.cells.loc[y.index], columns)
    unused = [f"left out column {c.name!r}: {c.style}" for c in columns if c.kind == "unused"]
    for note in (*table.notes, *unused):
        _log.info("%s", printable(f"{path.name}: {note}"))
    if not embedding.models:
        return X, y, None, sources
    # The vectors go with the rows, so that no run and no worker needs the pretrained model.
    vectors = embedding.vectors(table.cells.assign(**paths).loc[y.index], columns)
    names = names_in(y, task or "classes")
    return with_vectors(X, vectors), y, embedding.describing(dict.fromkeys(names)), sources
