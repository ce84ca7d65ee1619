"""Metrics beyond the usual ones, and how the values of any metric are read."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import get_scorer, get_scorer_names, roc_auc_score

from albl.experiments._conditions import IDENTITY
from albl.experiments._scores import BEST_SHARE, USUAL_SCORES

Scorer = Callable[[Any, Any, Any], float]

_OTHER_COLUMNS = (
    *(*IDENTITY, "key"),
    *("queries", "cost", "measured", "labels", "seconds", "cpu_seconds", "stand_ins"),
)


@dataclass(frozen=True)
class Scale:
    """What a metric is called, how its values are shown, and which way is better."""

    title: str
    meaning: str = ""
    is_share: bool = True
    sign: int = 1
    has_units: bool = False  # Those of the labels, so that its size says nothing.
    decimals: int = 3
    on_test_set: bool = True

    def text(self, value: float, plus: str = "") -> str:
        if self.is_share:
            return f"{100 * value:{plus}z.1f}"
        decimals = self.decimals
        if self.has_units and 0 < abs(value) < math.inf:
            decimals = max(0, decimals - math.floor(math.log10(abs(value))))
        return f"{value:{plus}z.{decimals}f}"

    def limits(self) -> tuple[float, float]:
        return 0 if self.is_share or self.sign < 0 else -math.inf, 1 if self.is_share else math.inf


_loss = partial(Scale, is_share=False, sign=-1)
_SCALES = {
    "accuracy": Scale("accuracy"),
    "balanced_accuracy": Scale("balanced accuracy"),
    "macro_f1": Scale("macro F1"),
    "roc_auc": Scale("ROC AUC"),
    "log_loss": _loss("log loss"),
    "micro_f1": Scale(
        "micro F1", "It balances missed tags and wrong ones, over all rows and tags."
    ),
    "hamming_loss": _loss(
        "Hamming loss", "It is the share of wrong decisions, one for each row and tag.", decimals=4
    ),
    "exact_match": Scale("exact match", "It is the share of rows whose tags are all right."),
    "relative_rmse": _loss(
        "relative RMSE",
        "It is the root mean squared error over the labels' standard deviation, so predicting "
        "their mean gives about 1.",
    ),
    "rmse": _loss("RMSE", "It is the root mean squared error.", has_units=True),
    "mae": _loss("MAE", "It is the mean absolute error.", has_units=True),
    "r2": Scale("R²", "It is the share of the variance that the model explains.", is_share=False),
    "best_found": Scale(
        "recall",
        f"Recall is the share of the pool's best {BEST_SHARE:.0%} that has been measured.",
        on_test_set=False,
    ),
}


def scale_of(metric: str) -> Scale:
    return _SCALES.get(metric) or Scale(metric, is_share=False)


def is_metric(column: str) -> bool:
    return column not in _OTHER_COLUMNS and not column.startswith("p_")


def roc_auc(model: Any, X: Any, y: NDArray[Any]) -> float:
    """Average the AUC of each class of the test set against the rest. An unseen class has 0.5."""
    scores = _scores_of(model, X)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    of_class = dict(zip(model.classes_.tolist(), scores.T, strict=True))
    if len(classes := np.unique(y).tolist()) < 2:
        raise ValueError("ROC AUC needs two classes in the test set, which has one")
    areas = [roc_auc_score(y == c, of_class[c]) if c in of_class else 0.5 for c in classes]
    return float(np.mean(areas))


def log_loss(model: Any, X: Any, y: NDArray[Any]) -> float:
    """As scikit-learn's, but a class that has no label yet is allowed, with a probability of 0."""
    return _mean_surprise((model.predict_proba(X) * (y[:, None] == model.classes_)).sum(axis=1))


def tags_roc_auc(model: Any, X: Any, y: NDArray[Any]) -> float:
    """Average the AUC of each tag that some rows of the test set have, and others lack."""
    if not (varies := np.ptp(y, axis=0) > 0).any():
        raise ValueError("ROC AUC needs test rows that differ in their tags")
    pairs = zip(y.T[varies], _scores_of(model, X).T[varies], strict=True)
    return float(np.mean([roc_auc_score(*pair) for pair in pairs]))


def tags_log_loss(model: Any, X: Any, y: NDArray[Any]) -> float:
    """Average the log loss over all rows and tags."""
    chances = model.predict_proba(X)
    return _mean_surprise(np.where(y, chances, 1 - chances))


def _scores_of(model: Any, X: Any) -> Any:
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)


def _mean_surprise(of_truth: NDArray[Any]) -> float:
    return float(-np.log(of_truth.clip(np.finfo(float).eps)).mean())


_BUILT_IN: dict[str, dict[str, Scorer]] = {
    "classes": {"roc_auc": roc_auc, "log_loss": log_loss},
    "tags": {"roc_auc": tags_roc_auc, "log_loss": tags_log_loss},
}


def scorers(metrics: str | Iterable[Any] | Mapping[str, Any], task: str) -> dict[str, Scorer]:
    """Return the scorer of each column that the curves do not have anyway."""
    if isinstance(metrics, Mapping):
        pairs = list(metrics.items())
    else:
        several = isinstance(metrics, Iterable) and not isinstance(metrics, str)
        pairs = [
            (getattr(one, "__name__", one), one) for one in (metrics if several else [metrics])
        ]
    found: dict[str, Scorer] = {}
    for name, metric in pairs:
        if not isinstance(name, str) or name in found:
            raise ValueError(f"the metric {metric!r} needs a name of its own; use a dictionary")
        if not is_metric(name) or (_is_taken(name, task) and metric != name):
            raise ValueError(f"a metric of your own cannot be called {name!r}; choose another name")
        if name not in USUAL_SCORES[task]:
            found[name] = _scorer(name, metric, task)
    return found


def _is_taken(name: str, task: str) -> bool:
    """Another task's name is free, unless the statistics would then misread the column."""
    ours = (*USUAL_SCORES[task], *_BUILT_IN.get(task, ()), "accuracy", "best_found")
    return name in ours or scale_of(name).sign < 0


def _scorer(name: str, metric: Any, task: str) -> Scorer:
    if task == "best":
        raise ValueError(
            f"Best is judged by best_found; it has no test set on which to take {name}"
        )
    if isinstance(metric, str):
        if scale_of(metric).sign < 0 and metric != name:
            raise ValueError(f"higher values of {name!r} would count as better; call it {metric!r}")
        built_in = _BUILT_IN.get(task, {})
        is_for_classes = task != "classes" and metric in (*USUAL_SCORES["classes"], "roc_auc")
        if metric not in built_in and (is_for_classes or metric not in get_scorer_names()):
            raise ValueError(
                f"unknown metric {metric!r} for the task {task!r}; choose from "
                f"{', '.join([*USUAL_SCORES[task], *built_in])}, "
                "or from sklearn.metrics.get_scorer_names()"
            )
        metric = built_in.get(metric) or get_scorer(metric)
    try:
        inspect.signature(metric).bind("model", "X", "y")
    except TypeError:
        raise ValueError(
            f"the metric {name!r} must be a function of (model, X, y); "
            "sklearn.metrics.make_scorer makes one from a function of (y_true, y_pred)"
        ) from None
    scorer: Scorer = metric
    return scorer
