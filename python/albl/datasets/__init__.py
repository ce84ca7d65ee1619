"""The six data sets of the ALBL paper. ``CREDITS.md`` in this folder names their donors."""

from importlib import resources
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

__all__ = ["NAMES", "load"]

NAMES = ("breast", "diabetes", "heart", "liver", "sonar", "vehicle")


def load(name: str) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """Return a bundled set as ``(X, y)``: unscaled features, and labels as strings."""
    if name not in NAMES:
        raise ValueError(f"unknown data set {name!r}; the bundled ones are {', '.join(NAMES)}")
    with (resources.files(__name__) / f"{name}.csv").open("rb") as file:
        table = pd.read_csv(file)
    labels = np.array(table.pop("label").tolist())
    return np.array(table, dtype=np.float64, order="C"), labels
