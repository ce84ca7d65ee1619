"""Metrics beyond the usual three, and how the values of any metric are read."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import get_scorer, get_scorer_names, roc_auc_score

from albl.experiments._conditions import IDENTITY
from albl.experiments._scores import USUAL_SCORES

Scorer = Callable[[Any, Any, Any], float]

_OTHER_COLUMNS = (
    *(*IDENTITY, "key"),
    *("queries", "cost", "labels", "seconds", "cpu_seconds", "stand_ins"),
)


@dataclass(frozen=True)
class Scale:
    """What a metric is called, whether it is shown as a percentage, and which way is better."""

    title: str
    is_share: bool = True
    sign: int = 1

    def text(self, value: float, plus: str = "") -> str:
        return f"{100 * value:{plus}z.1f}" if self.is_share else f"{value:{plus}z.3f}"


_SCALES = {
    "accuracy": Scale("accuracy"),
    "balanced_accuracy": Scale("balanced accuracy"),
    "macro_f1": Scale("macro F1"),
    "roc_auc": Scale("ROC AUC"),
    "log_loss": Scale("log loss", is_share=False, sign=-1),
}


def scale_of(metric: str) -> Scale:
    return _SCALES.get(metric) or Scale(metric, is_share=False)


def is_metric(column: str) -> bool:
    return column not in _OTHER_COLUMNS and not column.startswith("p_")


def roc_auc(model: Any, X: Any, y: NDArray[Any]) -> float:
    """Average the AUC of each class of the test set against the rest. An unseen class has 0.5."""
    scores = (
        model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)
    )
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    of_class = dict(zip(model.classes_.tolist(), scores.T, strict=True))
    if len(classes := np.unique(y).tolist()) < 2:
        raise ValueError("ROC AUC needs two classes in the test set, which has one")
    areas = [roc_auc_score(y == c, of_class[c]) if c in of_class else 0.5 for c in classes]
    return float(np.mean(areas))


def log_loss(model: Any, X: Any, y: NDArray[Any]) -> float:
    """As scikit-learn's, but a class that has no label yet is allowed, with a probability of 0."""
    of_truth = (model.predict_proba(X) * (y[:, None] == model.classes_)).sum(axis=1)
    return float(-np.log(of_truth.clip(np.finfo(float).eps)).mean())


_BUILT_IN: dict[str, Scorer] = {"roc_auc": roc_auc, "log_loss": log_loss}


def scorers(metrics: str | Iterable[Any] | Mapping[str, Any]) -> dict[str, Scorer]:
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
        if not is_metric(name) or (name in _SCALES and metric != name):
            raise ValueError(f"a metric of your own cannot be called {name!r}; choose another name")
        if name not in USUAL_SCORES:
            found[name] = _scorer(name, metric)
    return found


def _scorer(name: str, metric: Any) -> Scorer:
    if isinstance(metric, str):
        if metric == "log_loss" != name:
            raise ValueError(f"higher values of {name!r} would count as better; call it 'log_loss'")
        if metric not in (*_BUILT_IN, *get_scorer_names()):
            raise ValueError(
                f"unknown metric {metric!r}; choose from {', '.join(_SCALES)}, "
                "or from sklearn.metrics.get_scorer_names()"
            )
        metric = _BUILT_IN.get(metric) or get_scorer(metric)
    try:
        inspect.signature(metric).bind("model", "X", "y")
    except TypeError:
        raise ValueError(
            f"the metric {name!r} must be a function of (model, X, y); "
            "sklearn.metrics.make_scorer makes one from a function of (y_true, y_pred)"
        ) from None
    scorer: Scorer = metric
    return scorer
