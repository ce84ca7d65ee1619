"""What a report's strategies, columns and tests mean, in plain words."""

from collections.abc import Iterable, Mapping

from albl.experiments._metrics import scale_of
from albl.experiments._statistics import LEVEL
from albl.experiments._suggestions import with_sources

_STRATEGIES = {
    "auto": "The library's default. It blends simpler strategies, and favours those that help.",
    "albl": "Hsu and Lin's blend, which favours the strategies whose rows the model gets right.",
    "albl-train": "The same blend as albl, guided by the score on the labelled rows.",
    "comb": "The same blend as albl, guided by how evenly the predictions spread over classes.",
    "blend": "A blend with a rule of your own.",
    "random": "Draws rows by chance. It shows what you get without active learning.",
    "uncertain": "Asks for the row that the model is least sure of (for classes, margin sampling).",
    "quire": "Asks for a row that is both uncertain and representative of the unlabelled ones.",
    "psds": "Asks for pairs of uncertain rows that lie in dense regions and far from each other.",
    "best": "Asks for the row whose number may be the best, by its prediction and its uncertainty.",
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
    "mean ": "The {score}{where}, averaged over the whole budget. {reading}",
    "last": "The {score} after the last label.",
    "against ": "The difference in the mean, run by run. Its interval holds for this pair alone.",
    "effect of source": "The same difference, from this strategy without any suggestions.",
    "labels to match": "From how many labels on it stays at least as good as the baseline's last.",
    "cost to match": "From what cost on it stays at least as good as the baseline's last.",
    "measured to find": "The percentage of the pool measured until that recall, in the median run.",
    "stand-ins": "Rows per run that were drawn at random because the strategy had no model yet.",
    "ms/query ": "Milliseconds per label on this backend, with set-up and training.",
    "average rank": "Its place among the strategies, averaged over the data sets. 1 is best.",
    "won/tied/lost ": (
        "The data sets on which it is clearly ahead of the baseline, not clearly different, or "
        "clearly behind. A difference is clear if a paired t-test of the runs finds it at the 5% "
        "level, so a lead that may be chance counts as a tie."
    ),
    "clearly behind": "The strategies that clearly beat it across the data sets (Wilcoxon's test).",
}
EXPERTS = (
    "A blend does not choose rows itself. For each question it draws one of several simpler "
    "strategies, called its experts, and lets that one choose. The figures of experts show each "
    "one's chance of being drawn, which the blend raises when that expert's rows seem to help."
)
BARS = (
    "A bar joins strategies that cannot be told apart: no two of them differ at the 5% level, by "
    "Wilcoxon's signed-rank test with Holm's correction for the number of pairs."
)
BANDS = (
    "Bands in the figures are one standard error. On one data set, the answer rests on paired "
    "t-tests of the runs at the 5% level, with Holm's correction for all pairs."
)


def friedman(p_value: float) -> str:
    odds = "less than 0.1%" if p_value < 0.001 else f"{100 * p_value:.3g}%"
    reading = (
        "That is under 5%, which suggests that some of them differ, but not which ones."
        if p_value < 1 - LEVEL
        else "That is 5% or more, so these data sets do not show that any of them differ."
    )
    return (
        "If all the strategies were equally good, chance alone would put their average ranks this "
        f"far apart in {odds} of such comparisons (Friedman's test, p = {p_value:.3g}). {reading}"
    )


def strategies(names: Iterable[str], own: Mapping[str, str]) -> dict[str, str]:
    names = list(names)
    return {
        name: own.get(name) or _STRATEGIES.get(name, "A strategy of your own.") for name in names
    } | {
        name: f"The same as {alone}, and the model has the suggestions of {' and '.join(sources)}."
        for name, (alone, sources) in with_sources(names).items()
    }


def columns(names: Iterable[str], metric: str) -> dict[str, str]:
    scale = scale_of(metric)
    score = f"{scale.title}{' in percent' * scale.is_share}"
    reading = f"{scale.meaning} {'Higher' if scale.sign > 0 else 'Lower'} is better.".strip()
    return {
        name: text.format(
            score=score, where=" on the test set" * scale.on_test_set, reading=reading
        )
        for name in names
        for start, text in _COLUMNS.items()
        if name.startswith(start)
    }
