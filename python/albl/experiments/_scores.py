"""Scores of a model: on the test set, and as a learner can estimate them without one."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import entr

# Those that every run of a task records. The first is the one that judges it.
USUAL_SCORES = {
    "classes": ("accuracy", "balanced_accuracy", "macro_f1"),
    "tags": ("micro_f1", "macro_f1", "hamming_loss", "exact_match"),
    "number": ("relative_rmse", "rmse", "mae", "r2"),
    "best": ("best_found",),
}
BEST_SHARE, BEST_AIM = 0.05, 0.8  # The rows that count as the best, and how many of them to find.
ESTIMATES = {"iw_accuracy": "IW-ACC", "entropy": "CEM", "train_accuracy": "training accuracy"}


def class_scores(truth: NDArray[Any], predicted: NDArray[Any], n_classes: int) -> list[float]:
    """Return the ``USUAL_SCORES`` as scikit-learn defines them, without its slow checks."""
    hits = np.bincount(truth[truth == predicted], minlength=n_classes)
    actual = np.bincount(truth, minlength=n_classes)
    either = actual + np.bincount(predicted, minlength=n_classes)
    return [
        float(hits.sum() / len(truth)),
        float(np.mean(hits[actual > 0] / actual[actual > 0])),
        float(np.mean(2 * hits[either > 0] / either[either > 0])),
    ]


def tag_scores(truth: NDArray[Any], predicted: NDArray[Any]) -> list[float]:
    """Return them for indicator matrices. F1 leaves out a tag that neither of the two has."""
    hits, either = (truth & predicted).sum(axis=0), truth.sum(axis=0) + predicted.sum(axis=0)
    is_wrong, occurs = truth != predicted, either > 0
    return [
        float(2 * hits.sum() / either.sum()) if occurs.any() else 1.0,
        float(np.mean(2 * hits[occurs] / either[occurs])) if occurs.any() else 1.0,
        float(is_wrong.mean()),
        float(1 - is_wrong.any(axis=1).mean()),
    ]


def number_scores(truth: NDArray[Any], predicted: NDArray[Any], spread: float) -> list[float]:
    """Return them for numbers. R² has no value if the test set's are all the same."""
    errors = predicted - truth
    rmse = float(np.sqrt(np.mean(errors**2)))
    r2 = 1 - (rmse / truth.std()) ** 2 if np.ptp(truth) else np.nan
    return [rmse / spread, rmse, float(np.abs(errors).mean()), float(r2)]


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
