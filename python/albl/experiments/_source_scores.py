"""How good each source of suggestions is by itself, in words."""

from collections.abc import Sequence

import numpy as np

from albl._messages import quoted
from albl.experiments._dataset import Dataset
from albl.experiments._metrics import scale_of
from albl.experiments._plan import Run
from albl.experiments._scores import USUAL_SCORES, class_scores, number_scores, tag_scores
from albl.experiments._tag_matrix import indicator_matrix

_NEW_ROWS = (
    "Test rows are new rows, and have no suggestions: "
    "a run's score is that of what its model has learnt from those of the pool."
)


def describe_sources(
    datasets: Sequence[Dataset], metric: str | None, experiment: Sequence[Run]
) -> str:
    sentences = [
        f"On {data.name}, {_alone(data, name, metric)}"
        for data in datasets
        for name in data.sources
    ]
    settings = experiment[0].settings
    is_scored = sentences and not settings.best and settings.scoring_estimator is None
    return " ".join([*sentences, _NEW_ROWS] if is_scored else sentences)


def _alone(data: Dataset, name: str, metric: str | None) -> str:
    """A source is no model, so for a metric that needs one it gets the task's first."""
    rows, usual = np.flatnonzero(data.sources[name].codes >= 0), USUAL_SCORES[data.task]
    metric = metric if metric and metric in usual else usual[0]
    scale, score = scale_of(metric), _scores(data, name, rows)[usual.index(metric)]
    return (
        f"the source {quoted(name)} covers {len(rows):,} of {len(data.codes):,} rows, and its own "
        f"{scale.title} on those is {scale.text(score)}{'%' * scale.is_share}."
    )


def _scores(data: Dataset, name: str, rows: np.ndarray) -> list[float]:
    truth, suggested = data.labels(rows), data.sources[name].labels(rows)
    if data.task == "number":
        return number_scores(truth, suggested.astype(float), data.spread)
    if data.task == "tags":
        return tag_scores(*(indicator_matrix(one, data.names) for one in (truth, suggested)))
    codes = data.distinct.searchsorted(suggested.astype(data.distinct.dtype))
    return class_scores(data.codes[rows], codes, len(data.distinct))
