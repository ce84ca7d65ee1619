"""A line of explanation for each strategy and each column of a report."""

from collections.abc import Iterable, Mapping
from typing import Any

from albl.experiments._metrics import scale_of
from albl.experiments._replay import DEFAULT

_STRATEGIES = {
    "auto": "The library's default, which learns while it asks.",
    "albl": "Hsu and Lin's bandit over random, uncertain, psds and quire, as published.",
    "albl-train": "The same bandit as albl, rewarded by the accuracy on the labelled rows.",
    "comb": "The same bandit as albl, rewarded by how evenly the predictions spread over classes.",
    "random": "Draws rows by chance. It shows what you get without active learning.",
    "uncertain": "Asks for the row nearest the decision boundary (margin sampling).",
    "quire": "Asks for a row that is both uncertain and representative of the unlabelled ones.",
    "psds": "Asks for pairs of uncertain rows that lie in dense regions and far from each other.",
    "coverage": "Asks for the row that stands for the most rows that are still in doubt.",
    "doubt": "Asks for the row whose label would most reduce the doubt about other rows.",
    "entropy": "Asks for the row whose class probabilities are spread most evenly.",
    "least-confident": "Asks for the row whose likeliest class is least likely.",
    "coreset": "Asks for the row that is farthest from all labelled ones.",
    "badge": "Asks for rows that would change the model much, and in different directions.",
    "typiclust": "Asks for the most typical row of the largest cluster that has no label.",
    "probcover": "Asks for the row with the most near neighbours that are near no labelled row.",
    "committee": "Asks for the row on which models trained on resampled labels disagree most.",
}
_COLUMNS = {
    "runs": "How often it was run, on the same splits as the others. Brackets hold 95% intervals.",
    "mean ": "The {score} on the test set, averaged over all labels asked for. {reading}",
    "last": "The {score} after the last label.",
    "against ": "The difference in the mean, run by run. Its interval holds for this pair alone.",
    "labels to match": "How many labels it needs to reach the baseline's last score.",
    "stand-ins": "Rows per run that were drawn at random because the strategy had no model yet.",
    "ms/query ": "Milliseconds per label on this backend, with set-up and training.",
    "average rank": "Its place among the strategies, averaged over the data sets. 1 is best.",
    "won/tied/lost ": "Data sets on which it is ahead of, level with or behind the baseline.",
    "clearly behind": "The strategies that beat it across the data sets, by the tests.",
}


def strategies(names: Iterable[str], own: Mapping[str, str]) -> dict[str, str]:
    return {
        name: own.get(name) or _STRATEGIES.get(name, "A strategy of your own.") for name in names
    }


def columns(names: Iterable[str], metric: str) -> dict[str, str]:
    scale = scale_of(metric)
    score = f"{scale.title}{' in percent' * scale.is_share}"
    reading = f"{'Higher' if scale.sign > 0 else 'Lower'} is better."
    return {
        name: text.format(score=score, reading=reading)
        for name in names
        for start, text in _COLUMNS.items()
        if name.startswith(start)
    }


def describe_condition(condition: Mapping[str, Any]) -> str:
    """Return, for example, "the default model, batches of 10"."""
    parts = []
    if model := condition.get("estimator"):
        parts.append("the default model" if model == DEFAULT else str(model))
    if size := condition.get("batch_size"):
        parts.append("single questions" if size == 1 else f"batches of {size}")
    return ", ".join(parts)
