"""Finished runs on disk: one JSON file each, named by its key."""

import json
import math
import os
from pathlib import Path
from typing import Any

import pandas as pd

from albl._files import replacing
from albl.experiments._replay import Curve
from albl.experiments._scores import METRICS

FORMAT = 1
IDENTITY = ["dataset", "strategy", "backend", "seed"]


class _Damaged(ValueError):
    pass


def save(folder: Path, key: str, about: dict[str, Any], curve: Curve) -> None:
    """Write a run so that its file is either whole or absent."""
    columns = {name: [None if math.isnan(x) else x for x in curve[name]] for name in curve}
    record = {"format": FORMAT, **about, "curve": columns}
    with replacing(folder / f"{key}.json") as partial:
        partial.write_text(json.dumps(record, default=lambda number: number.item()), "ascii")


def find(folder: Path, key: str) -> Curve | None:
    """Return a stored curve, or None if the run has to be done."""
    try:
        return _read(folder / f"{key}.json")[1]
    except (FileNotFoundError, _Damaged):
        return None


def load(store: str | os.PathLike[str]) -> pd.DataFrame:
    """Read every run in a store, whichever release wrote it.

    Returns
    -------
    DataFrame
        The columns that :func:`run` returns, and ``key``, which tells apart runs that have the
        same names but other data or settings.
    """
    paths = sorted(Path(store).glob("[!.]*.json"))  # A dot starts a half-written file's name.
    if not paths:
        raise FileNotFoundError(f"no stored runs in {store}")
    runs = [(*_read(path), path.stem) for path in paths]
    curves = tidy([({**identity, "key": key}, curve) for identity, curve, key in runs])
    return curves.sort_values([*IDENTITY, "key", "queries"], ignore_index=True)


def tidy(runs: list[tuple[dict[str, Any], Curve]]) -> pd.DataFrame:
    """Stack curves, each line headed by the identity of its run."""
    if not runs:
        return pd.DataFrame(columns=[*IDENTITY, "queries", "labels", *METRICS, "seconds"])
    return pd.concat(
        [pd.DataFrame(identity | curve) for identity, curve in runs], ignore_index=True
    )


def _read(path: Path) -> tuple[dict[str, Any], Curve]:
    try:
        record = json.loads(path.read_bytes())
        if record["format"] <= FORMAT:
            curve = {
                name: [math.nan if x is None else x for x in values]
                for name, values in record["curve"].items()
            }
            return {name: record[name] for name in IDENTITY}, curve
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _Damaged(f"{path} is damaged, or is not a stored run") from None
    raise ValueError(
        f"{path} has format {record['format']}, and this release reads up to {FORMAT}; upgrade albl"
    )
