"""Finished runs on disk: one JSON file each, named by its key."""

import json
import logging
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from albl._files import replacing
from albl.experiments._conditions import CONDITIONS, Identity, identity_columns, identity_of
from albl.experiments._replay import Columns, Result

FORMAT = 1
# Up to 0.2.0, a user's metric could have one of these names, which now mean something else.
_TAKEN_SINCE = (
    *(*CONDITIONS, "cost", "cpu_seconds", "measured", "best_found"),
    *("hamming_loss", "relative_rmse", "rmse", "mae"),
)


class _Damaged(ValueError):
    pass


def save(folder: Path, key: str, about: dict[str, Any], result: Result) -> None:
    """Write a run so that its file is either whole or absent."""
    curve = {
        name: [None if math.isnan(x) else x for x in values]
        for name, values in result.curve.items()
    }
    record = {"format": FORMAT, **about, "curve": curve, "asked": result.asked}
    with replacing(folder / f"{key}.json") as partial:
        partial.write_text(json.dumps(record, default=_as_json), "ascii")


def _as_json(value: Any) -> Any:
    return sorted(value) if isinstance(value, frozenset) else value.item()


def find(folder: Path, key: str) -> Result | None:
    """Return a stored run, or None if it has to be done."""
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
    runs, names = _read_all(store)
    return tidy([(who, result.curve) for who, result in runs], names)


def queries(store: str | os.PathLike[str]) -> pd.DataFrame:
    """Return a line for each row that a stored run asked for, in the order of asking.

    Returns
    -------
    DataFrame
        The run's columns as in :func:`load`; ``queries``, the step of the curve that the row
        belongs to; ``row``, its position in the data set; ``label``, the answer given; ``expert``,
        who chose it; and ``stand_in``, whether chance drew it because the strategy could not yet.
    """
    runs, names = _read_all(store)
    logged = [(who, result.asked) for who, result in runs if result.asked]
    if unlogged := len(runs) - len(logged):
        logging.getLogger("albl").warning(
            "%d runs in %s are from albl 0.1, which did not keep the rows asked for",
            *(unlogged, store),
        )
    return tidy(logged, names, ["queries", "row", "label", "expert", "stand_in"])


def tidy(
    runs: Sequence[tuple[Identity, Columns]],
    names: Sequence[str],
    if_empty: Sequence[str] = (),
) -> pd.DataFrame:
    """Stack the runs' lines, each headed by the ``names`` of its run's identity."""
    tables = [pd.DataFrame({name: who[name] for name in names} | lines) for who, lines in runs]
    if not tables:
        return pd.DataFrame(columns=[*names, *if_empty])
    return pd.concat(tables, ignore_index=True)


def _read_all(store: str | os.PathLike[str]) -> tuple[list[tuple[Identity, Result]], list[str]]:
    paths = sorted(Path(store).glob("[!.]*.json"))  # A dot starts a half-written file's name.
    if not paths:
        raise FileNotFoundError(f"no stored runs in {store}")
    runs = [_read(path) for path in paths]
    names = [*identity_columns([who for who, _ in runs]), "key"]
    runs.sort(key=lambda run: [(isinstance(run[0][name], str), run[0][name]) for name in names])
    return runs, names


def _read(path: Path) -> tuple[Identity, Result]:
    try:
        record = json.loads(path.read_bytes())
        if record["format"] <= FORMAT:
            curve = {
                _column(name, record): [math.nan if x is None else x for x in values]
                for name, values in record["curve"].items()
            }
            asked = record.get("asked", {})
            if record.get("task") == "tags":
                asked["label"] = [x if x is None else frozenset(x) for x in asked["label"]]
            return identity_of(record) | {"key": path.stem}, Result(curve, asked)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _Damaged(f"{path} is damaged, or is not a stored run") from None
    raise ValueError(
        f"{path} has format {record['format']}, and this release reads up to {FORMAT}; upgrade albl"
    )


def _column(name: str, record: dict[str, Any]) -> str:
    is_old = "costs" not in record["protocol"]
    return f"own_{name}" if is_old and name in _TAKEN_SINCE else name
