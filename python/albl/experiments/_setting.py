"""What a comparison was run on, in words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from albl._data.tiled import flat
from albl._embedding.columns import without_vectors
from albl._messages import quoted
from albl.experiments._dataset import Dataset
from albl.experiments._plan import Run
from albl.experiments._scores import BEST_SHARE

_NAMES_SHOWN = 6
_BY_DISTANCE = ("badge", "coreset", "probcover", "typiclust")
_ROWS_FOR_SPREAD, _UNEVEN_SPREAD = 10_000, 10


def describe(datasets: Sequence[Dataset], experiment: Sequence[Run]) -> str:
    settings = experiment[0].settings
    protocol, setups = settings.protocol, [settings.setup(data) for data in datasets]
    sizes = list(dict.fromkeys(run.settings.protocol.batch_size for run in experiment))
    batches = f" in batches of {' or '.join(map(str, sizes))}" * (sizes != [1])
    noise = f", {100 * protocol.label_noise:g}% of them wrong" * (protocol.label_noise > 0)
    count = protocol.first_labels
    first = {0: "no labels", 1: "one label"}.get(count, f"{count} labels")
    first += " of each class" * (count > 0 and datasets[0].task == "classes")
    aim = (
        f"seeks the {BEST_SHARE:.0%} of the rows with the {settings.best}est numbers"
        if settings.best
        else f"holds out {_span(len(setup.test) for setup in setups)} rows"
    )
    budget, scoring = _span(int(setup.budget) for setup in setups), settings.scoring_estimator
    return (
        f"{_describe_data(datasets)}\n"
        f"Each run {aim}, starts with {first}, and asks for {budget} more{batches}{noise}."
        + f" The scores are those of {scoring}, trained on the same labels." * (scoring is not None)
        + _handicap(datasets, experiment)
    )


def _handicap(datasets: Sequence[Dataset], experiment: Sequence[Run]) -> str:
    """Warn if baselines get distances that one column decides, while our models scale theirs."""
    runs = [run for run in experiment if run.strategy_name in _BY_DISTANCE]
    unscaled = {run.data for run in runs if not run.settings.protocol.standardize}
    if not any(map(_has_uneven_columns, unscaled.intersection(datasets))):  # Others are encoded.
        return ""
    names = ", ".join(dict.fromkeys(run.strategy_name for run in runs))
    return (
        "\nThe columns differ widely in scale, which may handicap strategies that measure "
        f"distances ({names}); add --standardize for a fair comparison."
    )


def _has_uneven_columns(data: Dataset) -> bool:
    if isinstance(data.X, np.ndarray):
        spreads = flat(data.X[:_ROWS_FOR_SPREAD]).std(axis=0, dtype=float)
    elif isinstance(data.X, pd.DataFrame) and all(map(is_numeric_dtype, data.X.dtypes)):
        spreads = data.X[:_ROWS_FOR_SPREAD].astype(float).std(skipna=False).to_numpy()
    else:
        return False
    of_flags = 0.5  # No column of 0 and 1 spreads further.
    return bool(spreads.max() > max(_UNEVEN_SPREAD * np.quantile(spreads, 0.25), of_flags))


def _describe_data(datasets: Sequence[Dataset]) -> str:
    data = datasets[0]
    names = f"{_span(len(data.names) for data in datasets)} {data.task}"
    shape = (
        f"{_span(data.X.shape[0] for data in datasets)} rows, "
        f"{_span(_width(data) for data in datasets)} columns, "
        f"{'a number for each row' if data.task == 'number' else names}"
    )
    if len(datasets) > 1:
        return f"{len(datasets)} data sets: {shape}."
    return f"{data.name}: {shape} ({_describe_labels(data)})."


def _describe_labels(data: Dataset) -> str:
    if data.task == "number":
        least, most = data.distinct[[0, -1]]
        return f"from {least:g} to {most:g}, standard deviation {data.spread:.4g}"
    counts = Counter[Any]()
    for label, count in zip(data.distinct.tolist(), np.bincount(data.codes), strict=True):
        counts.update(dict.fromkeys(sorted(label) if data.task == "tags" else [label], count))
    shown = [f"{quoted(str(name))} {count:,}" for name, count in counts.most_common(_NAMES_SHOWN)]
    return ", ".join(shown + ["..."] * (len(counts) > _NAMES_SHOWN))


def _width(data: Dataset) -> int:
    return int(np.prod((without_vectors(data.X) if data.embedding else data.X).shape[1:]))


def _span(counts: Iterable[int]) -> str:
    ordered = sorted(counts)
    return " to ".join(f"{count:,}" for count in dict.fromkeys([ordered[0], ordered[-1]]))
