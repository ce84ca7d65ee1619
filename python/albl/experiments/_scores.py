"""Scores of a model: on the test set, and as a learner can estimate them without one."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import entr

USUAL_SCORES = ("accuracy", "balanced_accuracy", "macro_f1")
ESTIMATES = {"iw_accuracy": "IW-ACC", "entropy": "CEM", "train_accuracy": "training accuracy"}


def held_out_scores(truth: NDArray[Any], predicted: NDArray[Any], n_classes: int) -> list[float]:
    """Return the ``USUAL_SCORES`` as scikit-learn defines them, without its slow checks."""
    hits = np.bincount(truth[truth == predicted], minlength=n_classes)
    actual = np.bincount(truth, minlength=n_classes)
    either = actual + np.bincount(predicted, minlength=n_classes)
    return [
        float(hits.sum() / len(truth)),
        float(np.mean(hits[actual > 0] / actual[actual > 0])),
        float(np.mean(2 * hits[either > 0] / either[either > 0])),
    ]


def estimates(
    history: pd.DataFrame,
    first: NDArray[np.intp],
    answers: NDArray[Any],
    predictions: dict[int, NDArray[Any]],
    n_classes: int,
) -> list[list[float]]:
    """Return the ``ESTIMATES`` for the pool's predictions after each number of queries.

    IW-ACC is divided by the number of draws so far, which makes it an accuracy. As a reward it is
    divided by the budget.
    """
    drawn, weights = history["row"].to_numpy(int), 1 / history["probability"].to_numpy(float)
    draws_until = np.concatenate([[0], np.flatnonzero(history["new"]) + 1])
    lines = []
    for queries, predicted in predictions.items():
        rows = drawn[: draws_until[queries]]
        right = predicted == answers
        terms = weights[: len(rows)] * right[rows] / len(answers)
        terms = terms[np.isfinite(terms)]
        labeled = np.union1d(first, rows)
        counts = np.bincount(np.delete(predicted, labeled))
        lines.append(
            [
                float(terms.mean()) if len(terms) else np.nan,
                float(entr(counts / max(1, counts.sum())).sum() / np.log(n_classes)),
                float(right[labeled].mean()),
            ]
        )
    return lines
